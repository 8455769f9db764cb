package pipeline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/sandbox/workspace"
)

const screenshotsTimeout = time.Minute

var notInFileName = regexp.MustCompile(`[^\pL\pN_-]+`)

// keepScreenshots replaces those of an earlier round. Losing them does not fail the run.
func (j *job) keepScreenshots(w *workspace.Workspace) {
	if !j.settings.Browser || j.ResultDir == "" {
		return
	}
	for _, old := range j.report.Screenshots {
		_ = os.Remove(old.File)
	}
	j.report.Screenshots = nil
	ctx, cancel := context.WithTimeout(j.saving, screenshotsTimeout)
	defer cancel()
	leftOut, err := w.Screenshots(ctx, func(name string, content []byte) error {
		name = fmt.Sprintf("%.50s", notInFileName.ReplaceAllString(j.secrets.String(name), "-"))
		file := fmt.Sprintf("screenshot-%02d-%s.png", len(j.report.Screenshots)+1, name)
		if _, err := j.keep(file, "", func(path string) error { return os.WriteFile(path, content, 0o644) }); err != nil {
			return err
		}
		j.report.Screenshots = append(j.report.Screenshots, report.Screenshot{Name: name + ".png", File: filepath.Join(j.ResultDir, file)})
		return nil
	})
	if err != nil {
		j.Log.Warn("The screenshots could not all be kept: %v", err)
	}
	if len(leftOut) > 0 {
		j.Log.Warn("Screenshots left out: %s", strings.Join(leftOut, "; "))
	}
}

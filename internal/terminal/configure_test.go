package terminal

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/terminal/starter"
)

// initIn does what `glovebox init` does in dir with those values of --tasks and --follow, and returns its output.
func initIn(t *testing.T, dir, task, follow string) string {
	t.Helper()
	given, err := settings.Layer{}.With("follow", follow)
	if err != nil {
		t.Fatal(err)
	}
	tasks, err := starter.ChooseTasks(strings.Fields(task))
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err = inFolder(t.Context(), dir, func(c *checkout.Checkout) error {
		return screen{out: stream{Writer: &out}}.writeStarter(t.Context(), c, given, tasks)
	})
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestInitAddsTasksAndFollowingTogether(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	initIn(t, dir, "", "")
	out := initIn(t, dir, "docs", "reviews")
	for _, name := range []string{"glovebox-tasks.yml", "glovebox-follow.yml"} {
		if !exists(filepath.Join(dir, ".github/workflows", name)) {
			t.Errorf("%s was not written:\n%s", name, out)
		}
	}
}

func TestInitLeavesNoTaskWithoutItsSchedule(t *testing.T) {
	t.Parallel()
	const warning = "only if that workflow has its schedule"
	dir := t.TempDir()
	initIn(t, dir, "", "")
	if out := initIn(t, dir, "docs", ""); strings.Contains(out, warning) {
		t.Errorf("a new workflow got the warning:\n%s", out)
	}
	if out := initIn(t, dir, "lint", ""); !strings.Contains(out, warning) {
		t.Errorf("a workflow that lacks the task got no warning:\n%s", out)
	}

	workflow := filepath.Join(dir, ".github/workflows/glovebox-tasks.yml")
	if err := os.Remove(workflow); err != nil {
		t.Fatal(err)
	}
	initIn(t, dir, "lint", "")
	content, err := os.ReadFile(workflow)
	if err != nil {
		t.Fatal(err)
	}
	for task, want := range map[string]bool{"docs": true, "lint": true, "dependencies": false} {
		if got := strings.Contains(string(content), "'"+task+"'"); got != want {
			t.Errorf("the workflow runs %s: %t, want %t", task, got, want)
		}
	}
}

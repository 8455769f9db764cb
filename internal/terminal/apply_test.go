package terminal

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/repo/checkout"
)

func TestTheCommandThatMergesByHandFindsThePatch(t *testing.T) {
	const patchName = "Ada's changes (1).patch"
	root := t.TempDir()
	t.Chdir(t.TempDir())
	for path, content := range map[string]string{
		filepath.Join(root, "a"): "mine\n",
		patchName:                "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\n+new\n",
	} {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	err := inFolder(t.Context(), root, func(c *checkout.Checkout) error {
		_, err := fitPatch(t.Context(), c, patchName, changes.Presence{})
		return err
	})
	cure := regexp.MustCompile("run `(git apply .*)`").FindStringSubmatch(fmt.Sprint(err))
	if cure == nil {
		t.Fatalf("the error names no command: %v", err)
	}

	merge := exec.CommandContext(t.Context(), "sh", "-c", cure[1])
	merge.Dir = root
	output, _ := merge.CombinedOutput() // git fails when it rejects a hunk.
	if !exists(filepath.Join(root, "a.rej")) {
		t.Errorf("%s left nothing to merge:\n%s", cure[1], output)
	}
}

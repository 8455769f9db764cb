package checkout

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/internal/dev/expect"
)

// withUnreadableFolder returns a checkout that has a folder named data which cannot be listed. No permission
// keeps root out, so it is the folder's path that is too long for the kernel.
func withUnreadableFolder(t *testing.T) *Checkout {
	t.Helper()
	dir := t.TempDir()
	root, err := os.OpenRoot(dir)
	expect.NoError(t, err)
	defer root.Close()
	parent := strings.Repeat(strings.Repeat("a", 200)+"/", 18) + "a"
	for len(dir+"/"+parent+"/data") < unix.PathMax {
		parent += "/a"
	}
	expect.NoError(t, root.MkdirAll(parent+"/data", 0o755))
	return &Checkout{Root: dir}
}

func TestAnUnreadableFolderCanBeExcluded(t *testing.T) {
	t.Parallel()
	c := withUnreadableFolder(t)
	walk := func(exclude string) error {
		exclusions, err := c.newExclusions(Filter{Exclude: []string{exclude}})
		expect.NoError(t, err)
		k := &copier{Copy: &Copy{checkout: c}, exclusions: exclusions}
		return k.walk(t.Context(), c.Root, replacements{}, func(string, string, fs.FileMode) error { return nil })
	}
	if err := walk("other"); err == nil || !strings.Contains(err.Error(), "add it to `exclude`") {
		t.Errorf("without a pattern for it, the error is %.200v", err)
	}
	for _, pattern := range []string{"data", "data/", "**/data/**"} {
		if walk(pattern) != nil {
			t.Errorf("the pattern %q does not leave the folder out", pattern)
		}
	}
}

package changes

import (
	"archive/tar"
	"context"
	"os"
	"slices"
	"strings"
	"testing"
)

// FuzzCollect lets a sandbox list and send any names, one a line; one that starts with "@" is a link
// out of the tree. Whatever becomes a set must apply, name nothing else, and be a tree that git accepts.
func FuzzCollect(f *testing.F) {
	for _, names := range []string{
		"a\nd/f\n@link", "@d\nd/f", "d/f\n@d", "a\n@a", "../x\n/x\n.git/config\n.GIT/x\ngit~1/x", "@.gitmodules", "@.gitattributes\na",
		"-a\n:(glob)*\n\"q\"\ncaf\xe9\na\tb", "kept/x\n@kept", "@old\n.env", "old/x",
	} {
		f.Add(names)
	}
	f.Fuzz(func(t *testing.T, names string) {
		dir, outside := newRepo(t, "echo old > old; mkdir kept; echo kept > kept/file"), t.TempDir()
		var box liar
		var listed []string
		for line := range strings.SplitSeq(names, "\n") {
			name, isLink := strings.CutPrefix(line, "@")
			entry := regular(name)
			if isLink {
				entry = symlink(name, outside)
			}
			listed = append(listed, name)
			box.entries = append(box.entries, entry)
		}
		box.listed = changesAt(listed...)
		defer func() {
			if entries, _ := os.ReadDir(outside); len(entries) > 0 {
				t.Errorf("outside the tree there is now %v", entries)
			}
		}()

		set, err := liarsTracker(t, dir, asked{box}).Collect(t.Context(), false)
		if err != nil || len(set.Files) == 0 {
			return
		}

		for _, file := range set.Files {
			if file.Status != Deleted && (!slices.Contains(listed, file.Path) || file.Path == ".env") {
				t.Errorf("the set writes %q", file.Path)
			}
		}
		must(t, set.Apply(t.Context()))
		if got := addAll(t, dir); got != set.Tree {
			t.Errorf("applied, the tree is %s, and the set's is %s", got, set.Tree)
		}
		sh(t, dir, "git fsck --strict --no-dangling")
	})
}

// asked is a liar that sends only the entries that were asked for, and so gets past the first check.
type asked struct{ liar }

func (a asked) Pack(ctx context.Context, dir string, paths []string, read func(*tar.Reader) error) error {
	a.entries = slices.DeleteFunc(slices.Clone(a.entries), func(h tar.Header) bool { return !slices.Contains(paths, h.Name) })
	return a.liar.Pack(ctx, dir, paths, read)
}

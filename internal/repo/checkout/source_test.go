package checkout

import (
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/repo/git"
)

func TestASourceListsItsFiles(t *testing.T) {
	t.Parallel()
	const folder = "mkdir a b; touch a/1 b/2 log; echo log > .gitignore\n"
	const committed = folder + "git init -q; git add .; git commit -qm a\n"
	const submodule = "git init -q s; touch s/3; git -C s add .; git -C s commit -qm a\n"
	for _, c := range []struct{ name, script, onDisk, inCommit string }{
		{"no repository", folder, ".gitignore a/1 b/2", ""},
		{"unborn", folder + "git init -q", ".gitignore a/1 b/2", ""},
		{"edited", committed + "rm a/1; touch new", ".gitignore b/2 new", ".gitignore a/1 b/2"},
		{"sparse", committed + "git sparse-checkout set a", ".gitignore a/1", ".gitignore a/1 b/2"},
		{"submodule", committed + submodule + "git add s; git commit -qm s; git init -q t", ".gitignore a/1 b/2", ".gitignore a/1 b/2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			shell(t, dir, c.script)
			opened := open(t, dir)
			wantFiles(t, opened.Folder(), c.onDisk)
			if opened.Head != "" {
				branch, err := opened.DefaultBranch(t.Context(), git.Remote{}, opened.Branch, opened.Head)
				if err != nil {
					t.Fatal(err)
				}
				wantFiles(t, branch, c.inCommit)
			}
		})
	}
}

func wantFiles(t *testing.T, source *Source, want string) {
	t.Helper()
	files, err := source.Files(t.Context())
	if got := strings.Join(files, " "); err != nil || got != want {
		t.Errorf("%s has %q, %v; want %q", source.Name, got, err, want)
	}
}

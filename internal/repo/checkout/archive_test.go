package checkout

import (
	"archive/tar"
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestFilter(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	shell(t, dir, `git init -q; mkdir build; printf 'build/\n*.log\n' > .gitignore
		touch a.go .env build/out build/tracked x.log untracked; git add -f .gitignore a.go build/tracked; git commit -qm start`)
	for name, c := range map[string]struct {
		filter       Filter
		in, withheld string
	}{
		"by default":          {Filter{}, ".gitignore a.go build/out build/tracked untracked x.log", ".env"},
		"from another system": {Filter{Ignored: true}, ".gitignore a.go build/tracked untracked", ".env"},
		"exclude":             {Filter{Exclude: []string{"build/", "!.env"}}, ".env .gitignore a.go untracked x.log", "build/out build/tracked"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in, withheld := archived(t, dir, c.filter)
			if !slices.Equal(in, strings.Fields(c.in)) || !slices.Equal(withheld, strings.Fields(c.withheld)) {
				t.Errorf("%q go in and %q are withheld, want %q and %q", in, withheld, c.in, c.withheld)
			}
		})
	}
}

func archived(t *testing.T, dir string, filter Filter) (files, withheld []string) {
	t.Helper()
	var archive bytes.Buffer
	given, err := open(t, dir).Archive(t.Context(), tar.NewWriter(&archive), filter)
	if err != nil {
		t.Fatal(err)
	}
	tr := tar.NewReader(&archive)
	for h, err := tr.Next(); err == nil; h, err = tr.Next() {
		if h.Typeflag == tar.TypeReg && !strings.HasPrefix(h.Name, ".git/") {
			files = append(files, h.Name)
		}
	}
	return files, given.Withheld
}

package changes

import (
	"archive/tar"
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/entrypoint/worktree"
	"github.com/glovebox/glovebox/internal/checkout"
	"github.com/glovebox/glovebox/internal/contract"
)

// folder is a Sandbox without the container: the entrypoint's own code, on a folder.
type folder struct {
	dir      string
	baseline *worktree.Baseline
}

func (f *folder) Baseline(context.Context) (err error) {
	f.baseline, err = worktree.TakeBaseline(f.dir)
	return err
}

func (f *folder) Changes(context.Context) ([]contract.Change, error) { return f.baseline.Changes() }

func (f *folder) Pack(_ context.Context, _ string, paths []string, read func(*tar.Reader) error) error {
	request := contract.Pack{Dir: f.dir}
	for _, path := range paths {
		request.Paths = append(request.Paths, contract.Path(path))
	}
	var archive bytes.Buffer
	if err := worktree.Pack(request, &archive); err != nil {
		return err
	}
	return read(tar.NewReader(&archive))
}

// newRepo commits what a script makes.
func newRepo(t *testing.T, script string) string {
	t.Helper()
	dir := t.TempDir()
	sh(t, dir, "git init -q -b main\n"+script+"\ngit add -A; git commit -q --allow-empty -m start")
	return dir
}

func open(t *testing.T, dir string) *checkout.Checkout {
	t.Helper()
	c, err := checkout.Open(t.Context(), dir, t.TempDir())
	must(t, err)
	return c
}

// track copies a checkout as a run does, and returns its tracker and the copy.
func track(t *testing.T, dir string) (*Tracker, string) {
	t.Helper()
	box := &folder{dir: t.TempDir()}
	tracker := &Tracker{Checkout: open(t, dir), Sandbox: box, Scratch: t.TempDir()}
	var archive bytes.Buffer
	tw := tar.NewWriter(&archive)
	var err error
	tracker.Withheld, err = tracker.Checkout.Archive(t.Context(), tw, checkout.Filter{})
	must(t, err)
	must(t, tw.Close())
	must(t, worktree.Unpack(contract.Unpack{Dir: box.dir}, &archive))
	must(t, box.Baseline(t.Context()))
	return tracker, box.dir
}

func collect(t *testing.T, tracker *Tracker, forCommit bool) *Set {
	t.Helper()
	set, err := tracker.Collect(t.Context(), forCommit)
	must(t, err)
	return set
}

func savePatch(t *testing.T, set *Set) string {
	t.Helper()
	var patch bytes.Buffer
	must(t, set.WritePatch(t.Context(), &patch))
	file := filepath.Join(t.TempDir(), "changes.patch")
	must(t, os.WriteFile(file, patch.Bytes(), 0o644))
	return file
}

// applyFile is `glovebox apply`.
func applyFile(t *testing.T, dir, patch string) error {
	t.Helper()
	c := open(t, dir)
	set, err := FromPatch(t.Context(), c, patch)
	if err != nil {
		return err
	}
	return set.Apply(t.Context(), c)
}

func addAll(t *testing.T, dir string) string {
	t.Helper()
	return sh(t, dir, "git add -A; git write-tree")
}

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v, want one with %q", err, part)
	}
}

package changes

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/repopath"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/worktree"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

// folder is a Sandbox without the container: the code that the entrypoint runs, on a folder.
type folder struct {
	dir      string
	baseline *worktree.Baseline
	entered  []string // the folders that it was asked to look into
}

func (f *folder) Baseline(_ context.Context, skip []string) (err error) {
	f.baseline, err = worktree.TakeBaseline(f.dir, toWire(repopath.SetOf(skip)), f.tracked())
	return err
}

func (f *folder) Changes(_ context.Context, folders []string, visit func([]contract.Change) error) error {
	f.entered = append(f.entered, folders...)
	changes, err := f.baseline.ChangesIn(toWire(repopath.SetOf(folders)))
	if len(folders) == 0 {
		changes, err = f.baseline.Changes(f.tracked())
	}
	return errors.Join(err, visit(changes))
}

func (f *folder) tracked() map[string]bool {
	cmd := exec.Command("git", "--git-dir=.git", "ls-files", "-z")
	cmd.Dir = f.dir
	out, err := cmd.Output()
	if err != nil {
		return nil
	}
	return repopath.SetOf(strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }))
}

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

// newFolder makes an empty folder inside a home folder of its own.
func newFolder(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "folder")
	must(t, os.Mkdir(dir, 0o755))
	return dir
}

// userEnv is the environment of the user who works in a folder.
func userEnv(dir string) []string {
	return []string{
		"HOME=" + filepath.Dir(dir), "PATH=" + fakegithub.PathWithTools(), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// newRepo commits what a script makes.
func newRepo(t *testing.T, script string) string {
	t.Helper()
	dir := newFolder(t)
	sh(t, dir, "git init -q -b main\n"+script+"\ngit add -A; git commit -q --allow-empty -m start")
	return dir
}

func open(t *testing.T, dir string) *checkout.Checkout {
	t.Helper()
	c, err := checkout.Open(t.Context(), dir, t.TempDir(), userEnv(dir))
	must(t, err)
	return c
}

// track copies a checkout as a run does, and returns its tracker and the copy.
func track(t *testing.T, dir string) (*Tracker, string) {
	t.Helper()
	return trackCheckout(t, open(t, dir), checkout.Filter{})
}

func trackCheckout(t *testing.T, c *checkout.Checkout, filter checkout.Filter) (*Tracker, string) {
	t.Helper()
	box := &folder{dir: newFolder(t)}
	// This is all that the entrypoint gives git in the sandbox's home.
	sh(t, box.dir, "git config --global filter.lfs.process 'git-lfs filter-process'; git config --global lfs.skipDownloadErrors true")
	var archive bytes.Buffer
	tw := tar.NewWriter(&archive)
	given, err := c.Archive(t.Context(), tw, filter)
	must(t, err)
	must(t, tw.Close())
	must(t, worktree.Unpack(contract.Unpack{Dir: box.dir}, &archive))
	// The directories that git is told of are at other paths here than in a container.
	sh(t, box.dir, `test ! -f .git/config || sed -i "s|\"`+contract.WorkDir+`/|\"$PWD/|" .git/config`)
	tracker := NewTracker(c, given, box, 0)
	must(t, tracker.Baseline(t.Context()))
	return tracker, box.dir
}

// setUp runs a script in a tracked copy as `setup`.
func setUp(t *testing.T, tracker *Tracker, dir, script string) {
	t.Helper()
	sh(t, dir, script)
	work, err := tracker.ListSetup(t.Context())
	must(t, err)
	must(t, tracker.NoteSetup(t.Context(), work))
	must(t, tracker.Baseline(t.Context()))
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
	return set.Apply(t.Context())
}

func addAll(t *testing.T, dir string) string {
	t.Helper()
	return sh(t, dir, "git add -A; git write-tree")
}

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = userEnv(dir)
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

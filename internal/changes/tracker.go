package changes

import (
	"archive/tar"
	"context"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/docker/go-units"

	"github.com/glovebox/glovebox/internal/checkout"
	"github.com/glovebox/glovebox/internal/contract"
	"github.com/glovebox/glovebox/internal/git"
)

// What is fetched from the sandbox at most, unless max-change-size is higher.
// They lie far above that setting's default, so that a refused change still has its patch.
const (
	MaxFileSize  = 100 << 20
	MaxTotalSize = 1 << 30
)

// Sandbox is where the files are.
type Sandbox interface {
	Baseline(ctx context.Context) error
	Changes(ctx context.Context) ([]contract.Change, error)
	Pack(ctx context.Context, dir string, paths []string, read func(*tar.Reader) error) error
}

// Tracker follows one sandbox's copy of a checkout.
type Tracker struct {
	Checkout *checkout.Checkout
	Sandbox  Sandbox
	Scratch  string
	// Withheld are the checkout's files that the sandbox was not given, and so must not replace.
	Withheld []string
	// MaxChangeSize is the setting. It raises MaxFileSize and MaxTotalSize if it is above them.
	MaxChangeSize int64

	afterSetup map[string]digest
}

// NoteSetup remembers what has been written since the baseline, before a new
// one is taken. An agent that writes the same again, as a second `npm install`
// does with the lock file, has then changed nothing.
func (t *Tracker) NoteSetup(ctx context.Context) error {
	d, err := t.download(ctx)
	if err != nil {
		return fmt.Errorf("reading what setup changed: %w", err)
	}
	t.afterSetup = d.digests
	return os.RemoveAll(d.dir)
}

// Collect returns what has changed since the baseline. The set leads from the
// checkout's files as they were on disk or, with forCommit, from its Head.
func (t *Tracker) Collect(ctx context.Context, forCommit bool) (*Set, error) {
	d, err := t.download(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the agent's changes: %w", err)
	}
	defer os.RemoveAll(d.dir)
	d.written = slices.DeleteFunc(d.written, func(path string) bool { return d.digests[path] == t.afterSetup[path] })

	set := &Set{}
	if len(d.written)+len(d.deleted) > 0 {
		if set, err = stage(ctx, t.Checkout, d, forCommit); err != nil {
			return nil, fmt.Errorf("staging the agent's changes: %w", err)
		}
	}
	set.LeftOut = d.leftOut
	return set, nil
}

// download is the changed files that git would not ignore, in a folder of ours.
type download struct {
	dir     string
	written []string
	deleted []string
	leftOut []LeftOut
	digests map[string]digest
}

func (t *Tracker) download(ctx context.Context) (*download, error) {
	listed, err := t.Sandbox.Changes(ctx)
	if err != nil {
		return nil, err
	}
	d := &download{}
	listed = slices.DeleteFunc(listed, func(c contract.Change) bool {
		err := git.CheckPath(string(c.Path))
		if err != nil {
			d.leaveOut(string(c.Path), err.Error())
		}
		return err != nil
	})
	if listed, err = t.dropIgnored(ctx, listed); err != nil {
		return nil, err
	}
	size := t.admit(d, listed)
	if d.dir, err = os.MkdirTemp(t.Scratch, "changes-*"); err != nil {
		return nil, err
	}
	wanted := slices.Concat(d.written, ruleFiles(d.written, ".gitattributes"))
	if d.digests, err = receive(ctx, t.Sandbox, d.dir, wanted, size+maxRuleFiles); err != nil {
		return nil, err
	}
	d.written = slices.DeleteFunc(d.written, func(path string) bool {
		digest, arrived := d.digests[path]
		if !arrived { // only a process that setup left running can still delete a file
			return true
		}
		if err := git.CheckLink(path); digest.mode == git.ModeSymlink && err != nil {
			d.leaveOut(path, err.Error())
			return true
		}
		return false
	})
	return d, nil
}

// admit sorts the listed paths into d, and returns the size of those to fetch.
func (t *Tracker) admit(d *download, listed []contract.Change) (size int64) {
	occupied, withheld := map[string]bool{}, setOf(t.Withheld)
	for _, c := range listed {
		occupied[string(c.Path)] = !c.Deleted
	}
	maxFile, maxTotal := max(MaxFileSize, t.MaxChangeSize), max(MaxTotalSize, t.MaxChangeSize)
	for _, c := range listed {
		switch path := string(c.Path); {
		case withheld[path]:
			d.leaveOut(path, "it would replace a file that `exclude` kept out of the sandbox")
		case c.Deleted:
			d.deleted = append(d.deleted, path)
		case slices.ContainsFunc(parents(path), func(dir string) bool { return occupied[dir] }):
			d.leaveOut(path, "it lies beyond a symbolic link")
		case c.Size < 0 || c.Size > min(maxFile, maxTotal-size):
			d.leaveOut(path, fmt.Sprintf("at %s it is too large even for the patch; raise `max-change-size` if it is wanted", units.BytesSize(float64(c.Size))))
		default:
			d.written = append(d.written, path)
			size += c.Size
		}
	}
	return size
}

func (d *download) leaveOut(path, reason string) {
	d.leftOut = append(d.leftOut, LeftOut{path, reason})
}

// parents lists the folders above a path, nearest first, down to ".".
func parents(name string) []string {
	var dirs []string
	for name != "." {
		name = path.Dir(name)
		dirs = append(dirs, name)
	}
	return dirs
}

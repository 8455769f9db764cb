package changes

import (
	"archive/tar"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/repopath"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Sandbox is where the files are.
type Sandbox interface {
	Baseline(ctx context.Context, skip []string) error
	Changes(ctx context.Context, folders []string, visit func([]contract.Change) error) error
	Pack(ctx context.Context, dir string, paths []string, read func(*tar.Reader) error) error
}

// Tracker follows one sandbox's copy of a checkout. It tells apart four versions
// of a file: as committed, as given to the sandbox, after `setup`, and as it is now.
// The agent's change is the step from the third to the fourth.
type Tracker struct {
	checkout *checkout.Checkout
	sandbox  Sandbox
	// maxChangeSize is the setting. It raises MaxFileSize and MaxTotalSize if it is above them.
	maxChangeSize int64

	// What the sandbox was given is in copy or, for a lasting sandbox that is taken up again, in origin.
	copy   *checkout.Copy
	origin *Origin
	// withheld are the checkout's files that the sandbox was not given, and so must not replace.
	withheld map[string]bool
	// applied are the paths at which the origin has advanced since the sandbox's baseline.
	applied []string

	ignoredFolders []string
	// setupEdits are the files that `setup` changed or deleted, and madeBySetup the untracked ones that it added.
	setupEdits  map[string]git.Entry
	madeBySetup map[string]bool
}

// NewTracker returns the tracker for a sandbox that was given a copy of c.
func NewTracker(c *checkout.Checkout, given *checkout.Copy, box Sandbox, maxChangeSize int64) *Tracker {
	return &Tracker{
		checkout:       c,
		sandbox:        box,
		maxChangeSize:  maxChangeSize,
		copy:           given,
		withheld:       repopath.SetOf(given.Withheld),
		ignoredFolders: given.IgnoredFolders,
		setupEdits:     map[string]git.Entry{},
		madeBySetup:    map[string]bool{},
	}
}

// Follow makes the tracker read another sandbox, which has the same files.
func (t *Tracker) Follow(box Sandbox) { t.sandbox = box }

// Baseline records the sandbox's files as they are now. Later changes are measured from that state.
func (t *Tracker) Baseline(ctx context.Context) error {
	return t.sandbox.Baseline(ctx, t.ignoredFolders)
}

// Rewritten lists, in order, the files that the sandbox was given and has written or deleted since the baseline.
func (t *Tracker) Rewritten(ctx context.Context) (paths []string, err error) {
	err = t.sandbox.Changes(ctx, nil, func(batch []contract.Change) error {
		for _, change := range batch {
			name := string(change.Path)
			isWrittenFile := !change.Folder && !change.Unwritten
			if isWrittenFile && t.copy.Has(name) && !t.copy.WasIgnored(name) {
				paths = append(paths, name)
			}
		}
		if len(paths) > MaxChangedPaths {
			return fmt.Errorf("there are over %d", MaxChangedPaths)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing the files that set-up changed: %w", err)
	}
	slices.Sort(paths)
	return paths, nil
}

// SetupWork lists what `setup` has written. It holds for every sandbox that starts from the same files.
type SetupWork struct {
	Changes        []contract.Change
	IgnoredFolders []string
}

// ListSetup returns what has been written since the baseline.
func (t *Tracker) ListSetup(ctx context.Context) (SetupWork, error) {
	l, err := t.list(ctx)
	if err != nil {
		return SetupWork{}, fmt.Errorf("listing what setup changed: %w", err)
	}
	return SetupWork{Changes: l.changes, IgnoredFolders: l.ignoredFolders}, nil
}

// NoteSetup records those files, as the sandbox has them now, as the work of `setup`. Take a new baseline afterwards.
func (t *Tracker) NoteSetup(ctx context.Context, work SetupWork) error {
	if err := t.noteSetup(ctx, work); err != nil {
		return fmt.Errorf("reading what setup changed: %w", err)
	}
	return nil
}

func (t *Tracker) noteSetup(ctx context.Context, work SetupWork) error {
	t.ignoredFolders = work.IgnoredFolders
	l := listing{changes: slices.Clone(work.Changes)}
	l.changes = slices.DeleteFunc(l.changes, func(change contract.Change) bool {
		name := string(change.Path)
		if !t.copy.Has(name) && !t.checkout.Tracks(name) {
			t.madeBySetup[name] = true
		}
		return t.madeBySetup[name] || change.Unwritten
	})
	d, err := t.download(ctx, l)
	if err != nil {
		return err
	}
	defer os.RemoveAll(d.dir)
	s, err := t.stage(ctx, d)
	if err != nil || s.given == "" {
		return err
	}
	edits, err := t.checkout.Git.Differences(ctx, s.given, s.now)
	for _, edit := range edits {
		t.setupEdits[edit.Path] = edit
	}
	return err
}

// Collect returns the agent's change. The set leads from the checkout's files
// as the sandbox was given them or, with forCommit, from the checkout's Head.
func (t *Tracker) Collect(ctx context.Context, forCommit bool) (*Set, error) {
	l, err := t.list(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the agent's changes: %w", err)
	}
	notes := t.dropOthersFiles(&l, forCommit)
	d, err := t.download(ctx, l)
	if err != nil {
		return nil, fmt.Errorf("reading the agent's changes: %w", err)
	}
	defer os.RemoveAll(d.dir)
	set, err := t.isolate(ctx, d, forCommit)
	if err != nil {
		return nil, fmt.Errorf("staging the agent's changes: %w", err)
	}
	set.LeftOut = d.leftOut
	set.Notes = notes
	return set, nil
}

// dropOthersFiles drops from the listing the files that `setup` or the user made, and returns notes that say so.
func (t *Tracker) dropOthersFiles(l *listing, forCommit bool) (notes []string) {
	var own []contract.Change
	var fromSetup, uncommitted []string
	for _, change := range l.changes {
		name := string(change.Path)
		wasGiven := t.copy != nil && t.copy.Has(name)
		switch {
		case t.madeBySetup[name] && change.Index != contract.AddedToIndex:
			if !change.Deleted {
				fromSetup = append(fromSetup, name)
			}
		case change.Index == contract.RemovedFromIndex && forCommit:
			// A folder keeps a file that git no longer tracks, but a commit loses it.
			own = append(own, contract.Change{Path: change.Path, Deleted: true, Index: change.Index})
		case change.Unwritten && (change.Index == contract.RemovedFromIndex || wasGiven):
			if forCommit && !t.checkout.Tracks(name) {
				uncommitted = append(uncommitted, name)
			}
		default:
			own = append(own, change)
		}
	}
	l.changes = own
	if len(fromSetup) > 0 {
		notes = append(notes, fmt.Sprintf("These files are not part of the change, since `setup` made them and they were not added to git: %s.", repopath.Summary(fromSetup)))
	}
	if len(uncommitted) > 0 {
		notes = append(notes, fmt.Sprintf("The agent added these files to git, but they are not part of the change, since they were in the checkout before the run: %s.", repopath.Summary(uncommitted)))
	}
	return notes
}

// hides reports whether a sparse checkout kept a file from the sandbox.
func (t *Tracker) hides(name string) bool {
	return t.checkout.Hides(name) && t.checkout.Tracks(name) && (t.copy == nil || !t.copy.Has(name))
}

// isBuildProduct reports whether a file is in one of the few folders that never hold source. It is true only in a
// lasting sandbox, in which a person may work for days on a folder with no .gitignore.
func (t *Tracker) isBuildProduct(change contract.Change) bool {
	return t.origin != nil && !change.Folder && isBuildProduct(t.checkout, string(change.Path))
}

func isBuildProduct(c *checkout.Checkout, path string) bool {
	folders := []string{"node_modules", "__pycache__", ".venv", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".gradle", ".next", "target/debug", "target/release"}
	rooted := "/" + path
	return !c.Tracks(path) && slices.ContainsFunc(folders, func(folder string) bool { return strings.Contains(rooted, "/"+folder+"/") })
}

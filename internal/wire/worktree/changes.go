package worktree

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Changes lists, in order, the paths that were written or have gone, and the
// folders that the baseline did not walk. Tracked is what git's index has now,
// or nil if git could not say.
func (b *Baseline) Changes(tracked map[string]bool) ([]contract.Change, error) {
	l, err := b.openListing()
	if err != nil {
		return nil, err
	}
	defer l.close()
	gone := maps.Clone(b.state.Files)
	untouched := map[string]bool{}
	err = l.root.walk("", func(e entry) error {
		if e.isFolder() && b.state.Folders[e.path] {
			if l.upper.isUntouched(e) {
				untouched[e.path] = true
				return fs.SkipDir
			}
			return nil
		}
		if e.isFileOrLink() {
			delete(gone, e.path)
		}
		return l.visit(e)
	})
	if err != nil {
		return nil, err
	}
	for _, name := range l.upper.skippedFolders() {
		if isBelowAny(name, untouched) {
			l.changes[name] = contract.Change{Path: contract.Path(name), Folder: true}
		}
	}
	l.addIndexChanges(tracked)
	changes := slices.Collect(maps.Values(l.changes))
	for name := range gone {
		if !isBelowAny(name, untouched) {
			changes = append(changes, contract.Change{Path: contract.Path(name), Deleted: true})
		}
	}
	return sorted(changes), nil
}

// ChangesIn lists, in order, the changed files and all the folders that are
// directly inside folders which an earlier list has named.
func (b *Baseline) ChangesIn(folders []contract.Path) ([]contract.Change, error) {
	l, err := b.openListing()
	if err != nil {
		return nil, err
	}
	defer l.close()
	c := cursor{root: l.root, need: toRead}
	defer c.close()
	for _, name := range folders {
		e, err := c.lookUp(string(name))
		if err == nil {
			err = e.walk(l.visit)
		}
		if err != nil && !isUnreachable(err) {
			return nil, fmt.Errorf("listing %q: %w", name, err)
		}
	}
	return sorted(slices.Collect(maps.Values(l.changes))), nil
}

// AllChanges lists the changed files in every folder.
func (b *Baseline) AllChanges() ([]contract.Change, error) {
	var files []contract.Change
	listed, err := b.Changes(nil)
	for err == nil {
		var folders []contract.Path
		for _, change := range listed {
			if change.Folder {
				folders = append(folders, change.Path)
			} else {
				files = append(files, change)
			}
		}
		if len(folders) == 0 {
			return sorted(files), nil
		}
		listed, err = b.ChangesIn(folders)
	}
	return nil, err
}

func sorted(changes []contract.Change) []contract.Change {
	slices.SortStableFunc(changes, func(a, b contract.Change) int { return bytes.Compare(a.Path, b.Path) })
	return changes
}

// listing collects the changes of one request.
type listing struct {
	state
	root    folder
	changes map[string]contract.Change
	// inodes are those of the files that the baseline has.
	inodes func() map[uint64]bool
	// upper is nil unless the folder is an overlay.
	upper *upperFolder
}

// openListing opens the baseline's folder, and the upper folder if it has one. The caller must close the listing.
func (b *Baseline) openListing() (listing, error) {
	root, err := openRoot(b.dir, toRead)
	if err != nil {
		return listing{}, err
	}
	upper, err := b.overlay.open()
	if err != nil {
		root.close()
		return listing{}, err
	}
	return listing{
		state:   b.state,
		root:    root,
		changes: map[string]contract.Change{},
		inodes:  sync.OnceValue(b.state.fileInodes),
		upper:   upper,
	}, nil
}

func (l listing) close() {
	l.upper.close()
	l.root.close()
}

func (s state) fileInodes() map[uint64]bool {
	inodes := make(map[uint64]bool, len(s.Files))
	for _, file := range s.Files {
		inodes[file.Inode] = true
	}
	return inodes
}

// visit lists a folder or a changed file. It always returns fs.SkipDir, so that a walk enters no folder.
func (l listing) visit(e entry) error {
	switch {
	case e.name == ".git":
	case e.isFolder():
		l.changes[e.path] = contract.Change{Path: contract.Path(e.path), Folder: true}
	case e.isFileOrLink() && l.wasWritten(e):
		l.changes[e.path] = contract.Change{Path: contract.Path(e.path), Size: e.stat.Size}
	}
	return fs.SkipDir
}

// wasWritten reports whether a file was written, or was moved to its path, after the baseline was taken.
func (l listing) wasWritten(e entry) bool {
	before, known := l.Files[e.path]
	switch {
	case known && l.upper != nil:
		return l.upper.differs(e, before)
	case known:
		return before != fingerprintOf(e.stat)
	case !l.wasSkipped(e.path), e.stat.Ctim.Nano() > l.Taken:
		return true
	// What is left is an old file in a skipped folder. It may have been moved there with a folder above it,
	// which leaves its change time alone.
	case l.upper != nil:
		return l.upper.wasWalked(e.parent)
	default:
		return l.inodes()[e.stat.Ino]
	}
}

// wasSkipped reports whether a path is in a folder that the baseline skipped.
func (l listing) wasSkipped(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if walked, known := l.Folders[dir]; known {
			return !walked
		}
	}
	return false
}

// addIndexChanges marks the files that have entered or left git's index, in whichever folder they are.
func (l listing) addIndexChanges(tracked map[string]bool) {
	if l.Tracked == nil || tracked == nil {
		return
	}
	moves := map[string]contract.IndexChange{}
	for name := range tracked {
		if !l.Tracked[name] {
			moves[name] = contract.AddedToIndex
		}
	}
	for name := range l.Tracked {
		if !tracked[name] {
			moves[name] = contract.RemovedFromIndex
		}
	}
	c := cursor{root: l.root, need: toRead}
	defer c.close()
	for _, name := range slices.Sorted(maps.Keys(moves)) {
		if e, err := c.lookUp(name); err == nil && e.isFileOrLink() {
			l.changes[name] = contract.Change{Path: contract.Path(name), Size: e.stat.Size, Index: moves[name], Unwritten: !l.wasWritten(e)}
		}
	}
}

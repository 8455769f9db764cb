package checkout

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
)

// status is what `git status` says of one repository's work tree. Paths are relative
// to that repository, and those of folders end in a slash.
type status struct {
	staged      []string // paths at which the index differs from the commit
	intentToAdd []string // paths that were given to `git add --intent-to-add`
	modified    []string // tracked files that differ from the index, or are gone
	untracked   []string
	ignored     []string
	// unchecked are the files that the index tells git not to look at.
	unchecked []string
}

// uncommitted lists the paths that may not be as they were committed, ignored ones aside.
func (s status) uncommitted() []string {
	return slices.Concat(s.staged, s.modified, s.intentToAdd, s.unchecked, s.untracked)
}

func (c *Checkout) status(ctx context.Context, r *repository) (status, error) {
	var s status
	if r.root == "" {
		return s, nil
	}
	records, err := r.workTree().List(ctx, nil,
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
	if err != nil {
		return s, fmt.Errorf("reading the status of %s: %w", r.root, err)
	}
	for _, record := range records { // Each is a letter for the index, one for the work tree, a space and the path.
		name := record[3:]
		switch code := record[:2]; code {
		case "??":
			s.untracked = append(s.untracked, name)
		case "!!":
			s.ignored = append(s.ignored, name)
		case " A":
			s.intentToAdd = append(s.intentToAdd, name)
		default:
			if code[0] != ' ' {
				s.staged = append(s.staged, name)
			}
			if code[1] != ' ' {
				s.modified = append(s.modified, name)
			}
		}
	}
	for _, entry := range r.entries {
		if (entry.SkipWorktree || entry.AssumeUnchanged) && !c.hidden[r.prefix+entry.Path] {
			s.unchecked = append(s.unchecked, entry.Path)
		}
	}
	s.modified, err = r.withoutUnchangedFiltered(ctx, s.modified)
	return s, err
}

// withoutUnchangedFiltered drops the files that look modified only because the private git directory runs no filter.
func (r *repository) withoutUnchangedFiltered(ctx context.Context, modified []string) ([]string, error) {
	filters, err := r.workTree().Filters(ctx, modified)
	if err != nil || len(filters) == 0 {
		return modified, err
	}
	unchanged, err := r.sameSizeAndTime(ctx, filters)
	if err != nil {
		return nil, err
	}
	// For Git LFS, the content can settle it.
	entries := slices.DeleteFunc(slices.Clone(r.entries), func(e git.Entry) bool { return filters[e.Path] != lfs.Filter })
	pointers, err := readPointers(ctx, r.git, entries)
	for name, stored := range pointers {
		file := filepath.Join(r.root, name)
		if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && info.Size() == stored.Size {
			onDisk, err := lfs.PointerTo(file)
			unchanged[name] = err == nil && onDisk == stored
		}
	}
	return slices.DeleteFunc(modified, func(name string) bool { return unchanged[name] }), err
}

// sameSizeAndTime returns each of the filtered files that still has the size and time which the index records for it.
func (r *repository) sameSizeAndTime(ctx context.Context, filters map[string]string) (map[string]bool, error) {
	// Each record is a path, and before the next path come five lines about it.
	records, err := r.workTree().List(ctx, nil, "ls-files", "-z", "--debug")
	if err != nil || len(records) == 0 {
		return nil, err
	}
	same := map[string]bool{}
	name := records[0]
	for _, record := range records[1:] {
		lines := strings.SplitN(record, "\n", 6)
		if len(lines) < 6 {
			return nil, fmt.Errorf("git ls-files described %s in an unknown way", name)
		}
		if filters[name] != "" {
			info, err := os.Lstat(filepath.Join(r.root, name))
			same[name] = err == nil &&
				lines[1] == fmt.Sprintf("  mtime: %d:%d", info.ModTime().Unix(), info.ModTime().Nanosecond()) &&
				strings.HasPrefix(lines[4], fmt.Sprintf("  size: %d\t", uint32(info.Size())))
		}
		name = lines[5]
	}
	return same, nil
}

// readPointers returns the Git LFS pointer of each of entries that is one, by path.
func readPointers(ctx context.Context, g git.Git, entries []git.Entry) (map[string]lfs.Pointer, error) {
	pointers := map[string]lfs.Pointer{}
	err := g.ReadObjects(ctx, git.IDs(entries), func(i int, content *io.LimitedReader) error {
		pointer, isPointer, err := lfs.ReadPointer(content)
		if isPointer && entries[i].Mode.IsFile() {
			pointers[entries[i].Path] = pointer
		}
		return err
	})
	return pointers, err
}

// Uncommitted lists what the user's `git status` shows.
func (c *Checkout) Uncommitted(ctx context.Context) ([]string, error) {
	var paths []string
	for _, r := range c.repositories() {
		s, err := c.status(ctx, r)
		if err != nil {
			return nil, err
		}
		s.unchecked = nil
		for _, name := range s.uncommitted() {
			paths = append(paths, r.prefix+name)
		}
		for _, recorded := range r.submodules {
			if sub := c.submoduleAt(r.prefix + recorded.Path); sub != nil && sub.checkedOut != recorded.ID {
				paths = append(paths, r.prefix+recorded.Path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

package changes

import (
	"context"
	"slices"

	"github.com/glovebox/glovebox/internal/repo/git"
)

// Only returns the part of the set whose paths keep accepts. Each name of a renamed file is decided by itself.
func (s *Set) Only(ctx context.Context, keep func(path string) bool) (*Set, error) {
	return s.edited(ctx, s.Base, slices.DeleteFunc(entries(s.Files), func(e git.Entry) bool { return !keep(e.Path) }))
}

// With returns the set with another's files laid over it. Both must come from one checkout.
func (s *Set) With(ctx context.Context, other *Set) (*Set, error) {
	return s.edited(ctx, s.Tree, entries(other.Files))
}

// edited makes some edits to a tree, and returns the change from Base to the result.
func (s *Set) edited(ctx context.Context, tree string, edits []git.Entry) (*Set, error) {
	tree, err := s.checkout.Git.EditTree(ctx, tree, edits)
	if err != nil {
		return nil, err
	}
	return compare(ctx, s.checkout, s.Base, tree)
}

// Versions returns a file's content before and after the change. It is empty on a side that has no regular file.
func (s *Set) Versions(ctx context.Context, f File) (before, after string, err error) {
	if f.OldMode.IsFile() {
		if before, err = s.checkout.Git.ReadBlob(ctx, f.oldBlob); err != nil {
			return "", "", err
		}
	}
	if f.Mode.IsFile() {
		after, err = s.checkout.Git.ReadBlob(ctx, f.blob)
	}
	return before, after, err
}

// SameContent reports whether only the file's name or mode has changed.
func (f File) SameContent() bool { return f.blob == f.oldBlob }

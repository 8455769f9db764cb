package changes

import (
	"context"
	"slices"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
	"github.com/glovebox/glovebox/internal/repo/repopath"
)

// stagedTrees holds three versions of the files in a download. Each tree has Head's files at all other paths.
type stagedTrees struct {
	// given has the files as the sandbox was given them. It is "" if the download has no files.
	given      string
	afterSetup string
	now        string
	// filters has the name of the git filter of each written file that has one, by path.
	filters map[string]string
}

// stage stores the three versions of a download's files in git.
func (t *Tracker) stage(ctx context.Context, d *download) (s stagedTrees, err error) {
	paths := slices.Concat(d.written, d.deleted)
	if len(paths) == 0 {
		return s, nil
	}
	x, err := t.givenIndex(ctx, paths)
	if err != nil {
		return s, err
	}
	defer x.RemoveIndex()
	if s.given, err = x.WriteTree(ctx); err != nil {
		return s, err
	}
	var setupEdits []git.Entry
	for _, path := range paths {
		if edit, found := t.setupEdits[path]; found {
			setupEdits = append(setupEdits, edit)
		}
	}
	s.afterSetup = s.given
	if len(setupEdits) > 0 {
		if err := x.SetEntries(ctx, setupEdits); err != nil {
			return s, err
		}
		if s.afterSetup, err = x.WriteTree(ctx); err != nil {
			return s, err
		}
	}
	if err := x.remove(ctx, d.deleted); err != nil {
		return s, err
	}
	if s.filters, err = x.add(ctx, d.dir, d.written, x.keepObject); err != nil {
		return s, err
	}
	if err := t.undoCheckouts(ctx, x, s); err != nil {
		return s, err
	}
	s.now, err = x.WriteTree(ctx)
	return s, err
}

// givenIndex returns an index with paths as the sandbox was given them. The caller must call RemoveIndex.
func (t *Tracker) givenIndex(ctx context.Context, paths []string) (index, error) {
	if t.origin != nil {
		return newIndex(ctx, t.checkout, t.origin.Tree)
	}
	x, err := newIndex(ctx, t.checkout, t.checkout.HeadTree())
	if err != nil {
		return x, err
	}
	return x, x.addLocated(ctx, slices.Concat(paths, inTheWayOf(paths, t.copy.Missing())), t.copy.Locate)
}

// undoCheckouts drops from the change each file that git in the sandbox has only restored to its committed content.
// Such a file looks edited if a sparse checkout hid it, or if the user's git would have passed it through a filter.
func (t *Tracker) undoCheckouts(ctx context.Context, x index, s stagedTrees) error {
	isHiddenOrFiltered := func(path string) bool {
		filter := s.filters[path]
		return t.hides(path) || (filter != "" && filter != lfs.Filter)
	}
	if len(s.filters) == 0 && len(t.checkout.Hidden()) == 0 {
		return nil
	}
	now, err := x.WriteTree(ctx)
	if err != nil {
		return err
	}
	head := t.checkout.HeadTree()
	if t.origin != nil {
		head = t.origin.Head
	}
	unlikeHead, err := x.Differences(ctx, head, now)
	if err != nil {
		return err
	}
	before, err := x.Differences(ctx, now, s.afterSetup)
	if err != nil {
		return err
	}
	edited := repopath.SetOf(git.Paths(unlikeHead))
	return x.SetEntries(ctx, slices.DeleteFunc(before, func(e git.Entry) bool { return edited[e.Path] || !isHiddenOrFiltered(e.Path) }))
}

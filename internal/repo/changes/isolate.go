package changes

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
)

// The problems that keep a file's change from being published or applied.
const (
	commitByHand = "apply the patch and commit it yourself, or set `publish: workspace`"

	overlapsSetup = "was changed by `setup`, and the agent's edit overlaps that, so the patch has both; " +
		"use a `setup` that leaves it alone, such as `npm ci` in place of `npm install`, or commit what `setup` writes"
	overlapsUncommitted = "cannot be committed: the agent's edit overlaps content that was in the checkout uncommitted, which is never published; " +
		"commit, ignore or remove that before the run, or " + commitByHand
	hiddenFile = "would replace a tracked file that the sparse checkout hides, and the agent did not see; " +
		"bring its folder in with `git sparse-checkout add`, and run again"
	editedPointer = "is a Git LFS pointer with an edit in it, as the checkout lacked the file's content; " +
		"check out with `lfs: true`, or have the agent write the whole file"
)

// staged is three versions of the files in a download. Each tree has Head's files at all other paths.
type staged struct {
	given      string // as the sandbox was given them; empty if the download is
	afterSetup string
	now        string
	filters    map[string]string // by path, for the written files that have one
}

func (t *Tracker) stage(ctx context.Context, d *download) (s staged, err error) {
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
	if s.afterSetup = s.given; len(setupEdits) > 0 {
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

// undoCheckouts takes back each file that git in the sandbox has merely checked out as it is committed, and
// which the user's git would not have: one that it hides, or one that it would have passed through a filter.
func (t *Tracker) undoCheckouts(ctx context.Context, x index, s staged) error {
	isSpecial := func(path string) bool { return t.hides(path) || s.filters[path] != "" && s.filters[path] != lfs.Filter }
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
	edited := setOf(git.Paths(unlikeHead))
	return x.SetEntries(ctx, slices.DeleteFunc(before, func(e git.Entry) bool { return edited[e.Path] || !isSpecial(e.Path) }))
}

// isolate makes a set of the agent's own edits, without those of `setup` or, for a commit, anybody else's.
// If that cannot be done for a file, the set has the file as the sandbox does, and says what the problem is.
func (t *Tracker) isolate(ctx context.Context, d *download, forCommit bool) (*Set, error) {
	s, err := t.stage(ctx, d)
	if err != nil || s.given == "" {
		return &Set{checkout: t.checkout}, err
	}
	own, err := compare(ctx, t.checkout, s.afterSetup, s.now)
	if err != nil {
		return nil, err
	}
	set, overlaps, err := own.transplant(ctx, s.given, s.given)
	if err != nil {
		return nil, err
	}
	set.inSandbox = entries(own.Files)
	overwritesHidden := t.overwritingHidden(d.written)
	editedPointers, err := set.editedPointers(ctx)
	if err != nil {
		return nil, err
	}
	hasProblem := set.mark(func(f File) string {
		switch {
		case overwritesHidden[f.Path]:
			return hiddenFile
		case editedPointers[f.Path]:
			return editedPointer
		case overlaps[f.Path]:
			return overlapsSetup
		case forCommit:
			return t.commitProblem(f, s.filters[f.Path])
		default:
			return ""
		}
	})
	if hasProblem || !forCommit || set.Empty() {
		return set, nil
	}
	return t.ontoHead(ctx, set)
}

// ontoHead puts the set's edits, and no other uncommitted work, on the checkout's Head.
func (t *Tracker) ontoHead(ctx context.Context, set *Set) (*Set, error) {
	c := t.checkout
	committed, err := c.Git.Differences(ctx, set.Base, c.HeadTree())
	if err != nil || len(committed) == 0 {
		return set, err
	}
	// A file can differ from its blob though nobody has touched it, so it is compared with a fresh checkout.
	fresh, err := restage(ctx, c, c.HeadTree(), committed, c.HeadTree())
	if err != nil {
		return nil, err
	}
	head, err := None(ctx, c)
	if err != nil {
		return nil, err
	}
	onHead, overlaps, err := set.transplant(ctx, head.Tree, fresh)
	if err != nil {
		return nil, err
	}
	// A file that was deleted uncommitted must not vanish from the commit to make room for a folder.
	named := setOf(set.Paths())
	displaced := slices.DeleteFunc(onHead.Paths(), func(path string) bool { return named[path] })
	for _, path := range inTheWayOf(displaced, set.Paths()) {
		overlaps[path] = true
	}
	if set.mark(func(f File) string { return when(overlaps[f.Path], overlapsUncommitted) }) {
		return set, nil
	}
	return onHead, nil
}

// mark gives each file the problem that find returns, and reports whether there was any.
func (s *Set) mark(find func(File) string) (found bool) {
	for i, f := range s.Files {
		s.Files[i].Problem = find(f)
		found = found || s.Files[i].Problem != ""
	}
	return found
}

func when(condition bool, problem string) string {
	if condition {
		return problem
	}
	return ""
}

// overwritingHidden has each of paths that is a file which a sparse checkout hides, or takes the place of one.
func (t *Tracker) overwritingHidden(paths []string) map[string]bool {
	hidden := slices.DeleteFunc(t.checkout.Hidden(), func(path string) bool { return !t.hides(path) })
	found := setOf(inTheWayOf(hidden, paths))
	for _, path := range paths {
		found[path] = found[path] || t.hides(path)
	}
	return found
}

// commitProblem says why a commit of ours would store a file wrongly, if it would.
func (t *Tracker) commitProblem(f File, filter string) string {
	for _, submodule := range t.checkout.Submodules() {
		if slices.ContainsFunc(f.Paths(), func(path string) bool { return within(path, submodule) }) {
			return fmt.Sprintf("cannot be committed: it belongs to the submodule %s, which is another repository; %s", submodule, commitByHand)
		}
	}
	switch {
	case f.Status == Deleted:
		return ""
	case filter != "" && filter != lfs.Filter:
		return fmt.Sprintf("cannot be committed: git stores it through the %q filter, which Glovebox does not run; %s", filter, commitByHand)
	default:
		return when(t.copy.Locate(f.Paths()[0]).Lost, overlapsUncommitted)
	}
}

// editedPointers has the Git LFS files whose new content is a pointer with something added. Stored,
// that would take the place of all that the file holds.
func (s *Set) editedPointers(ctx context.Context) (edited map[string]bool, err error) {
	edited = map[string]bool{}
	inLFS := slices.DeleteFunc(slices.Clone(s.Files), func(f File) bool { return f.object == nil })
	err = s.contents(ctx, inLFS, func(f File, content io.Reader) error {
		start, err := io.ReadAll(io.LimitReader(content, lfs.MaxPointerSize))
		edited[f.Path] = bytes.Contains(start, []byte(lfs.PointerStart+"\noid sha256:"))
		return err
	})
	return edited, err
}

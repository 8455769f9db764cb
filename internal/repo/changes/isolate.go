package changes

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/glovebox/glovebox/internal/repo/lfs"
	"github.com/glovebox/glovebox/internal/repo/repopath"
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

// isolate returns the agent's own edits. It leaves out those of `setup` and, for a commit, the user's uncommitted ones.
// If that cannot be done for a file, the set has the file as the sandbox does, and says what the problem is.
func (t *Tracker) isolate(ctx context.Context, d *download, forCommit bool) (*Set, error) {
	trees, err := t.stage(ctx, d)
	if err != nil || trees.given == "" {
		return &Set{checkout: t.checkout}, err
	}
	own, err := compare(ctx, t.checkout, trees.afterSetup, trees.now)
	if err != nil {
		return nil, err
	}
	set, overlaps, err := own.rebase(ctx, trees.given, trees.given)
	if err != nil {
		return nil, err
	}
	set.inSandbox = entries(own.Files)
	overwritesHidden := t.overwritingHidden(d.written)
	editedPointers, err := set.editedPointers(ctx)
	if err != nil {
		return nil, err
	}
	hasProblem := set.markProblems(func(f File) string {
		switch {
		case overwritesHidden[f.Path]:
			return hiddenFile
		case editedPointers[f.Path]:
			return editedPointer
		case overlaps[f.Path]:
			return overlapsSetup
		case forCommit:
			return t.commitProblem(f, trees.filters[f.Path])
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
	onHead, overlaps, err := set.rebase(ctx, head.Tree, fresh)
	if err != nil {
		return nil, err
	}
	// A file that was deleted uncommitted must not vanish from the commit to make room for a folder.
	named := repopath.SetOf(set.Paths())
	displaced := slices.DeleteFunc(onHead.Paths(), func(path string) bool { return named[path] })
	for _, path := range inTheWayOf(displaced, set.Paths()) {
		overlaps[path] = true
	}
	hasProblem := set.markProblems(func(f File) string {
		if overlaps[f.Path] {
			return overlapsUncommitted
		}
		return ""
	})
	if hasProblem {
		return set, nil
	}
	return onHead, nil
}

// markProblems gives each file the problem that find returns, and reports whether there was any.
func (s *Set) markProblems(find func(File) string) (found bool) {
	for i, f := range s.Files {
		s.Files[i].Problem = find(f)
		found = found || s.Files[i].Problem != ""
	}
	return found
}

// overwritingHidden returns those of paths at which a file would overwrite one that a sparse checkout hides.
func (t *Tracker) overwritingHidden(paths []string) map[string]bool {
	hidden := slices.DeleteFunc(t.checkout.Hidden(), func(path string) bool { return !t.hides(path) })
	found := repopath.SetOf(inTheWayOf(hidden, paths))
	for _, path := range paths {
		found[path] = found[path] || t.hides(path)
	}
	return found
}

// commitProblem says why a commit of ours would store a file wrongly, if it would.
func (t *Tracker) commitProblem(f File, filter string) string {
	for _, submodule := range t.checkout.Submodules() {
		if slices.ContainsFunc(f.Paths(), func(path string) bool { return repopath.Within(path, submodule) }) {
			return fmt.Sprintf("cannot be committed: it belongs to the submodule %s, which is another repository; %s", submodule, commitByHand)
		}
	}
	switch {
	case f.Status == Deleted:
		return ""
	case filter != "" && filter != lfs.Filter:
		return fmt.Sprintf("cannot be committed: git stores it through the %q filter, which Glovebox does not run; %s", filter, commitByHand)
	case t.copy.Locate(f.oldName()).Lost:
		return overlapsUncommitted
	default:
		return ""
	}
}

// editedPointers returns the Git LFS files whose new content is a pointer with something added.
// If that text were stored, it would replace the file's real content.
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

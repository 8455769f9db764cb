package changes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/checkout"
	"github.com/glovebox/glovebox/internal/git"
)

const stagingIndex = "staging.index"

// stage lets the git CLI store the downloaded files, so that .gitattributes
// apply just as they would to `git add`.
func stage(ctx context.Context, c *checkout.Checkout, d *download, forCommit bool) (*Set, error) {
	base, err := diskTree(ctx, c, slices.Concat(d.written, d.deleted))
	if err != nil {
		return nil, err
	}
	g := c.Git.WithIndex(stagingIndex).WithWorkTree(d.dir)
	tree, err := update(ctx, g, d.written, d.deleted)
	if err != nil {
		return nil, err
	}
	set, err := compare(ctx, c.Git, base, tree)
	if err != nil || !forCommit || set.Empty() {
		return set, err
	}
	if found, err := markUncommittable(ctx, g, c.Submodules(), set); err != nil || found {
		return set, err
	}
	return ontoHead(ctx, c, set)
}

// diskTree fills the staging index with Head and, at the given paths, what the
// checkout had on disk when the run began. It returns that tree.
func diskTree(ctx context.Context, c *checkout.Checkout, paths []string) (string, error) {
	g := c.Git.WithIndex(stagingIndex).WithWorkTree(c.Root)
	if _, err := g.Run(ctx, "read-tree", c.HeadTree()); err != nil {
		return "", err
	}
	byState := map[checkout.State][]string{}
	for _, path := range paths {
		state := c.StateOf(path)
		byState[state] = append(byState[state], path)
	}
	if spared := byState[checkout.Spared]; len(spared) > 0 {
		if _, err := update(ctx, g.WithWorkTree(c.SpareDir()), spared, nil); err != nil {
			return "", err
		}
	}
	absent := byState[checkout.Absent]
	// On disk a submodule is a folder of files, and a patch must not seem to delete it.
	for _, submodule := range c.Submodules() {
		if slices.ContainsFunc(paths, func(path string) bool { return within(path, submodule) }) {
			absent = append(absent, submodule)
		}
	}
	return update(ctx, g, byState[checkout.OnDisk], absent)
}

func within(path, dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

// update removes paths from g's index, adds others from its work tree, and returns the tree.
func update(ctx context.Context, g git.Git, add, remove []string) (string, error) {
	if len(remove) > 0 {
		if _, err := g.List(ctx, remove, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	if len(add) > 0 {
		if _, err := g.List(ctx, add, "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	return writeTree(ctx, g)
}

// editTree returns a tree with some entries replaced, each given as `update-index --index-info` takes it.
func editTree(ctx context.Context, g git.Git, tree string, entries []string) (string, error) {
	g = g.WithIndex(stagingIndex)
	if _, err := g.Run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if _, err := g.List(ctx, entries, "update-index", "--add", "--replace", "-z", "--index-info"); err != nil {
		return "", err
	}
	return writeTree(ctx, g)
}

func writeTree(ctx context.Context, g git.Git) (string, error) {
	return g.Run(ctx, "write-tree", "--missing-ok") // a partial clone lacks the files it never checked out
}

// markUncommittable finds the files that a commit of ours would store wrongly.
func markUncommittable(ctx context.Context, g git.Git, submodules []string, set *Set) (found bool, err error) {
	var paths []string
	for _, f := range set.Files {
		paths = append(paths, f.Path)
	}
	answers, err := g.List(ctx, paths, "check-attr", "-z", "--stdin", "filter") // path, attribute, value
	if err != nil {
		return false, err
	}
	for i := range set.Files {
		f, filter := &set.Files[i], answers[3*i+2]
		if f.Status != Deleted && !slices.Contains([]string{"unspecified", "unset", "set", ""}, filter) {
			f.Uncommittable = fmt.Sprintf("git stores it through the %q filter, which Glovebox does not run", filter)
		}
		for _, submodule := range submodules {
			if slices.ContainsFunc(f.Paths(), func(path string) bool { return within(path, submodule) }) {
				f.Uncommittable = fmt.Sprintf("it belongs to the submodule %s, which is another repository", submodule)
			}
		}
		found = found || f.Uncommittable != ""
	}
	return found, nil
}

// ontoHead puts the set's files, and no other uncommitted work, on the checkout's Head.
func ontoHead(ctx context.Context, c *checkout.Checkout, set *Set) (*Set, error) {
	uncommitted, err := c.Differences(ctx, c.HeadTree(), set.Base)
	if err != nil || len(uncommitted) == 0 {
		return set, err
	}
	tree, err := editTree(ctx, c.Git, c.HeadTree(), set.entries())
	if err != nil {
		return nil, err
	}
	if set, err = compare(ctx, c.Git, c.HeadTree(), tree); err != nil {
		return nil, err
	}
	changed := set.Paths()
	set.Mixed = slices.DeleteFunc(uncommitted, func(path string) bool {
		_, found := slices.BinarySearch(changed, path)
		return !found
	})
	return set, nil
}

// entries make the set's change to any tree, through editTree.
func (s *Set) entries() []string {
	var removals, additions []string
	for _, f := range s.Files {
		for _, path := range f.Paths() {
			removals = append(removals, fmt.Sprintf("0 %040d\t%s", 0, path))
		}
		if f.Status != Deleted {
			additions = append(additions, fmt.Sprintf("%s %s\t%s", f.Mode, f.blob, f.Path))
		}
	}
	return append(removals, additions...)
}

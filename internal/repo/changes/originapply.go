package changes

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/repopath"
)

// Apply makes the folder's files what they are in set, which came from Changes,
// and advances the origin. It changes nothing, and returns the conflicts, if the
// folder's version of any of them is neither the origin's nor the sandbox's.
func (o *Origin) Apply(ctx context.Context, set *Set) (conflicts []string, err error) {
	todo, conflicts, err := o.planWrites(ctx, set, entries(set.Files))
	if err != nil || len(conflicts) > 0 {
		return conflicts, err
	}
	return nil, o.writeAndAdvance(ctx, set, todo)
}

// ApplyMerged is Apply for a user who has merged the conflicts by hand. It leaves each conflicting
// path as the folder has it, applies the rest, and advances the origin past the whole set.
// It returns what it wrote, and the paths of the set that it left alone.
func (o *Origin) ApplyMerged(ctx context.Context, set *Set) (written *Set, kept []string, err error) {
	_, conflicts, err := o.planWrites(ctx, set, entries(set.Files))
	if err != nil {
		return nil, nil, err
	}
	// A file can also conflict with a folder of the same name, on either side.
	conflicting := repopath.SetOf(conflicts)
	holdsConflict := map[string]bool{}
	for _, path := range conflicts {
		maps.Copy(holdsConflict, repopath.SetOf(repopath.Parents(path)))
	}
	var rest []git.Entry
	for _, entry := range entries(set.Files) {
		belowConflict := slices.ContainsFunc(repopath.Parents(entry.Path), func(parent string) bool { return conflicting[parent] })
		if conflicting[entry.Path] || holdsConflict[entry.Path] || belowConflict {
			kept = append(kept, entry.Path)
		} else {
			rest = append(rest, entry)
		}
	}
	written, conflicts, err = o.planWrites(ctx, set, rest)
	if err != nil {
		return nil, nil, err
	}
	if len(conflicts) > 0 {
		return nil, nil, fmt.Errorf("%q changed in the folder while the sandbox's changes were being applied: nothing was changed, so try again", conflicts[0])
	}
	slices.Sort(kept)
	return written, kept, o.writeAndAdvance(ctx, set, written)
}

// planWrites returns what must be written to give the folder these entries of set, and the
// paths at which that would overwrite something that has changed in the folder since the origin.
func (o *Origin) planWrites(ctx context.Context, set *Set, wanted []git.Entry) (todo *Set, conflicts []string, err error) {
	c := o.checkout
	paths := set.Paths()
	folder, err := folderTree(ctx, c, paths)
	if err != nil {
		return nil, nil, err
	}
	result, err := c.Git.EditTree(ctx, folder, wanted)
	if err != nil {
		return nil, nil, err
	}
	if todo, err = compare(ctx, c, folder, result); err != nil {
		return nil, nil, err
	}
	edits, err := c.Git.Differences(ctx, set.Base, folder)
	if err != nil {
		return nil, nil, err
	}
	// A path that the set does not name is in the way of one that it does.
	edited := repopath.SetOf(git.Paths(edits))
	named := repopath.SetOf(paths)
	conflicts = slices.DeleteFunc(todo.Paths(), func(path string) bool { return named[path] && !edited[path] })
	return todo, conflicts, nil
}

// writeAndAdvance writes todo to the folder, and advances the origin past set. It cannot be cancelled half-way.
func (o *Origin) writeAndAdvance(ctx context.Context, set, todo *Set) error {
	ctx = context.WithoutCancel(ctx)
	if err := todo.writeToFolder(ctx); err != nil {
		return err
	}
	return o.advance(ctx, set)
}

// advance records that the folder has the set's change.
func (o *Origin) advance(ctx context.Context, set *Set) (err error) {
	o.Applied = toWire(repopath.SetOf(slices.Concat(fromWire(o.Applied), git.Paths(set.inSandbox))))
	o.Tree = set.Tree
	o.Setup, err = o.checkout.Git.EditTree(ctx, o.Setup, set.inSandbox)
	return err
}

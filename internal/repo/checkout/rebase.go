package checkout

import (
	"context"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/merge"
)

// Rebased returns the tree that a pull request's earlier head would have on today's MergeBase, with any conflicts
// left in. Its difference from today's head is the author's own, whatever was rebased, amended or merged in since.
func (c *Checkout) Rebased(ctx context.Context, remote git.Remote, head, itsMergeBase string) (tree string, err error) {
	if err := c.Obtain(ctx, remote, head, itsMergeBase); err != nil {
		return "", err
	}
	if itsMergeBase == c.MergeBase {
		return treeOf(head), nil
	}
	// Three commits of our own stand in for the history, which a shallow clone lacks.
	g := c.Git.With("user.name", "Glovebox").With("user.email", "glovebox@noreply.invalid")
	root, err := g.Run(ctx, "commit-tree", "-m", "Then", treeOf(itsMergeBase))
	if err != nil {
		return "", err
	}
	var sides []string
	for _, commit := range []string{head, c.MergeBase} {
		side, err := g.Run(ctx, "commit-tree", "-m", commit, "-p", root, treeOf(commit))
		if err != nil {
			return "", err
		}
		sides = append(sides, side)
	}
	merged, err := merge.Start(ctx, c.Git, sides[0], sides[1])
	if err != nil {
		return "", err
	}
	return merged.Tree, nil
}

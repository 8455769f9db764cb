package changes

import (
	"bytes"
	"context"
	"io"

	"github.com/glovebox/glovebox/internal/checkout"
)

// Restore returns the set that a patch, which may be empty, makes of the checkout's Head.
// Unlike FromPatch it ignores the folder, which can hold another commit.
func Restore(ctx context.Context, c *checkout.Checkout, patch []byte) (*Set, error) {
	head, err := None(ctx, c)
	if err != nil || len(patch) == 0 {
		return head, err
	}
	g := c.Git.WithIndex(stagingIndex)
	if _, err := g.Run(ctx, "read-tree", head.Tree); err != nil {
		return nil, err
	}
	if err := apply(ctx, g, bytes.NewReader(patch), io.Discard, "--cached"); err != nil {
		return nil, err
	}
	tree, err := writeTree(ctx, g)
	if err != nil {
		return nil, err
	}
	return compare(ctx, c.Git, head.Tree, tree)
}

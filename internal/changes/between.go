package changes

import (
	"context"

	"github.com/glovebox/glovebox/internal/checkout"
)

// None is the set that leaves the checkout's Head as it is.
func None(ctx context.Context, c *checkout.Checkout) (*Set, error) {
	tree, err := c.Git.Run(ctx, "rev-parse", c.HeadTree())
	return &Set{Base: tree, Tree: tree, git: c.Git}, err
}

package git

import (
	"context"
	"fmt"
)

// Obtain fetches those of the commits that are not here yet.
func (g Git) Obtain(ctx context.Context, remote Remote, commits ...string) error {
	for _, commit := range commits {
		if _, err := g.Run(ctx, "cat-file", "-e", commit); err == nil {
			continue
		}
		if _, err := g.Fetch(ctx, remote, commit); err != nil {
			return err
		}
	}
	return nil
}

// Deepen fetches that many commits of the history of each of commits, into a shallow repository.
func (g Git) Deepen(ctx context.Context, remote Remote, depth int, commits ...string) error {
	for _, commit := range commits {
		if _, err := g.fetch(ctx, remote, commit, fmt.Sprintf("--depth=%d", depth)); err != nil {
			return err
		}
	}
	return nil
}

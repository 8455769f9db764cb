package checkout

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/glovebox/glovebox/internal/git"
)

// MoveTo makes the run start from another commit, such as a pull request's
// real head in place of GitHub's test merge. The folder stays as it is: the
// files that differ are swapped on their way into the sandbox. Call it once.
func (c *Checkout) MoveTo(ctx context.Context, remote git.Remote, commit, branch string) error {
	if commit != c.Head {
		if err := c.Git.Obtain(ctx, remote, commit); err != nil {
			return err
		}
		if err := c.overlay(ctx, commit); err != nil {
			return fmt.Errorf("checking out %s: %w", commit, err)
		}
	}
	c.Head, c.Branch = commit, branch

	r := c.repo
	r.head, r.branch, r.objects = commit, branch, append(r.objects, c.Git.Path("objects"))
	if branch != "" {
		name := "refs/heads/" + branch
		r.refs = append(slices.DeleteFunc(r.refs, func(old reference) bool { return old.name == name }), reference{commit, name})
	}
	if r.shallow == "" {
		return nil
	}
	shallow, err := os.ReadFile(c.Git.Path("shallow"))
	if r.shallow = string(shallow); os.IsNotExist(err) { // deepened to the first commit
		return nil
	}
	return err
}

// overlay writes the files in which commit differs from Head to overlayDir.
func (c *Checkout) overlay(ctx context.Context, commit string) error {
	paths, err := c.Differences(ctx, c.HeadTree(), commit)
	if err != nil {
		return err
	}
	var present []string
	if c.overlayDir, present, err = c.extract(ctx, commit, paths); err != nil {
		return err
	}
	c.moved = map[string]bool{}
	for _, path := range paths {
		c.moved[path], c.tracked[path] = true, false
	}
	for _, path := range present {
		c.tracked[path] = true
	}
	return nil
}

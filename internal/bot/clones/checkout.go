package clones

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/glovebox/glovebox/internal/repo/git"
)

// Clone is a run's own work tree.
type Clone struct {
	Commit string

	cache *Cache
	dir   string
	entry *entry // what it borrows its objects from
}

// Close removes the work tree, and lets the cache evict what it borrowed from.
func (c Clone) Close() error {
	if c.cache == nil {
		return nil
	}
	err := os.RemoveAll(c.dir)
	if c.entry != nil {
		_ = c.entry.Close() // It is only a lock, which a second Close finds gone.
	}
	if err = errors.Join(err, c.cache.trim()); err != nil {
		return fmt.Errorf("removing a clone: %w", err)
	}
	return nil
}

// Checkout makes a work tree of a branch's newest commit, with all its history and none of its
// submodules, in the folder into, which must be empty or absent. The caller must Close it.
func (c *Cache) Checkout(ctx context.Context, repoID int64, remote git.Remote, branch, into string) (Clone, error) {
	dir, err := claimEmptyDir(into)
	if err != nil {
		return Clone{}, fmt.Errorf("making a work tree: %w", err)
	}
	clone := Clone{cache: c, dir: dir}
	if err = clone.fill(ctx, repoID, remote, branch); err == nil {
		err = c.trim()
	}
	if err != nil {
		return Clone{}, errors.Join(fmt.Errorf("cloning %s: %w", remote.URL, err), clone.Close())
	}
	return clone, nil
}

// claimEmptyDir returns the real path of an empty folder, so that removing it later destroys nothing else.
func claimEmptyDir(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if found, err := os.ReadDir(dir); err != nil || len(found) > 0 {
		return "", errors.Join(fmt.Errorf("%s is not an empty folder", dir), err)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func (c *Clone) fill(ctx context.Context, repoID int64, remote git.Remote, branch string) (err error) {
	if c.entry, err = c.cache.hold(ctx, repoID, remote); err != nil {
		return err
	}
	if c.Commit, err = c.entry.fetch(ctx, "refs/heads/"+branch); err != nil {
		return err
	}
	if err = c.write(ctx, remote, branch); err != nil && ctx.Err() == nil {
		_ = os.Remove(filepath.Join(c.entry.dir, sizeFile)) // Its objects may be damaged, so this has it evicted.
	}
	return err
}

// write makes a repository that borrows its objects from the cache.
func (c *Clone) write(ctx context.Context, remote git.Remote, branch string) error {
	g, err := git.Init(filepath.Join(c.dir, ".git"), filepath.Join(c.entry.gitDir(), "objects"))
	if err != nil {
		return err
	}
	for _, args := range [][]string{
		{"remote", "add", "origin", remote.URL},
		{"read-tree", "--reset", "-u", c.Commit},
		{"update-ref", "refs/heads/" + branch, c.Commit},
		{"update-ref", "refs/remotes/origin/" + branch, c.Commit},
		{"symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/" + branch},
		{"symbolic-ref", "HEAD", "refs/heads/" + branch},
	} {
		if _, err := g.WithWorkTree(c.dir).Run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

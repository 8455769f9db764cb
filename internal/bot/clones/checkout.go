package clones

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/glovebox/glovebox/internal/git"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/markdown"
)

// TokenFunc returns a token that can read a repository.
type TokenFunc = func(context.Context, github.Repo) (string, error)

// Clone is a run's own work tree.
type Clone struct {
	Commit string
	Notes  []string // what is missing from it, in Markdown

	cache *Cache
	dir   string
	held  []io.Closer
}

// Close removes the work tree, and lets the cache evict what it borrowed from.
func (c Clone) Close() error {
	if c.cache == nil {
		return nil
	}
	err := os.RemoveAll(c.dir)
	for _, entry := range c.held {
		_ = entry.Close() // only a lock, which a second Close finds gone
	}
	if err = errors.Join(err, c.cache.trim()); err != nil {
		return fmt.Errorf("removing a clone: %w", err)
	}
	return nil
}

// checkout is a Clone in the making.
type checkout struct {
	Clone
	tokenFor   TokenFunc
	submodules int // met so far
	pointers   []string
}

// Checkout makes a work tree of a branch's newest commit, with all its history, in the folder into, which
// must be empty or absent. The caller must Close it.
//
// Submodules come only from the remote's own server, with the token that tokenFor gives. If that is nil
// or fails, a public one is still fetched. tokenFor thus decides which private repositories a run can read.
func (c *Cache) Checkout(ctx context.Context, remote git.Remote, branch, into string, tokenFor TokenFunc) (Clone, error) {
	dir, err := claim(into)
	if err != nil {
		return Clone{}, fmt.Errorf("making a work tree: %w", err)
	}
	k := checkout{Clone: Clone{cache: c, dir: dir}, tokenFor: tokenFor}
	if k.Commit, err = k.fill(ctx, place{remote: remote, branch: branch}); err == nil {
		err = c.trim()
	}
	if err != nil {
		return Clone{}, errors.Join(fmt.Errorf("cloning %s: %w", remote.URL, err), k.Close())
	}
	k.notePointers()
	return k.Clone, nil
}

// claim returns the real path of an empty folder, so that removing it later destroys nothing else.
func claim(dir string) (string, error) {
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

// place is a repository to check out: a branch at the top, or a submodule's commit.
type place struct {
	remote git.Remote
	branch string
	commit string
	path   string // from the top
	depth  int
}

func (k *checkout) fill(ctx context.Context, p place) (commit string, err error) {
	e, err := k.cache.hold(ctx, p.remote)
	if err != nil {
		return "", err
	}
	k.held = append(k.held, e)
	ref := "HEAD"
	if p.branch != "" {
		ref = "refs/heads/" + p.branch
	}
	if p.commit, err = e.fetch(ctx, ref, p.commit); err != nil {
		return "", err
	}
	g, err := p.write(ctx, filepath.Join(k.dir, p.path), filepath.Join(e.gitDir(), "objects"))
	if err != nil {
		if ctx.Err() == nil {
			_ = os.Remove(filepath.Join(e.dir, sizeFile)) // its objects may be damaged: have it evicted
		}
		return "", err
	}
	if err := k.findPointers(ctx, g, p); err != nil {
		return "", err
	}
	return p.commit, k.fillSubmodules(ctx, g, p)
}

// write makes a repository in dir that borrows its objects.
func (p place) write(ctx context.Context, dir, objects string) (git.Git, error) {
	g, err := git.Init(filepath.Join(dir, ".git"), objects)
	if err != nil {
		return g, err
	}
	g = g.WithWorkTree(dir)
	head := []string{"update-ref", "--no-deref", "HEAD", p.commit}
	commands := [][]string{{"remote", "add", "origin", p.remote.URL}, {"read-tree", "--reset", "-u", p.commit}}
	if p.branch != "" {
		head = []string{"symbolic-ref", "HEAD", "refs/heads/" + p.branch}
		commands = append(commands,
			[]string{"update-ref", "refs/heads/" + p.branch, p.commit},
			[]string{"update-ref", "refs/remotes/origin/" + p.branch, p.commit},
			[]string{"symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/" + p.branch})
	}
	for _, args := range append(commands, head) {
		if _, err := g.Run(ctx, args...); err != nil {
			return g, err
		}
	}
	return g, nil
}

func (k *checkout) findPointers(ctx context.Context, g git.Git, p place) error {
	found, err := g.List(ctx, nil, "grep", "--cached", "-lzI", "^version https://git-lfs", "--", ":(attr:filter=lfs)")
	if err != nil && !git.IsNo(err) {
		return fmt.Errorf("looking for Git LFS files: %w", err)
	}
	for _, name := range found {
		k.pointers = append(k.pointers, filepath.Join(p.path, name))
	}
	return nil
}

func (k *checkout) notePointers() {
	const named = 10
	if len(k.pointers) == 0 {
		return
	}
	var names []string
	for _, name := range k.pointers[:min(len(k.pointers), named)] {
		names = append(names, markdown.Code(name))
	}
	if more := len(k.pointers) - named; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	k.Notes = append(k.Notes, "Git LFS files were left as pointers: "+strings.Join(names, ", ")+".")
}

// Package checkout is the folder that a run works on: what it holds, and what
// of it goes into the sandbox. It changes no byte of that folder or its .git; all
// git work happens in a private git directory that borrows its objects.
package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/glovebox/glovebox/internal/git"
)

// Checkout is a repository's work tree, or a plain folder.
type Checkout struct {
	Root   string  // absolute
	Dir    string  // where under Root the run was started; "." at the top
	Head   string  // the commit that the run starts from; empty if there is none
	Branch string  // empty when HEAD is detached
	Git    git.Git // the private git directory

	scratch string
	repo    *repository      // nil for a plain folder
	tracked map[string]bool  // in the repository or a submodule
	nested  []*repository    // submodules that are checked out, at any depth
	given   map[string]stamp // the files that the first sandbox got; nil until then
	spares  map[string]stamp // those that SpareDir has a copy of

	pinned bool // Head, and not the folder, is what the run began with

	moved      map[string]bool // paths that MoveTo replaced
	overlayDir string          // what it replaced them with
}

// Open reads the repository around dir or, if there is none, takes dir as a
// plain folder. It keeps its own files in scratch.
func Open(ctx context.Context, dir, scratch string) (*Checkout, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, fmt.Errorf("opening the folder to work on: %w", err)
	}
	c := &Checkout{Root: dir, Dir: ".", scratch: scratch, tracked: map[string]bool{}}
	if c.repo, err = findRepository(ctx, dir); err != nil {
		return nil, err
	}
	if c.repo == nil {
		c.Git, err = git.Init(filepath.Join(scratch, "git"))
		return c, err
	}
	c.Root, c.Head, c.Branch = c.repo.root, c.repo.head, c.repo.branch
	if c.Dir, err = filepath.Rel(c.Root, dir); err != nil {
		return nil, err
	}
	if c.Git, err = c.repo.borrow(filepath.Join(scratch, "git")); err != nil {
		return nil, err
	}
	return c, c.index(ctx, c.repo)
}

// index records the files that repo tracks, and goes on into its submodules.
func (c *Checkout) index(ctx context.Context, repo *repository) error {
	for _, entry := range repo.entries {
		path := repo.prefix + entry.Path
		c.tracked[path] = true
		if entry.Mode != git.ModeSubmodule {
			continue
		}
		if _, err := c.lstat(path + "/.git"); err != nil {
			continue // not checked out
		}
		sub, err := findRepository(ctx, filepath.Join(c.Root, path))
		if err != nil {
			return fmt.Errorf("reading the submodule %s: %w", path, err)
		}
		if sub == nil || sub.root != filepath.Join(c.Root, path) {
			continue
		}
		sub.prefix = path + "/"
		c.nested = append(c.nested, sub)
		if err := c.index(ctx, sub); err != nil {
			return err
		}
	}
	return nil
}

// Scratch is the folder that Open was given for its own files.
func (c *Checkout) Scratch() string { return c.scratch }

// Tracks reports whether git tracks path, so that no ignore rule applies to it.
func (c *Checkout) Tracks(path string) bool { return c.tracked[path] }

// Submodules lists the repository's own submodules, checked out or not.
func (c *Checkout) Submodules() []string {
	if c.repo == nil {
		return nil
	}
	var paths []string
	for _, entry := range c.repo.entries {
		if entry.Mode == git.ModeSubmodule {
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

// HeadTree names the tree of Head, or the empty tree.
func (c *Checkout) HeadTree() string {
	if c.Head == "" {
		return git.EmptyTree
	}
	return c.Head + "^{tree}"
}

// Origin is the URL of the remote "origin", or empty.
func (c *Checkout) Origin(ctx context.Context) string {
	url, _ := git.Find(c.Root).Run(ctx, "config", "--get", "remote.origin.url") // it fails if there is none
	return url
}

// Pushed lists commits that origin is known to have, with all their history.
func (c *Checkout) Pushed() []string {
	commits := strings.Fields(c.repo.shallow)
	for _, ref := range c.repo.refs {
		if strings.HasPrefix(ref.name, "refs/remotes/origin/") {
			commits = append(commits, ref.id)
		}
	}
	return commits
}

// lstat looks at a path under Root without passing through a symbolic link.
func (c *Checkout) lstat(path string) (fs.FileInfo, error) {
	for parent := filepath.Dir(path); parent != "."; parent = filepath.Dir(parent) {
		if info, err := os.Lstat(filepath.Join(c.Root, parent)); err != nil || !info.IsDir() {
			return nil, errors.Join(fs.ErrNotExist, err)
		}
	}
	return os.Lstat(filepath.Join(c.Root, path))
}

package checkout

import (
	"archive/tar"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/git"
)

// Differences lists the files and links in which two trees differ.
func (c *Checkout) Differences(ctx context.Context, from, to string) ([]string, error) {
	return c.Git.List(ctx, nil, "diff-tree", "-r", "-z", "--name-only", "--ignore-submodules", from, to)
}

// Strays lists the files on disk that a fresh checkout of Head would not have,
// or would have with other content. Ignored files are not among them.
func (c *Checkout) Strays(ctx context.Context) ([]string, error) {
	g := c.Git.WithIndex("strays.index").WithWorkTree(c.Root)
	if _, err := g.Run(ctx, "read-tree", c.HeadTree()); err != nil {
		return nil, err
	}
	// Without its filter, git would take every LFS file for modified.
	paths, err := g.List(ctx, nil, "ls-files", "-z", "--modified", "--others", "--exclude-standard", "--", ".", ":(exclude,attr:filter=lfs)")
	expected := map[string]bool{}
	for _, entry := range c.repo.entries {
		expected[entry.Path] = entry.Sparse || entry.Mode == git.ModeSubmodule
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return expected[path] || c.moved[path] })
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(path, "/") // a stray clone
	}
	return paths, err
}

// ArchiveTree writes those of paths that a tree has, as git would check them out.
func (c *Checkout) ArchiveTree(ctx context.Context, tw *tar.Writer, tree string, paths []string) error {
	dir, _, err := c.extract(ctx, tree, paths)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	a := newArchiver(tw)
	return filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || file == dir {
			return err
		}
		return a.add(file[len(dir)+1:], file, entry, nil)
	})
}

// extract checks out those of paths that a tree has, into a new folder.
func (c *Checkout) extract(ctx context.Context, tree string, paths []string) (dir string, present []string, err error) {
	if dir, err = os.MkdirTemp(c.scratch, "tree-*"); err != nil {
		return "", nil, err
	}
	g := c.Git.WithIndex("tree.index").WithWorkTree(dir)
	if _, err := g.Run(ctx, "read-tree", tree); err != nil {
		return "", nil, err
	}
	if present, err = g.List(ctx, nil, "ls-files", "-z"); err != nil {
		return "", nil, err
	}
	wanted := map[string]bool{}
	for _, path := range paths {
		wanted[path] = true
	}
	present = slices.DeleteFunc(present, func(path string) bool { return !wanted[path] })
	_, err = g.List(ctx, present, "checkout-index", "-z", "--stdin")
	return dir, present, err
}

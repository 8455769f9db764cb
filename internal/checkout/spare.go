package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/glovebox/glovebox/internal/git"
)

// Spares are for work in progress, not for data sets and build products.
const (
	maxSpares    = 1000
	maxSpareSize = 1 << 20
)

// SpareDir holds the files whose state is Spared.
func (c *Checkout) SpareDir() string { return filepath.Join(c.scratch, "spares") }

// makeSpares copies the files that have uncommitted work. If the user edits one
// again during the run, nothing else could say which version the agent had. A
// file that cannot be copied goes without, and Head stands in for it.
func (c *Checkout) makeSpares(ctx context.Context) map[string]stamp {
	spares := map[string]stamp{}
	paths := c.unlikeHead(ctx)
	for _, path := range paths[:min(len(paths), maxSpares)] {
		info, err := c.lstat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxSpareSize {
			continue
		}
		file := filepath.Join(c.Root, path)
		if before := stampOf(file); copyFile(file, filepath.Join(c.SpareDir(), path), info.Mode()) == nil {
			spares[path] = before
		}
	}
	return spares
}

// unlikeHead lists the files that may differ from Head, tracked ones first. It
// goes by the times in the user's index, which is quicker than reading them all.
func (c *Checkout) unlikeHead(ctx context.Context) []string {
	g := c.Git.WithWorkTree(c.Root)
	if c.repo != nil {
		g = git.Find(c.Root)
	}
	edited, _ := g.List(ctx, nil, "diff-index", "-z", "--name-only", "--ignore-submodules", c.HeadTree())
	untracked, _ := g.List(ctx, nil, "ls-files", "-z", "--others", "--exclude-standard")
	return slices.Concat(edited, untracked)
}

func copyFile(from, to string, mode fs.FileMode) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.WriteFile(to, content, mode|0o600))
}

package changes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/git"
)

// FromPatch returns what a patch file would change in the checkout as it is on disk.
func FromPatch(ctx context.Context, c *checkout.Checkout, name string) (*Set, error) {
	patch, err := openPatchFile(ctx, c, name)
	if err != nil {
		return nil, err
	}
	defer patch.Close()
	if forbidden := patch.forbiddenPath(); forbidden != nil {
		return &Set{LeftOut: []LeftOut{*forbidden}, checkout: c}, nil
	}
	set, err := previewOnFolder(ctx, c, patch.paths, func(g git.Git) error { return apply(ctx, g, patch.reader(), io.Discard, "--cached") })
	if err != nil || set.checkout.LFS == nil {
		return set, err
	}
	return set.withPointers(ctx)
}

// patchFile is an open patch that git can read, and the paths that it names.
type patchFile struct {
	*os.File
	paths []string
}

func openPatchFile(ctx context.Context, c *checkout.Checkout, name string) (*patchFile, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	patch := &patchFile{File: file}
	if err := patch.readPaths(ctx, c.Git); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return patch, nil
}

// reader reads the patch from its start.
func (p *patchFile) reader() io.Reader { return io.NewSectionReader(p, 0, math.MaxInt64) }

func (p *patchFile) readPaths(ctx context.Context, g git.Git) error {
	var counts strings.Builder
	err := apply(ctx, g, p.reader(), &counts, "--numstat", "-z")
	if errors.Is(err, ErrConflict) {
		return fmt.Errorf("%s is not a patch that git can read%s", p.Name(), strings.TrimPrefix(err.Error(), ErrConflict.Error()))
	}
	if err != nil {
		return err
	}
	// Only the reverse direction names a renamed file's old path.
	if err := apply(ctx, g, p.reader(), &counts, "--numstat", "-z", "--reverse"); err != nil {
		return err
	}
	for record := range strings.SplitSeq(strings.TrimSuffix(counts.String(), "\x00"), "\x00") {
		// Each record has the lines added, the lines removed and the path, with tabs between them.
		p.paths = append(p.paths, strings.SplitN(record, "\t", 3)[2])
	}
	return nil
}

// forbiddenPath returns the first path that leaves the folder or touches .git, or nil if there is none.
func (p *patchFile) forbiddenPath() *LeftOut {
	for _, path := range p.paths {
		if err := git.CheckPath(path); err != nil {
			return &LeftOut{Path: path, Reason: err.Error()}
		}
	}
	return nil
}

package changes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
)

// ErrConflict says that a change does not fit the files that it was put on.
var ErrConflict = errors.New("the patch does not apply")

// Apply makes the change in the checkout's folder, whole or not at all.
func (s *Set) Apply(ctx context.Context) error {
	// `git apply` on the folder itself could stop half-way, so the merging is done aside.
	fitted, err := fit(ctx, s.checkout, s.Paths(), func(g git.Git) error { return s.applyWith(ctx, g, "--cached") })
	if err != nil {
		return err
	}
	// Once begun it must finish: half a patch is worse than none.
	return fitted.writeToFolder(context.WithoutCancel(ctx))
}

// fit returns what patch, which changes paths in an index, makes of the folder as it is now.
func fit(ctx context.Context, c *checkout.Checkout, paths []string, patch func(git.Git) error) (*Set, error) {
	set, err := fitAsStored(ctx, c, paths, patch)
	if !errors.Is(err, ErrConflict) {
		return set, err
	}
	// A patch can also be of the files' own bytes, and not of what git would store, as one from diff(1) is.
	if verbatim, otherErr := fitAsStored(ctx, c.Verbatim(), paths, patch); otherErr == nil {
		return verbatim, nil
	}
	return nil, err
}

func fitAsStored(ctx context.Context, c *checkout.Checkout, paths []string, patch func(git.Git) error) (*Set, error) {
	base, err := folderTree(ctx, c, paths)
	if err != nil {
		return nil, err
	}
	return patchTree(ctx, c, base, patch)
}

// patchTree returns what patch, which changes an index, makes of a tree.
func patchTree(ctx context.Context, c *checkout.Checkout, base string, patch func(git.Git) error) (*Set, error) {
	g, err := c.Git.NewIndex(ctx, base)
	if err != nil {
		return nil, err
	}
	defer g.RemoveIndex()
	if err := patch(g); err != nil {
		return nil, err
	}
	tree, err := g.WriteTree(ctx)
	if err != nil {
		return nil, err
	}
	return compare(ctx, c, base, tree)
}

// Replay returns the same change on top of another commit, merged as git would.
func (s *Set) Replay(ctx context.Context, commit string) (*Set, error) {
	base, err := s.checkout.Git.Run(ctx, "rev-parse", "--verify", commit+"^{tree}")
	if err != nil {
		return nil, err
	}
	return patchTree(ctx, s.checkout, base, func(g git.Git) error {
		if base == s.Tree {
			return nil
		}
		return s.applyWith(ctx, g, "--cached", "--3way")
	})
}

// Restore returns the set that a patch from WritePatch, which may be empty, makes of the
// checkout's Head. Unlike FromPatch it ignores the folder, which can hold another commit.
func Restore(ctx context.Context, c *checkout.Checkout, patch []byte) (*Set, error) {
	head, err := None(ctx, c)
	if err != nil || len(patch) == 0 {
		return head, err
	}
	set, err := patchTree(ctx, c, head.Tree, func(g git.Git) error { return apply(ctx, g, bytes.NewReader(patch), io.Discard, "--cached") })
	if err != nil {
		return nil, err
	}
	return set.withPointers(ctx)
}

// withPointers returns the set with a pointer in place of the content that a patch has given each Git LFS file.
func (s *Set) withPointers(ctx context.Context) (*Set, error) {
	c := s.checkout
	dir, err := c.Extract(ctx, s.Tree, ruleFiles(s.Paths(), ".gitattributes", map[string]bool{}))
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	filters, err := c.Git.WithWorkTree(dir).Filters(ctx, s.Paths())
	if err != nil {
		return nil, err
	}
	inLFS := slices.DeleteFunc(entries(s.Files), func(e git.Entry) bool { return filters[e.Path] != lfs.Filter })
	if len(inLFS) == 0 {
		return s, nil
	}
	tree, err := restage(ctx, c, s.Tree, inLFS, s.Tree)
	if err != nil {
		return nil, err
	}
	return compare(ctx, c, s.Base, tree)
}

func (s *Set) applyWith(ctx context.Context, g git.Git, options ...string) error {
	patch, producer := io.Pipe()
	defer patch.Close()
	go func() { producer.CloseWithError(s.writeDiff(ctx, producer, s.Base, s.Tree)) }()
	return apply(ctx, g, patch, io.Discard, options...)
}

func apply(ctx context.Context, g git.Git, patch io.Reader, out io.Writer, options ...string) error {
	err := g.Stream(ctx, patch, out, append([]string{"apply", "--whitespace=nowarn"}, options...)...)
	if e, ok := errors.AsType[*git.Error](err); ok {
		return fmt.Errorf("%w: %.1000s", ErrConflict, strings.ReplaceAll(e.Stderr, "error: ", ""))
	}
	return err
}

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
	set, err := fit(ctx, c, patch.paths, func(g git.Git) error { return apply(ctx, g, patch.reader(), io.Discard, "--cached") })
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
func (p *patchFile) reader() io.Reader { return io.NewSectionReader(p, 0, 1<<62) }

func (p *patchFile) readPaths(ctx context.Context, g git.Git) error {
	var counts strings.Builder
	if err := apply(ctx, g, p.reader(), &counts, "--numstat", "-z"); errors.Is(err, ErrConflict) {
		return fmt.Errorf("%s is not a patch that git can read%s", p.Name(), strings.TrimPrefix(err.Error(), ErrConflict.Error()))
	} else if err != nil {
		return err
	}
	// Only the reverse direction names a renamed file's old path.
	if err := apply(ctx, g, p.reader(), &counts, "--numstat", "-z", "--reverse"); err != nil {
		return err
	}
	for record := range strings.SplitSeq(strings.TrimSuffix(counts.String(), "\x00"), "\x00") {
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

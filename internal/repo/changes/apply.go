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
	// `git apply` on the folder itself could stop half-way, so the change is first applied to an index.
	change, err := previewOnFolder(ctx, s.checkout, s.Paths(), func(g git.Git) error { return s.applyWith(ctx, g, "--cached") })
	if err != nil {
		return err
	}
	// Once begun it must finish: half a patch is worse than none.
	return change.writeToFolder(context.WithoutCancel(ctx))
}

// indexEdit changes the index of the Git that it is given, usually by applying a patch.
type indexEdit func(git.Git) error

// previewOnFolder returns the change that edit would make to the folder as it is now, and writes nothing there.
// Paths are the files that edit touches.
func previewOnFolder(ctx context.Context, c *checkout.Checkout, paths []string, edit indexEdit) (*Set, error) {
	set, err := previewAsStored(ctx, c, paths, edit)
	if !errors.Is(err, ErrConflict) {
		return set, err
	}
	// A patch can also be of the files' own bytes, and not of what git would store, as one from diff(1) is.
	if verbatim, otherErr := previewAsStored(ctx, c.Verbatim(), paths, edit); otherErr == nil {
		return verbatim, nil
	}
	return nil, err
}

func previewAsStored(ctx context.Context, c *checkout.Checkout, paths []string, edit indexEdit) (*Set, error) {
	base, err := folderTree(ctx, c, paths)
	if err != nil {
		return nil, err
	}
	return patchTree(ctx, c, base, edit)
}

// patchTree returns the change that edit makes to the tree base.
func patchTree(ctx context.Context, c *checkout.Checkout, base string, edit indexEdit) (*Set, error) {
	g, err := c.Git.NewIndex(ctx, base)
	if err != nil {
		return nil, err
	}
	defer g.RemoveIndex()
	if err := edit(g); err != nil {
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
	set, err := patchTree(ctx, c, head.Tree, func(g git.Git) error {
		return apply(ctx, g, bytes.NewReader(patch), io.Discard, "--cached")
	})
	if err != nil {
		return nil, err
	}
	return set.withPointers(ctx)
}

// withPointers returns the set with a pointer in place of the content that a patch has given each Git LFS file.
func (s *Set) withPointers(ctx context.Context) (*Set, error) {
	c := s.checkout
	dir, err := c.Extract(ctx, s.Tree, attributeFiles(s.Paths()))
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

// applyWith runs `git apply` on the set's own patch.
func (s *Set) applyWith(ctx context.Context, g git.Git, options ...string) error {
	patch, producer := io.Pipe()
	defer patch.Close()
	go func() { producer.CloseWithError(s.writeDiff(ctx, producer, s.Base, s.Tree)) }()
	return apply(ctx, g, patch, io.Discard, options...)
}

// apply runs `git apply`. If git refuses the patch, the error wraps ErrConflict.
func apply(ctx context.Context, g git.Git, patch io.Reader, out io.Writer, options ...string) error {
	err := g.Stream(ctx, patch, out, append([]string{"apply", "--whitespace=nowarn"}, options...)...)
	if e, ok := errors.AsType[*git.Error](err); ok {
		return fmt.Errorf("%w: %.1000s", ErrConflict, strings.ReplaceAll(e.Stderr, "error: ", ""))
	}
	return err
}

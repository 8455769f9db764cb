package changes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/glovebox/glovebox/internal/checkout"
	"github.com/glovebox/glovebox/internal/git"
)

// ErrConflict says that a change does not fit the files that it was put on.
var ErrConflict = errors.New("the patch does not apply")

// Apply makes the change in the checkout's folder, whole or not at all.
// Whoever owns that folder owns what is written.
func (s *Set) Apply(ctx context.Context, c *checkout.Checkout) error {
	// `git apply` on the folder itself could stop half-way, so the merging is done aside.
	fitted, err := fit(ctx, c, s.Paths(), func(g git.Git) error { return s.applyWith(ctx, g, "--cached") })
	if err != nil {
		return err
	}
	// Once begun it must finish: half a patch is worse than none.
	return fitted.writeTo(context.WithoutCancel(ctx), c.Root)
}

// fit returns what patch, which changes paths in an index, makes of the folder as it is now.
func fit(ctx context.Context, c *checkout.Checkout, paths []string, patch func(git.Git) error) (*Set, error) {
	base, err := diskTree(ctx, c.AsItIsNow(), paths)
	if err != nil {
		return nil, err
	}
	g := c.Git.WithIndex(stagingIndex)
	if err := patch(g); err != nil {
		return nil, err
	}
	tree, err := writeTree(ctx, g)
	if err != nil {
		return nil, err
	}
	return compare(ctx, c.Git, base, tree)
}

// Replay returns the same change on top of another commit, merged as git would.
func (s *Set) Replay(ctx context.Context, commit string) (*Set, error) {
	g := s.git.WithIndex(stagingIndex)
	base, err := g.Run(ctx, "rev-parse", "--verify", commit+"^{tree}")
	if err != nil {
		return nil, err
	}
	if _, err := g.Run(ctx, "read-tree", base); err != nil {
		return nil, err
	}
	if base != s.Tree {
		if err := s.applyWith(ctx, g, "--cached", "--3way"); err != nil {
			return nil, err
		}
	}
	tree, err := writeTree(ctx, g)
	if err != nil {
		return nil, err
	}
	return compare(ctx, s.git, base, tree)
}

func (s *Set) applyWith(ctx context.Context, g git.Git, options ...string) error {
	pr, pw := io.Pipe()
	defer pr.Close()
	go func() { pw.CloseWithError(s.WritePatch(ctx, pw)) }()
	return apply(ctx, g, pr, io.Discard, options...)
}

func apply(ctx context.Context, g git.Git, patch io.Reader, out io.Writer, options ...string) error {
	err := g.Stream(ctx, patch, out, append([]string{"apply", "--whitespace=nowarn"}, options...)...)
	if e, ok := errors.AsType[*git.Error](err); ok {
		return fmt.Errorf("%w: %.1000s", ErrConflict, strings.ReplaceAll(e.Stderr, "error: ", ""))
	}
	return err
}

// FromPatch returns what a patch file would change in the checkout as it is on disk.
func FromPatch(ctx context.Context, c *checkout.Checkout, patchFile string) (*Set, error) {
	patch, err := os.Open(patchFile)
	if err != nil {
		return nil, err
	}
	defer patch.Close()
	applyFile := func(g git.Git, out io.Writer, options ...string) error {
		return apply(ctx, g, io.NewSectionReader(patch, 0, 1<<62), out, options...)
	}
	var counts strings.Builder // in reverse too, which names a renamed file's old path
	if err := applyFile(c.Git, &counts, "--numstat", "-z"); errors.Is(err, ErrConflict) {
		return nil, fmt.Errorf("%s is not a patch that git can read%s", patchFile, strings.TrimPrefix(err.Error(), ErrConflict.Error()))
	} else if err != nil {
		return nil, err
	}
	if err := applyFile(c.Git, &counts, "--numstat", "-z", "--reverse"); err != nil {
		return nil, err
	}
	var paths []string
	for record := range strings.SplitSeq(strings.TrimSuffix(counts.String(), "\x00"), "\x00") {
		path := strings.SplitN(record, "\t", 3)[2]
		if err := git.CheckPath(path); err != nil {
			return &Set{LeftOut: []LeftOut{{path, err.Error()}}}, nil
		}
		paths = append(paths, path)
	}
	return fit(ctx, c, paths, func(g git.Git) error { return applyFile(g, io.Discard, "--cached") })
}

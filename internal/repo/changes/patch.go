package changes

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/text/redact"
)

// WritePatch writes a patch that `git apply` takes, binary files and modes included. It masks no secret.
// For a Git LFS file it leads from the old pointer, which is what `git apply` sees, to the new content.
func (s *Set) WritePatch(ctx context.Context, w io.Writer) error {
	tree, err := s.treeWithContents(ctx, nil)
	if err != nil {
		return err
	}
	return s.writeDiff(ctx, w, s.Base, tree)
}

// WriteMaskedPatch writes the patch for people to read, with every secret masked. If it masks any, it may not apply.
func (s *Set) WriteMaskedPatch(ctx context.Context, w io.Writer, secrets *redact.Redactor) error {
	tree, err := s.treeWithContents(ctx, secrets)
	if err != nil {
		return err
	}
	held, err := s.withSecretsBefore(ctx, secrets)
	if err != nil {
		return err
	}
	var masked []git.Entry
	for _, f := range held {
		content, err := s.checkout.Git.ReadBlob(ctx, f.oldBlob)
		if err != nil {
			return err
		}
		entry := f.before()
		if entry.ID, err = s.checkout.Git.WriteBlob(ctx, strings.NewReader(secrets.String(content))); err != nil {
			return err
		}
		masked = append(masked, entry)
	}
	base, err := s.checkout.Git.EditTree(ctx, s.Base, masked)
	if err != nil {
		return err
	}
	return s.writeMaskedDiff(ctx, w, base, tree, secrets)
}

// WriteSafePatch writes a patch that holds no secret and still applies, so that it can be stored and uploaded.
// A secret that the change adds is masked. A file that already held one gets a binary delta, which
// copies the secret from the old file and quotes none of its lines. Readable is false if the patch has such a delta.
func (s *Set) WriteSafePatch(ctx context.Context, w io.Writer, secrets *redact.Redactor) (readable bool, err error) {
	held, err := s.withSecretsBefore(ctx, secrets)
	if err != nil {
		return false, err
	}
	tree, err := s.treeWithContents(ctx, secrets)
	if err != nil {
		return false, err
	}
	var deltas strings.Builder
	var removals []git.Entry
	for _, f := range held {
		if err := s.writeDelta(ctx, &deltas, f, secrets); err != nil {
			return false, err
		}
		for _, path := range f.Paths() {
			removals = append(removals, git.Removal(path))
		}
	}
	// With those files in neither tree, git writes the rest of the patch.
	base, err := s.checkout.Git.EditTree(ctx, s.Base, removals)
	if err != nil {
		return false, err
	}
	if tree, err = s.checkout.Git.EditTree(ctx, tree, removals); err != nil {
		return false, err
	}
	if err := maskLines(w, strings.NewReader(deltas.String()), secrets); err != nil {
		return false, err
	}
	return len(held) == 0, s.writeMaskedDiff(ctx, w, base, tree, secrets)
}

// treeWithContents returns Tree with each Git LFS file's new content in place of its pointer, and with any
// secrets masked in the files themselves. Masking the patch would not do, since a patch compresses binary files
// and can break a long secret across lines.
func (s *Set) treeWithContents(ctx context.Context, secrets *redact.Redactor) (string, error) {
	holding, err := s.withSecretsAfter(ctx, secrets)
	if err != nil {
		return "", err
	}
	needsMask := map[string]bool{}
	for _, f := range holding {
		needsMask[f.Path] = true
	}
	files := slices.DeleteFunc(slices.Clone(s.Files), func(f File) bool { return f.object == nil && !needsMask[f.Path] })
	var replaced []git.Entry
	err = s.contents(ctx, files, func(f File, content io.Reader) (err error) {
		if needsMask[f.Path] {
			data, err := io.ReadAll(content)
			if err != nil {
				return err
			}
			content = bytes.NewReader(secrets.Bytes(data))
		}
		entry := f.after()
		entry.ID, err = s.checkout.Git.WriteBlob(ctx, content)
		replaced = append(replaced, entry)
		return err
	})
	if err != nil {
		return "", err
	}
	return s.checkout.Git.EditTree(ctx, s.Tree, replaced)
}

func (s *Set) writeDiff(ctx context.Context, w io.Writer, base, tree string) error {
	renames := "--find-renames"
	if slices.ContainsFunc(s.Files, func(f File) bool { return f.Status == Renamed && f.Mode == git.ModeSymlink }) {
		renames = "--no-renames" // `git apply` overlooks that a renamed link has made room for a folder.
	}
	// With no index and no work tree, no .gitattributes can make a text file show as binary.
	return s.checkout.Git.Stream(ctx, nil, w, "diff-tree", "--patch", "--binary", renames, base, tree)
}

// writeMaskedDiff is writeDiff for trees whose files hold no secret, which leaves only their names to mask.
func (s *Set) writeMaskedDiff(ctx context.Context, w io.Writer, base, tree string, secrets *redact.Redactor) error {
	patch, producer := io.Pipe()
	defer patch.Close()
	go func() { producer.CloseWithError(s.writeDiff(ctx, producer, base, tree)) }()
	return maskLines(w, patch, secrets)
}

func maskLines(w io.Writer, r io.Reader, secrets *redact.Redactor) error {
	in := bufio.NewReader(r)
	out := bufio.NewWriter(w)
	for {
		line, err := in.ReadBytes('\n')
		_, _ = out.Write(secrets.Bytes(line)) // Flush returns the error.
		if errors.Is(err, io.EOF) {
			return out.Flush()
		}
		if err != nil {
			return err
		}
	}
}

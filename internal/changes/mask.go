package changes

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/glovebox/glovebox/internal/redact"
)

// WriteMaskedPatch is WritePatch for a patch that others may read, even though the guard refuses it.
func (s *Set) WriteMaskedPatch(ctx context.Context, w io.Writer, secrets *redact.Redactor) error {
	tree, err := s.maskedTree(ctx, secrets)
	if err != nil {
		return err
	}
	patch, producer := io.Pipe()
	defer patch.Close()
	masked := *s
	masked.Tree = tree
	go func() { producer.CloseWithError(masked.WritePatch(ctx, producer)) }()
	// What is left to mask are names and the lines that were there before.
	in, out := bufio.NewReader(patch), bufio.NewWriter(w)
	for {
		line, err := in.ReadBytes('\n')
		_, _ = out.Write(secrets.Bytes(line)) // Flush has the error
		if errors.Is(err, io.EOF) {
			return out.Flush()
		}
		if err != nil {
			return err
		}
	}
}

// WithMaskedNames returns a copy that is fit to be shown, and for nothing else.
func (s *Set) WithMaskedNames(secrets *redact.Redactor) *Set {
	if s == nil {
		return nil
	}
	masked := *s
	masked.Files = nil
	for _, f := range s.Files {
		f.Path, f.OldPath = secrets.String(f.Path), secrets.String(f.OldPath)
		masked.Files = append(masked.Files, f)
	}
	return &masked
}

// Holding lists the files whose new content has one of the secrets in it.
func (s *Set) Holding(ctx context.Context, secrets *redact.Redactor) (files []File, err error) {
	err = s.Contents(ctx, func(f File, content io.Reader) error {
		found, err := secrets.Scan(content)
		if found {
			files = append(files, f)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("searching the change for secrets: %w", err)
	}
	return files, nil
}

// maskedTree masks the files themselves. In a patch, a binary file's secret is
// compressed, and one of several lines is broken up.
func (s *Set) maskedTree(ctx context.Context, secrets *redact.Redactor) (string, error) {
	files, err := s.Holding(ctx, secrets)
	if err != nil || len(files) == 0 {
		return s.Tree, err
	}
	var entries []string
	err = (&Set{Files: files, git: s.git}).Contents(ctx, func(f File, content io.Reader) error {
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		blob, err := s.git.Feed(ctx, string(secrets.Bytes(data)), "hash-object", "-w", "--stdin")
		entries = append(entries, fmt.Sprintf("%s %s\t%s", f.Mode, strings.TrimSpace(blob), f.Path))
		return err
	})
	if err != nil {
		return "", err
	}
	return editTree(ctx, s.git, s.Tree, entries)
}

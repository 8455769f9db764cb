package changes

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/glovebox/glovebox/internal/text/redact"
)

// WithMaskedNames returns a copy with secrets masked in the files' names. Use it only to show the set.
func (s *Set) WithMaskedNames(secrets *redact.Redactor) *Set {
	if s == nil {
		return nil
	}
	masked := *s
	masked.Files = nil
	for _, f := range s.Files {
		f.Path = secrets.String(f.Path)
		f.OldPath = secrets.String(f.OldPath)
		masked.Files = append(masked.Files, f)
	}
	return &masked
}

// AddingSecrets lists the files whose new content has a secret that their old content did not.
func (s *Set) AddingSecrets(ctx context.Context, secrets *redact.Redactor) (adding []File, err error) {
	holding, err := s.withSecretsAfter(ctx, secrets)
	if err != nil {
		return nil, err
	}
	newSecrets := map[string]*redact.Redactor{}
	err = s.oldContents(ctx, holding, func(f File, content io.Reader) (err error) {
		newSecrets[f.Path], err = secrets.Except(content)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = s.contents(ctx, holding, func(f File, content io.Reader) error {
		found, err := cmp.Or(newSecrets[f.Path], secrets).Scan(content)
		if found {
			adding = append(adding, f)
		}
		return err
	})
	return adding, err
}

// withSecretsAfter lists the files whose new content has a secret in it.
func (s *Set) withSecretsAfter(ctx context.Context, secrets *redact.Redactor) ([]File, error) {
	return s.search(ctx, secrets, s.contents)
}

// withSecretsBefore lists the files whose old content has a secret in it.
func (s *Set) withSecretsBefore(ctx context.Context, secrets *redact.Redactor) ([]File, error) {
	return s.search(ctx, secrets, s.oldContents)
}

// contentsFunc calls read with one version of each of some files.
type contentsFunc func(ctx context.Context, files []File, read func(File, io.Reader) error) error

func (s *Set) search(ctx context.Context, secrets *redact.Redactor, contents contentsFunc) (files []File, err error) {
	if secrets == nil {
		return nil, nil
	}
	err = contents(ctx, s.Files, func(f File, content io.Reader) error {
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

// oldContents calls read with what each of files held before the change, if it was there.
func (s *Set) oldContents(ctx context.Context, files []File, read func(File, io.Reader) error) error {
	files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return f.Status == Added })
	ids := make([]string, len(files))
	for i, f := range files {
		ids[i] = f.oldBlob
	}
	return s.checkout.Git.ReadObjects(ctx, ids, func(i int, content *io.LimitedReader) error { return read(files[i], content) })
}

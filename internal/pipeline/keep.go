package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/report"
)

// The files in Request.ResultDir.
const (
	ResultName = "result.json"
	PatchName  = "changes.patch"
	// shownPatchName is there only if some of the patch is in a form that people cannot read.
	shownPatchName = "changes.masked.diff"
)

// savePatch puts the change on disk before anything can go wrong with it.
func (j *job) savePatch(ctx context.Context) error {
	j.report.Result.PatchFile, j.report.Patch = "", ""
	j.shownPatch = ""
	set := j.report.Changes
	if len(set.Files) == 0 {
		return nil
	}
	// Workflows upload the patch even when the guard refuses it, so it must hold no secret.
	var readable bool
	file, err := j.keep(PatchName, "patch-file", writerTo(func(w io.Writer) (err error) {
		readable, err = set.WriteSafePatch(ctx, w, j.secrets)
		return err
	}))
	shown := PatchName
	if err == nil && !readable {
		shown = shownPatchName
		_, err = j.keep(shown, "", writerTo(func(w io.Writer) error { return set.WriteMaskedPatch(ctx, w, j.secrets) }))
	}
	if err != nil {
		return fmt.Errorf("saving the patch: %w", err)
	}
	j.report.Result.PatchFile, j.shownPatch = file, filepath.Join(j.ResultDir, shown)
	if info, err := os.Stat(j.shownPatch); err == nil && info.Size() <= report.MaxShownPatch {
		patch, err := os.ReadFile(j.shownPatch)
		j.report.Patch = string(patch)
		return err
	}
	return nil
}

// writerTo returns a function that creates a file and fills it with write.
func writerTo(write func(io.Writer) error) func(path string) error {
	return func(path string) error {
		f, err := os.Create(path)
		if err != nil {
			return err
		}
		return errors.Join(write(f), f.Close())
	}
}

// keep writes a file in ResultDir, and a copy where a setting asks for one.
// It returns the path to tell the user.
func (j *job) keep(name, setting string, write func(path string) error) (string, error) {
	if err := os.MkdirAll(j.ResultDir, 0o755); err != nil {
		return "", err
	}
	kept := filepath.Join(j.ResultDir, name)
	// In a workspace, a later step's `git add -A` must not find these.
	ignore := filepath.Join(j.ResultDir, ".gitignore")
	if err := errors.Join(os.WriteFile(ignore, []byte("*\n"), 0o644), write(kept)); err != nil {
		return "", err
	}
	if err := checkout.HandOver(filepath.Dir(j.ResultDir), j.ResultDir, ignore, kept); err != nil {
		return "", err
	}
	wanted := j.given(setting)
	if wanted == "" {
		return j.PathForUser(kept), nil
	}
	if err := j.copyOut(kept, j.absolute(wanted)); err != nil {
		j.note("`%s` could not be written, so the file is at `%s`: %v", setting, j.PathForUser(kept), err)
		return j.PathForUser(kept), nil
	}
	return j.PathForUser(j.absolute(wanted)), nil
}

// copyOut writes below the nearest folder that exists, and gives what it makes
// to that folder's owner. Inside Dir, no link that a pull request planted can lead it out.
func (j *job) copyOut(from, to string) error {
	base := j.Dir
	if name, _ := filepath.Rel(base, to); !filepath.IsLocal(name) {
		for base = filepath.Dir(to); !exists(base); {
			base = filepath.Dir(base)
		}
	}
	name, _ := filepath.Rel(base, to)
	root, err := os.OpenRoot(base)
	if err != nil {
		return err
	}
	defer root.Close()
	var made []string
	for path := name; !exists(filepath.Join(base, path)); path = filepath.Dir(path) {
		made = append(made, filepath.Join(base, path))
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), root.WriteFile(name, content, 0o644)); err != nil {
		return err
	}
	return checkout.HandOver(base, made...)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

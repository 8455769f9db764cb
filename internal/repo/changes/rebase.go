package changes

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/git"
)

// rebase makes the set's edits, and nothing else, to the tree onto. Where onto has another version of a file
// than the set starts from, the two are merged line by line. The version to merge with is taken from equivalent,
// which is onto itself or onto as a fresh checkout would store it. If the edits to a file overlap, the file is
// taken whole from the set, and its path is in overlaps.
func (s *Set) rebase(ctx context.Context, onto, equivalent string) (moved *Set, overlaps map[string]bool, err error) {
	overlaps = map[string]bool{}
	if onto == s.Base {
		return s, overlaps, nil
	}
	g := s.checkout.Git
	differences, err := g.Differences(ctx, s.Base, equivalent)
	if err != nil {
		return nil, nil, err
	}
	others := map[string]git.Entry{}
	for _, entry := range differences {
		others[entry.Path] = entry
	}
	files := make([]File, len(s.Files))
	for i, f := range s.Files {
		merged := f.after()
		clean := true
		if other, differs := others[f.oldName()]; differs && f.Status != Deleted {
			if merged, clean, err = mergeFile(ctx, g, s.checkout.Scratch(), f.before(), other, f.after()); err != nil {
				return nil, nil, err
			}
		}
		if taken, differs := others[f.Path]; differs && f.Status == Renamed && taken != merged {
			clean = false // The new name is that of a file which the sandbox never saw.
		}
		files[i] = f
		if clean {
			files[i].Mode = merged.Mode
			files[i].blob = merged.ID
		} else {
			overlaps[f.Path] = true
		}
	}
	tree, err := g.EditTree(ctx, onto, entries(files))
	if err != nil {
		return nil, nil, err
	}
	moved, err = compare(ctx, s.checkout, onto, tree)
	return moved, overlaps, err
}

// mergeFile returns other with the edit that leads from before to after, and false if the two overlap.
func mergeFile(ctx context.Context, g git.Git, scratch string, before, other, after git.Entry) (merged git.Entry, clean bool, err error) {
	merged = after
	if other.Mode == after.Mode && other.ID == after.ID {
		return merged, true, nil
	}
	if !before.Mode.IsFile() || !other.Mode.IsFile() || !after.Mode.IsFile() {
		return merged, false, nil
	}
	if after.Mode == before.Mode {
		merged.Mode = other.Mode
	}
	switch before.ID {
	case other.ID:
		return merged, true, nil
	case after.ID:
		merged.ID = other.ID
		return merged, true, nil
	}
	merged.ID, err = mergeLines(ctx, g, scratch, other.ID, before.ID, after.ID)
	return merged, merged.ID != "", err
}

// mergeLines returns the blob that git's three-way merge makes, or "" if there is a conflict or the files are binary.
func mergeLines(ctx context.Context, g git.Git, scratch, ours, base, theirs string) (string, error) {
	dir, err := os.MkdirTemp(scratch, "merge-*")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	args := []string{"merge-file", "--stdout"}
	for _, id := range []string{ours, base, theirs} {
		content, err := g.ReadBlob(ctx, id)
		if err != nil {
			return "", err
		}
		args = append(args, filepath.Join(dir, id))
		if err := os.WriteFile(filepath.Join(dir, id), []byte(content), 0o600); err != nil {
			return "", err
		}
	}
	merged, err := g.Feed(ctx, "", args...)
	if _, refused := errors.AsType[*git.Error](err); refused {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return g.WriteBlob(ctx, strings.NewReader(merged))
}

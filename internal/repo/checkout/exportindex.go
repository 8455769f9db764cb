package checkout

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
	"github.com/glovebox/glovebox/internal/repo/repopath"
)

// exportIndex writes an index with which `git status` says in the sandbox what it says outside.
func (e exporter) exportIndex(ctx context.Context, r *repository, exported git.Git) error {
	empty, err := e.tempDir("empty-*") // With no files there, attributes come from the index.
	if err != nil {
		return err
	}
	g := r.git.WithWorkTree(empty).WithIndex(exported.Path("index"))
	if _, err := g.Run(ctx, "read-tree", treeOf(r.head)); err != nil {
		return err
	}
	s, err := e.status(r)
	if err != nil {
		return err
	}
	if r.head == r.checkedOut && !e.committedOnly {
		if err := e.exportStaged(ctx, r, g, exported, s); err != nil {
			return err
		}
		if err := e.exportIntentToAdd(ctx, r, g, s); err != nil {
			return err
		}
	}
	pointers, filtered, err := filteredFiles(ctx, g)
	if err != nil {
		return err
	}
	// With these, git in the sandbox can put a file's content back.
	for name, pointer := range pointers {
		if _, found := r.lfs.Find(pointer); found && !e.exclusions.excludes(r.prefix+name) {
			if err := r.lfs.CopyTo(pointer, lfs.ObjectPath(exported.Path("lfs"), pointer)); err != nil {
				return err
			}
		}
	}
	modified := repopath.SetOf(s.modified)
	return e.exportFlags(ctx, r, g, slices.DeleteFunc(filtered, func(name string) bool { return modified[name] }))
}

// exportStaged repeats in g's index what the user has staged, unless that could be a credential.
func (e exporter) exportStaged(ctx context.Context, r *repository, g, exported git.Git, s status) error {
	staged := repopath.SetOf(e.withoutExcluded(r, s.staged))
	entries := slices.DeleteFunc(slices.Clone(r.entries), func(entry git.Entry) bool { return !staged[entry.Path] })
	var present []git.Entry // A submodule's commit, or a file of a partial clone, may not be here.
	err := r.git.ReadObjects(ctx, git.IDs(entries), func(i int, content *io.LimitedReader) error {
		present = append(present, entries[i])
		holdsSecret, err := e.exclusions.secrets.Scan(content)
		if holdsSecret {
			delete(staged, entries[i].Path)
		}
		return err
	})
	if err != nil || len(staged) == 0 {
		return err
	}
	var objects strings.Builder
	for _, entry := range present {
		if staged[entry.Path] {
			objects.WriteString(entry.ID + "\n")
		}
	}
	var edits []git.Entry
	for name := range staged { // A staged deletion has no entry, so each path is removed first.
		edits = append(edits, git.Removal(name))
	}
	edits = append(edits, slices.DeleteFunc(entries, func(entry git.Entry) bool { return !staged[entry.Path] })...)
	return errors.Join(g.SetEntries(ctx, edits), pack(ctx, exported, stagedPack, objects.String()))
}

// exportIntentToAdd repeats in g's index the user's `git add --intent-to-add`.
func (e exporter) exportIntentToAdd(ctx context.Context, r *repository, g git.Git, s status) error {
	paths := e.withoutExcluded(r, s.intentToAdd)
	if len(paths) == 0 {
		return nil
	}
	_, err := g.WithWorkTree(r.root).List(ctx, paths,
		"--literal-pathspecs", "add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

// withoutExcluded returns those of r's paths that are neither excluded nor named like a credential file.
func (e exporter) withoutExcluded(r *repository, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return e.exclusions.excludes(r.prefix+name) || e.exclusions.isCredential(r.prefix+name)
	})
}

// exportFlags keeps git in the sandbox from looking at some files: those that the user's git does not look at, those
// that stay out, and the filtered ones. Without its filter, git would call such a file modified, and overwrite it.
func (e exporter) exportFlags(ctx context.Context, r *repository, g git.Git, filtered []string) error {
	skipped := repopath.SetOf(filtered)
	assumed := map[string]bool{}
	replaced := replacedBy(e.overlays).files
	for _, entry := range r.entries {
		name := r.prefix + entry.Path
		if (entry.SkipWorktree && !replaced[name]) || e.exclusions.excludes(name) {
			skipped[entry.Path] = true
		}
		if entry.AssumeUnchanged && !replaced[name] {
			assumed[entry.Path] = true
		}
	}
	if len(skipped)+len(assumed) == 0 {
		return nil
	}
	entries, err := g.Entries(ctx)
	if err != nil {
		return err
	}
	for option, flagged := range map[string]map[string]bool{"--skip-worktree": skipped, "--assume-unchanged": assumed} {
		paths := git.Paths(slices.DeleteFunc(slices.Clone(entries), func(entry git.Entry) bool { return !flagged[entry.Path] || entry.Stage > 0 }))
		if _, err := g.List(ctx, paths, "update-index", option, "-z", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

// Package changes turns what differs on the sandbox's disk into git trees and
// a patch, and applies a patch to the checkout. All that the sandbox says is
// taken as hostile: it only chooses which bytes end up under which legal names.
package changes

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
)

// Set is the difference between two trees in the checkout's private git directory.
// Both are as the user's git would store them, so a Git LFS file is a pointer there.
type Set struct {
	// Base is the tree before the change, and Tree is the one after it.
	Base, Tree string
	Files      []File
	// LeftOut are changes that could not even be put in Tree. The guard refuses a set that has any.
	LeftOut []LeftOut
	// Notes name what the agent touched that is no part of the change. Backticks in them mark code.
	Notes []string

	checkout *checkout.Checkout
	// inSandbox is what the sandbox has at each path that it changed.
	inSandbox []git.Entry
}

// Status is what happened to a file.
type Status byte

// The statuses, by git's letters.
const (
	Added    Status = 'A'
	Modified Status = 'M'
	Deleted  Status = 'D'
	Renamed  Status = 'R'
)

// File is one changed file.
type File struct {
	Path    string
	OldPath string // set if it was renamed
	Status  Status
	Mode    git.Mode
	OldMode git.Mode
	Size    int64 // of the new content
	Binary  bool
	// Insertions and Deletions count lines. They are zero for a binary file.
	Insertions, Deletions int
	// Problem, if set, says why this file's change belongs in the patch and nowhere
	// else, and what to do about that. The guard refuses a set that has one.
	Problem string

	blob, oldBlob string
	// object is the new content of a Git LFS file, whose blob is only the pointer.
	object *lfs.Pointer
}

// Paths are the file's names: two if it was renamed.
func (f File) Paths() []string {
	if f.OldPath != "" {
		return []string{f.OldPath, f.Path}
	}
	return []string{f.Path}
}

// oldName is the file's path before the change.
func (f File) oldName() string { return cmp.Or(f.OldPath, f.Path) }

// before is the file as the set's Base has it.
func (f File) before() git.Entry {
	return git.Entry{Path: f.oldName(), Mode: f.OldMode, ID: f.oldBlob}
}

// after is the file as the set's Tree has it.
func (f File) after() git.Entry { return git.Entry{Path: f.Path, Mode: f.Mode, ID: f.blob} }

// LeftOut is a path and why it is not in the set.
type LeftOut struct{ Path, Reason string }

// None is the set that leaves the checkout's Head as it is.
func None(ctx context.Context, c *checkout.Checkout) (*Set, error) {
	tree, err := c.Git.Run(ctx, "rev-parse", c.HeadTree())
	return &Set{Base: tree, Tree: tree, checkout: c}, err
}

// Empty reports whether nothing changed.
func (s *Set) Empty() bool { return s == nil || len(s.Files)+len(s.LeftOut) == 0 }

// Paths lists every name that the set touches, in order.
func (s *Set) Paths() []string {
	paths := []string{}
	if s != nil {
		for _, f := range s.Files {
			paths = append(paths, f.Paths()...)
		}
	}
	slices.Sort(paths)
	return paths
}

// entries returns the edits with which Git.EditTree makes the files' change to any tree.
func entries(files []File) []git.Entry {
	var removals, additions []git.Entry
	for _, f := range files {
		if f.Status == Deleted || f.Status == Renamed {
			removals = append(removals, git.Removal(f.oldName()))
		}
		if f.Status != Deleted {
			additions = append(additions, f.after())
		}
	}
	return append(removals, additions...)
}

// contents calls read with the new content of each of files that has one.
func (s *Set) contents(ctx context.Context, files []File, read func(File, io.Reader) error) error {
	files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return f.Status == Deleted })
	return s.checkout.Git.ReadObjects(ctx, blobsOf(files), func(i int, blob *io.LimitedReader) error {
		if files[i].object == nil {
			return read(files[i], blob)
		}
		object, err := s.checkout.LFS.Open(*files[i].object)
		if err != nil {
			return err
		}
		defer object.Close()
		return read(files[i], object)
	})
}

func blobsOf(files []File) (ids []string) {
	for _, f := range files {
		if f.Status != Deleted {
			ids = append(ids, f.blob)
		}
	}
	return ids
}

// Package changes turns what differs on the sandbox's disk into git trees and
// a patch, and applies a patch to the checkout. All that the sandbox says is
// taken as hostile: it only chooses which bytes end up under which legal names.
package changes

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/glovebox/glovebox/internal/git"
)

// Set is the difference between two trees in the checkout's private git directory.
type Set struct {
	Base, Tree string
	Files      []File
	// LeftOut are changes that could not even be put in Tree. The guard refuses a set that has any.
	LeftOut []LeftOut
	// Mixed are files whose change includes what the checkout had uncommitted in them.
	Mixed []string

	git git.Git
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
	// Lines added and removed, unless it is binary.
	Insertions, Deletions int
	// Uncommittable says why the change can be applied to a folder but not committed, if so.
	Uncommittable string

	blob string
}

// Paths are the file's names: two if it was renamed.
func (f File) Paths() []string {
	if f.OldPath != "" {
		return []string{f.OldPath, f.Path}
	}
	return []string{f.Path}
}

// LeftOut is a path and why it is not in the set.
type LeftOut struct{ Path, Reason string }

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

// WritePatch writes a patch that `git apply` takes, binary files and modes included.
func (s *Set) WritePatch(ctx context.Context, w io.Writer) error {
	renames := "--find-renames"
	if slices.ContainsFunc(s.Files, func(f File) bool { return f.Status == Renamed && f.Mode == git.ModeSymlink }) {
		renames = "--no-renames" // `git apply` overlooks that a renamed link has made room for a folder
	}
	// With no index and no work tree, no .gitattributes can make a text file show as binary.
	return s.git.Stream(ctx, nil, w, "diff-tree", "--patch", "--binary", renames, s.Base, s.Tree)
}

// Contents calls read with the new content of each file that has one.
func (s *Set) Contents(ctx context.Context, read func(File, io.Reader) error) error {
	files := slices.DeleteFunc(slices.Clone(s.Files), func(f File) bool { return f.Status == Deleted })
	pr, pw := io.Pipe()
	defer pr.Close()
	go func() {
		pw.CloseWithError(s.git.Stream(ctx, strings.NewReader(blobList(files)), pw, "cat-file", "--batch=", "--buffer"))
	}()
	r := bufio.NewReader(pr)
	for _, f := range files { // each is an empty header line, the content, and a line end
		if _, err := r.Discard(1); err != nil {
			return err
		}
		content := &io.LimitedReader{R: r, N: f.Size}
		if err := read(f, content); err != nil {
			return err
		}
		if _, err := r.Discard(int(content.N) + 1); err != nil {
			return err
		}
	}
	return nil
}

func blobList(files []File) string {
	var list strings.Builder
	for _, f := range files {
		if f.Status != Deleted {
			list.WriteString(f.blob + "\n")
		}
	}
	return list.String()
}

// compare makes the set that leads from base to tree.
func compare(ctx context.Context, g git.Git, base, tree string) (*Set, error) {
	records, err := g.List(ctx, nil, "diff-tree", "-r", "-z", "--raw", "--numstat", "--find-renames", base, tree)
	if err != nil {
		return nil, err
	}
	s := &Set{Base: base, Tree: tree, git: g}
	next := func() (record string) { record, records = records[0], records[1:]; return record }
	for len(records) > 0 && records[0][0] == ':' {
		raw := strings.Fields(next()[1:]) // both modes, both IDs, the status
		f := File{OldMode: git.Mode(raw[0]), Mode: git.Mode(raw[1]), blob: raw[3], Status: Status(raw[4][0]), Path: next()}
		switch f.Status {
		case Renamed:
			f.OldPath, f.Path = f.Path, next()
		case 'T': // a file became a link, or the reverse
			f.Status = Modified
		}
		s.Files = append(s.Files, f)
	}
	for i := range s.Files { // the same files again, with their line counts
		f, counts := &s.Files[i], strings.SplitN(next(), "\t", 3)
		f.Binary = counts[0] == "-"
		f.Insertions, _ = strconv.Atoi(counts[0])
		f.Deletions, _ = strconv.Atoi(counts[1])
		if f.Status == Renamed {
			records = records[2:]
		}
	}
	return s, s.measure(ctx)
}

func (s *Set) measure(ctx context.Context) error {
	out, err := s.git.Feed(ctx, blobList(s.Files), "cat-file", "--batch-check=%(objectsize)", "--buffer")
	if err != nil {
		return err
	}
	sizes := strings.Split(out, "\n")
	for i := range s.Files {
		if f := &s.Files[i]; f.Status != Deleted {
			if f.Size, err = strconv.ParseInt(sizes[0], 10, 64); err != nil {
				return fmt.Errorf("git has no content for %s: %s", f.Path, sizes[0])
			}
			sizes = sizes[1:]
		}
	}
	return nil
}

package changes

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/git"
)

// compare returns the change from the tree base to another tree.
func compare(ctx context.Context, c *checkout.Checkout, base, tree string) (*Set, error) {
	records, err := c.Git.List(ctx, nil, "diff-tree", "-r", "-z", "--raw", "--numstat", "--find-renames", base, tree)
	if err != nil {
		return nil, err
	}
	s := &Set{Base: base, Tree: tree, Files: parseDiff(records), checkout: c}
	return s, s.readSizes(ctx)
}

// parseDiff reads the records of `git diff-tree -z --raw --numstat`.
func parseDiff(records []string) []File {
	next := func() string {
		record := records[0]
		records = records[1:]
		return record
	}
	var files []File
	for len(records) > 0 && records[0][0] == ':' {
		raw := strings.Fields(next()[1:]) // These are both modes, both IDs and the status.
		f := File{OldMode: git.Mode(raw[0]), Mode: git.Mode(raw[1]), oldBlob: raw[2], blob: raw[3], Status: Status(raw[4][0]), Path: next()}
		switch f.Status {
		case Renamed:
			f.OldPath = f.Path
			f.Path = next()
		case 'T': // A file became a link, or the reverse.
			f.Status = Modified
		}
		files = append(files, f)
	}
	for i := range files { // The same files come again, with their line counts.
		f := &files[i]
		counts := strings.SplitN(next(), "\t", 3)
		f.Binary = counts[0] == "-"
		f.Insertions, _ = strconv.Atoi(counts[0]) // A binary file's dash counts as zero.
		f.Deletions, _ = strconv.Atoi(counts[1])
		if f.Status == Renamed { // Its two names are records of their own.
			records = records[2:]
		}
	}
	return files
}

// readSizes fills in the size of each file's new content. For a Git LFS file, that is the size of its object.
func (s *Set) readSizes(ctx context.Context) error {
	blobs := blobsOf(s.Files)
	if len(blobs) == 0 {
		return nil
	}
	out, err := s.checkout.Git.Feed(ctx, strings.Join(blobs, "\n"), "cat-file", "--batch-check=%(objectsize)", "--buffer")
	if err != nil {
		return err
	}
	sizes := strings.Split(out, "\n")
	for i := range s.Files {
		f := &s.Files[i]
		if f.Status == Deleted {
			continue
		}
		if f.Size, err = strconv.ParseInt(sizes[0], 10, 64); err != nil {
			return fmt.Errorf("git has no content for %s: %s", f.Path, sizes[0])
		}
		sizes = sizes[1:]
		if s.checkout.LFS == nil || f.blob == f.oldBlob {
			continue
		}
		if object, isLFS := s.checkout.LFS.Added(f.blob); isLFS {
			f.object = &object
			f.Size = object.Size
			f.Binary = true
			f.Insertions = 0
			f.Deletions = 0
		}
	}
	return nil
}

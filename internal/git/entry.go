package git

import (
	"context"
	"strings"
)

// Mode is the kind of a tree entry, as git prints it.
type Mode string

// The modes of git.
const (
	ModeAbsent     Mode = "000000"
	ModeFile       Mode = "100644"
	ModeExecutable Mode = "100755"
	ModeSymlink    Mode = "120000"
	ModeSubmodule  Mode = "160000"
)

// Entry is a path in an index.
type Entry struct {
	Path   string
	Mode   Mode
	Sparse bool // a sparse checkout leaves it out of the work tree
}

// Entries lists the index.
func (g Git) Entries(ctx context.Context) ([]Entry, error) {
	records, err := g.List(ctx, nil, "ls-files", "-z", "--stage", "-t")
	entries := make([]Entry, len(records))
	for i, record := range records { // TAG MODE ID STAGE, a tab, PATH
		head, path, _ := strings.Cut(record, "\t")
		entries[i] = Entry{Path: path, Mode: Mode(head[2:8]), Sparse: head[0] == 'S'}
	}
	return entries, err
}

package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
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

// IsFile reports whether the mode is a regular file's.
func (m Mode) IsFile() bool { return m == ModeFile || m == ModeExecutable }

// NoObject is the ID that git prints for the side of a change on which a path is absent.
const NoObject = "0000000000000000000000000000000000000000"

// Entry is a path in an index.
type Entry struct {
	Path string
	Mode Mode
	ID   string
	// Stage is above zero for one side of an unresolved conflict.
	Stage int
	// SkipWorktree and AssumeUnchanged are the two flags that keep git from looking at the file.
	// A sparse checkout sets the first on each file that it leaves out.
	SkipWorktree    bool
	AssumeUnchanged bool
}

// Removal is the entry by which SetEntries removes a path.
func Removal(path string) Entry { return Entry{Path: path, Mode: ModeAbsent, ID: NoObject} }

// Entries lists the index.
func (g Git) Entries(ctx context.Context) ([]Entry, error) {
	records, err := g.List(ctx, nil, "ls-files", "-z", "--stage", "-v")
	entries := make([]Entry, len(records))
	for i, record := range records { // Each is "TAG MODE ID STAGE", a tab and the path.
		head, path, _ := strings.Cut(record, "\t")
		tag := rune(head[0])
		entries[i] = Entry{
			Path:            path,
			Mode:            Mode(head[2:8]),
			ID:              head[9:49],
			Stage:           int(head[50] - '0'),
			SkipWorktree:    unicode.ToUpper(tag) == 'S',
			AssumeUnchanged: unicode.IsLower(tag),
		}
	}
	return entries, err
}

// SetEntries puts entries in the index, in order, in place of whatever is in their way. It sets no flag.
func (g Git) SetEntries(ctx context.Context, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	records := make([]string, len(entries))
	for i, e := range entries {
		records[i] = fmt.Sprintf("%s %s %d\t%s", e.Mode, e.ID, e.Stage, e.Path)
	}
	_, err := g.List(ctx, records, "update-index", "--add", "--replace", "-z", "--index-info")
	return err
}

// WriteTree stores the index as a tree, and returns its ID.
func (g Git) WriteTree(ctx context.Context) (string, error) {
	return g.Run(ctx, "write-tree", "--missing-ok") // A partial clone lacks the files that it never checked out.
}

// EditTree returns the tree that results from setting entries in another.
func (g Git) EditTree(ctx context.Context, tree string, entries []Entry) (string, error) {
	if len(entries) == 0 {
		return tree, nil
	}
	g, err := g.NewIndex(ctx, tree)
	if err != nil {
		return "", err
	}
	defer g.RemoveIndex()
	if err := g.SetEntries(ctx, entries); err != nil {
		return "", err
	}
	return g.WriteTree(ctx)
}

// Differences returns what the second tree has at each path where the two differ. That is a Removal if it has nothing.
func (g Git) Differences(ctx context.Context, from, to string) ([]Entry, error) {
	records, err := g.List(ctx, nil, "diff-tree", "-r", "-z", "--raw", from, to)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for record := range slices.Chunk(records, 2) {
		fields := strings.Fields(record[0]) // These are both modes, both IDs and the status.
		entries = append(entries, Entry{Path: record[1], Mode: Mode(fields[1]), ID: fields[3]})
	}
	return entries, nil
}

// Paths lists the entries' paths.
func Paths(entries []Entry) []string {
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = entry.Path
	}
	return paths
}

// IDs lists the entries' object IDs.
func IDs(entries []Entry) []string {
	ids := make([]string, len(entries))
	for i, entry := range entries {
		ids[i] = entry.ID
	}
	return ids
}

// Filters returns the name of the filter for each of paths that .gitattributes gives one.
func (g Git) Filters(ctx context.Context, paths []string) (map[string]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	answers, err := g.List(ctx, paths, "check-attr", "-z", "--stdin", "filter")
	if err != nil {
		return nil, err
	}
	filters := map[string]string{}
	for answer := range slices.Chunk(answers, 3) { // Each is the path, the attribute and its value.
		if value := answer[2]; !slices.Contains([]string{"unspecified", "unset", "set", ""}, value) {
			filters[answer[0]] = value
		}
	}
	return filters, nil
}

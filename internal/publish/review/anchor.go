package review

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// diffFiles holds a diff's files by name, a renamed one by its old name too.
type diffFiles map[string]*diffFile

type diffFile struct {
	name  string
	hunks map[string][]hunk // by side
}

// hunk is one side of a hunk, with the indentation of its lines removed.
type hunk struct {
	first int
	lines []string
}

func (h hunk) last() int { return h.first + len(h.lines) - 1 }

func readDiff(diff io.Reader) (diffFiles, error) {
	parsed, _, err := gitdiff.Parse(diff)
	if err != nil {
		return nil, fmt.Errorf("reading the pull request's diff: %w", err)
	}
	files := diffFiles{}
	for _, p := range parsed {
		name := cmp.Or(p.NewName, p.OldName)
		if files[name] == nil { // a file that changes its type appears twice
			files[name] = &diffFile{name, map[string][]hunk{}}
		}
		for _, fragment := range p.TextFragments {
			files[name].add(Left, fragment.OldPosition, fragment.Lines, gitdiff.Line.Old)
			files[name].add(Right, fragment.NewPosition, fragment.Lines, gitdiff.Line.New)
		}
	}
	for _, p := range parsed {
		if p.IsRename && files[p.OldName] == nil {
			files[p.OldName] = files[p.NewName]
		}
	}
	return files, nil
}

func (f *diffFile) add(side string, first int64, lines []gitdiff.Line, onSide func(gitdiff.Line) bool) {
	h := hunk{first: int(first)}
	for _, line := range lines {
		if onSide(line) {
			h.lines = append(h.lines, strings.TrimSpace(line.Line))
		}
	}
	if len(h.lines) > 0 {
		f.hunks[side] = append(f.hunks[side], h)
	}
}

// find returns the file that a finding names. It tolerates the prefixes that the agent saw in the sandbox and in
// the diff. For a file that the diff lacks, it returns a diffFile with no hunks.
func (files diffFiles) find(written string) *diffFile {
	name := strings.TrimPrefix(path.Clean(strings.TrimSpace(written)), contract.WorkDir+"/")
	for _, candidate := range []string{written, name, strings.TrimPrefix(name, "a/"), strings.TrimPrefix(name, "b/")} {
		if file := files[candidate]; file != nil {
			return file
		}
	}
	if name == "." {
		name = ""
	}
	return &diffFile{name: name}
}

// anchor is where a finding belongs.
type anchor struct {
	Comment          // with no body
	inDiff  bool     // GitHub takes a comment here
	exact   bool     // these are all the lines that the finding named
	code    []string // the lines, if inDiff
	unique  bool     // the diff shows them nowhere else in the file
}

// locate finds where a finding belongs in the diff. A range of lines that is not all in one hunk is narrowed to
// the part within the last hunk that it touches.
func (files diffFiles) locate(f report.Finding) anchor {
	file := files.find(f.Path)
	side := Right
	deleted := len(file.hunks[Right]) == 0 && len(file.hunks[Left]) > 0
	if strings.EqualFold(strings.TrimSpace(f.Side), Left) || f.Side == "" && deleted {
		side = Left
	}
	first, last := lineRange(f)
	for _, h := range slices.Backward(file.hunks[side]) {
		if from, to := max(first, h.first), min(last, h.last()); from <= to {
			code := h.lines[from-h.first : to-h.first+1]
			return anchor{
				Comment: commentAt(file.name, side, from, to), inDiff: true, exact: from == first && to == last,
				code: code, unique: occurrences(file.hunks[side], code) == 1,
			}
		}
	}
	return anchor{Comment: commentAt(file.name, side, first, last)}
}

// lineRange returns the first and last line that a finding names. Both are zero if it names no line.
func lineRange(f report.Finding) (first, last int) {
	start, end := max(f.StartLine, 0), max(f.Line, 0)
	start, end = cmp.Or(start, end), cmp.Or(end, start)
	return min(start, end), max(start, end)
}

func commentAt(name, side string, first, last int) Comment {
	if first == last {
		first = 0
	}
	return Comment{Path: name, Side: side, StartLine: first, Line: last}
}

// occurrences counts the places where the hunks show these lines of code. It stops counting at two.
func occurrences(hunks []hunk, code []string) int {
	count := 0
	for _, h := range hunks {
		for i := 0; i+len(code) <= len(h.lines) && count < 2; i++ {
			if slices.Equal(h.lines[i:i+len(code)], code) {
				count++
			}
		}
	}
	return count
}

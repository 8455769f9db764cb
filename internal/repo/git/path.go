package git

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// MaxPathBytes is the length of the longest path that CheckPath accepts.
const MaxPathBytes = 4000

// CheckPath says why no checkout, on any system, should be given a file at
// path: it leaves the tree, or some file system would take part of it for .git.
func CheckPath(path string) error {
	if len(path) > MaxPathBytes {
		return fmt.Errorf("its name is longer than %d bytes", MaxPathBytes)
	}
	for part := range strings.SplitSeq(path, "/") {
		if part == "" || part == "." || part == ".." || strings.ContainsRune(part, 0) {
			return errors.New("it is not a path inside the repository")
		}
		for name := range strings.SplitSeq(part, `\`) { // a separator on Windows
			if name = fold(name); name == ".git" || name == "git~1" {
				return errors.New("it is inside .git, as some file systems spell it")
			}
		}
	}
	return nil
}

// CheckLink says why git would refuse a symbolic link at a path that CheckPath accepts.
func CheckLink(path string) error {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == '\\' }) {
		if name = fold(name); name == ".gitmodules" || strings.HasPrefix(name, "gitmod~") || strings.HasPrefix(name, "gi7eba~") {
			return errors.New("git does not allow .gitmodules to be a symbolic link")
		}
	}
	return nil
}

// ignoredByHFS has the characters that HFS+ leaves out when it compares names.
var ignoredByHFS = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x200c, Hi: 0x200f, Stride: 1},
	{Lo: 0x202a, Hi: 0x202e, Stride: 1},
	{Lo: 0x206a, Hi: 0x206f, Stride: 1},
	{Lo: 0xfeff, Hi: 0xfeff, Stride: 1},
}}

// fold reduces a name to what NTFS or HFS+ would compare.
func fold(name string) string {
	name, _, _ = strings.Cut(name, ":") // an NTFS data stream
	name = strings.Map(func(r rune) rune {
		if unicode.Is(ignoredByHFS, r) {
			return -1
		}
		return r
	}, name)
	return strings.ToLower(strings.TrimRight(name, ". "))
}

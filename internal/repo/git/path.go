package git

import (
	"errors"
	"fmt"
	"strings"
)

const maxPathBytes = 4000

// CheckPath says why no checkout, on any system, should be given a file at
// path: it leaves the tree, or some file system would take part of it for .git.
func CheckPath(path string) error {
	if len(path) > maxPathBytes {
		return fmt.Errorf("its name is longer than %d bytes", maxPathBytes)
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

// CheckLink is CheckPath's addition for a symbolic link.
func CheckLink(path string) error {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == '\\' }) {
		if name = fold(name); name == ".gitmodules" || strings.HasPrefix(name, "gitmod~") || strings.HasPrefix(name, "gi7eba~") {
			return errors.New("git does not allow .gitmodules to be a symbolic link")
		}
	}
	return nil
}

// fold reduces a name to what NTFS or HFS+ would compare.
func fold(name string) string {
	name, _, _ = strings.Cut(name, ":") // an NTFS data stream
	name = strings.Map(func(r rune) rune {
		if r >= 0x200c && r <= 0x200f || r >= 0x202a && r <= 0x202e || r >= 0x206a && r <= 0x206f || r == 0xfeff {
			return -1 // HFS+ skips these
		}
		return r
	}, name)
	return strings.ToLower(strings.TrimRight(name, ". "))
}

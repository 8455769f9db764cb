package changes

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/glovebox/glovebox/internal/repo/git"
)

var (
	crlf = []byte("\r\n")
	lf   = []byte("\n")
	// hunkHeader matches where a hunk starts and how many lines it has, before and after.
	hunkHeader = regexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)
)

// keepLineEndings gives the edited files in dir the line endings that the folder's files have. Git
// converts them on the way in and out, and would rewrite every line of a file that was saved with the other kind.
func (s *Set) keepLineEndings(ctx context.Context, dir string) error {
	if slices.ContainsFunc(s.Paths(), func(name string) bool { return path.Base(name) == ".gitattributes" }) {
		return nil // The change may be about line endings.
	}
	for _, f := range s.Files {
		isEditedText := !f.Binary && f.Mode.IsFile() && f.OldMode.IsFile()
		if !isEditedText || s.checkout.Locate(f.oldName()).Dir == "" {
			continue
		}
		if err := s.keepLineEndingsOf(ctx, f, filepath.Join(dir, f.Path)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) keepLineEndingsOf(ctx context.Context, f File, file string) error {
	old, err := os.ReadFile(filepath.Join(s.checkout.Root, f.oldName()))
	if err != nil {
		return err
	}
	checkedOut, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	stored := bytes.ReplaceAll(checkedOut, crlf, lf)
	if git.BlobID(stored) != f.blob { // Git converts more about this file than its line endings, or does not convert those.
		return nil
	}
	// Git does not convert a file that was committed with CRLF, so it would store the CRLF that a checkout adds.
	if bytes.Contains(old, crlf) && git.BlobID(old) == f.oldBlob {
		return os.WriteFile(file, stored, 0o600)
	}
	hasCRLF := bytes.Contains(old, crlf) || bytes.Contains(checkedOut, crlf)
	oldIsStoredWithLF := git.BlobID(bytes.ReplaceAll(old, crlf, lf)) == f.oldBlob
	if !hasCRLF || !bytes.Contains(old, lf) || !oldIsStoredWithLF {
		return nil
	}
	// New lines get the ending that most of the old ones have.
	withCRLF := bytes.Count(old, crlf)
	all := bytes.Count(old, lf)
	content := stored
	if 2*withCRLF > all {
		content = bytes.ReplaceAll(stored, lf, crlf)
	}
	if withCRLF != 0 && withCRLF != all {
		diff, err := s.checkout.Git.Feed(ctx, "", "diff", "--unified=0", f.oldBlob, f.blob)
		if err != nil {
			return err
		}
		content = withUnchangedLines(old, content, diff)
	}
	return os.WriteFile(file, content, 0o600)
}

// withUnchangedLines returns content with each line that the diff does not touch taken from old.
func withUnchangedLines(old, content []byte, diff string) []byte {
	oldLines := slices.Collect(bytes.Lines(old))
	lines := slices.Collect(bytes.Lines(content))
	var oldNext, next int
	for _, header := range hunkHeader.FindAllStringSubmatch(diff, -1) {
		oldStart, oldEnd := lineRange(header[1], header[2])
		_, end := lineRange(header[3], header[4])
		copy(lines[next:], oldLines[oldNext:oldStart])
		oldNext = oldEnd
		next = end
	}
	copy(lines[next:], oldLines[oldNext:])
	return bytes.Join(lines, nil)
}

// lineRange turns a hunk header's numbers into bounds for a slice of lines.
func lineRange(first, count string) (start, end int) {
	start, _ = strconv.Atoi(first) // The pattern allows only digits.
	length := 1
	if count != "" {
		length, _ = strconv.Atoi(count)
	}
	if length > 0 { // Otherwise the number is that of the line before.
		start--
	}
	return start, start + length
}

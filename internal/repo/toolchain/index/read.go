package index

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/usertext"
)

// A file past one of these limits is skipped.
const (
	maxFileSize     = 1 << 20
	maxLockFileSize = 32 << 20
	maxBytesRead    = 128 << 20
	maxFilesRead    = 2000
)

// Text returns a file's text, with Unix line ends. It is empty if there is no such file, or if the file is skipped.
func (x *Index) Text(name string) string {
	text, known := x.texts[name]
	if known || !x.Has(name) {
		return text
	}
	if x.isSpent() {
		return ""
	}
	text, err := x.read(name)
	if err != nil {
		x.Skip(name, err.Error())
	}
	x.texts[name] = text
	return text
}

// isSpent reports whether a limit on all reading is reached, and says so in the list of what was skipped.
func (x *Index) isSpent() bool {
	spent := len(x.texts) >= maxFilesRead || x.bytesRead >= maxBytesRead
	if spent {
		x.Skip("further files", fmt.Sprintf("detection reads at most %d files and %d MiB", maxFilesRead, maxBytesRead>>20))
	}
	return spent
}

func (x *Index) read(name string) (string, error) {
	limit := maxFileSize
	if strings.Contains(path.Base(name), "lock") {
		limit = maxLockFileSize
	}
	file, err := x.fsys.Open(name)
	if err != nil {
		return "", fmt.Errorf("it cannot be opened (%w)", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	x.bytesRead += len(data)
	if err != nil {
		return "", fmt.Errorf("it cannot be read (%w)", err)
	}
	if len(data) > limit {
		return "", fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	text, err := usertext.Decode(data)
	if err != nil {
		// An author's name in an older encoding does no harm to the rest of a file.
		text, err = usertext.Decode(bytes.ToValidUTF8(data, []byte("\uFFFD")))
	}
	if err != nil {
		return "", fmt.Errorf("it %w", err)
	}
	return strings.ReplaceAll(text, "\r", "\n"), nil
}

// Lines returns a file's lines, trimmed, without blank ones and without comments that start with #.
func (x *Index) Lines(name string) []string {
	var lines []string
	for line := range strings.Lines(x.Text(name)) {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

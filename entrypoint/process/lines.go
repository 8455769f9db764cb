package process

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

const ellipsis = "…"

// Lines is a writer that splits its input into lines, in bounded memory.
type Lines struct {
	// Max is how many bytes of each line are kept. The rest of a longer line is dropped.
	Max int
	// Each gets a line without its end. The slice is good only during the call.
	Each func(line []byte)

	line []byte
}

func (l *Lines) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		text, ended := bytes.CutSuffix(part, []byte("\n"))
		l.line = append(l.line, text[:min(len(text), l.Max-len(l.line))]...)
		if ended {
			l.deliver()
		}
	}
	return len(p), nil
}

// Flush delivers a last line that had no end.
func (l *Lines) Flush() {
	if len(l.line) > 0 {
		l.deliver()
	}
}

func (l *Lines) deliver() {
	l.Each(bytes.TrimSuffix(l.line, []byte("\r")))
	l.line = l.line[:0]
}

// Tail keeps the last lines that it was given, up to Max bytes.
type Tail struct {
	Max int

	lines []string
	size  int // of the lines, with a line break after each
}

// Add appends a line and forgets the oldest ones that no longer fit.
func (t *Tail) Add(line string) {
	line = Cut(line, t.Max-1)
	t.lines = append(t.lines, line)
	t.size += len(line) + 1
	for t.size > t.Max {
		t.size -= len(t.lines[0]) + 1
		t.lines = t.lines[1:]
	}
}

func (t *Tail) String() string { return strings.Trim(strings.Join(t.lines, "\n"), "\n") }

// Cut returns text as valid UTF-8 of at most limit bytes. An ellipsis shows
// where some is missing.
func Cut(text string, limit int) string {
	text = strings.ToValidUTF8(text, string(utf8.RuneError))
	if len(text) <= limit {
		return text
	}
	end := limit - len(ellipsis)
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}

package markdown

import (
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	cutNote    = "\n\n_Cut here: the rest did not fit._"
	endDetails = "\n\n</details>"
)

var (
	// fenceLine captures the marks of the quotes and lists that a fence opens in, and the fence.
	fenceLine  = regexp.MustCompile("^((?:[ >]|[-+*] |\\d+[.)] )*)(?:(```+)[^`]*|(~~~+).*)$")
	listMarker = regexp.MustCompile(`[^ >]`)
	// atom matches what must be kept whole or not at all, apart from code spans and links' text.
	atom = regexp.MustCompile(`^(?:\\.|&#?\w+;|\]\([^()]*\)|<code>[^<]*</code>|<!--.*?-->|<[A-Za-z/][^<>]*>)`)
)

// Cut returns markdown if it fits in maxBytes, and otherwise as much of its start as fits together
// with the ends of its open fence and <details> elements and a note that says it was cut. It never
// cuts within a character, code span, link, tag or comment, provided that each is on one line, as
// they are in all that this package writes. Whatever must survive, such as a marker, belongs at the top.
func Cut(markdown string, maxBytes int) string {
	switch {
	case len(markdown) <= maxBytes:
		return markdown
	case maxBytes < len(ellipsis):
		return ""
	case maxBytes < len(cutNote):
		return ellipsis
	}
	var open openBlocks
	kept := 0
	partial := ""
	for line := range strings.Lines(markdown) {
		content := strings.TrimRight(line, "\r\n")
		next := open.after(content)
		if kept+len(line)+next.endingSize() > maxBytes {
			partial = open.startOf(content, maxBytes-kept-open.endingSize())
			break
		}
		open = next
		kept += len(line)
	}
	return strings.TrimLeft(strings.TrimRight(markdown[:kept]+partial, "\r\n")+open.ending(), "\n")
}

// openBlocks is what is open between two lines.
type openBlocks struct {
	fence   string // "" outside a code block
	prefix  string // what starts each line of that block
	details int    // how many <details> elements are open
}

// after returns what is open once a line has been read.
func (o openBlocks) after(line string) openBlocks {
	if o.fence != "" {
		rest := strings.TrimPrefix(line, o.prefix)
		mark := strings.TrimLeft(rest, " ")
		indent := len(rest) - len(mark)
		isFence := strings.HasPrefix(mark, o.fence) && strings.Trim(mark, o.fence[:1]+" \t") == ""
		if isFence && indent < 4 {
			o.fence = ""
			o.prefix = ""
		}
		return o
	}
	if match := fenceLine.FindStringSubmatch(line); match != nil {
		o.prefix = listMarker.ReplaceAllString(match[1], " ")
		o.fence = match[2] + match[3]
		return o
	}
	for token := range tokens(line) {
		switch {
		case strings.HasPrefix(token, "<details"):
			o.details++
		case token == "</details>":
			o.details = max(0, o.details-1)
		}
	}
	return o
}

// ending returns the text that closes the open blocks and says that the rest was cut.
func (o openBlocks) ending() string {
	ending := strings.Repeat(endDetails, o.details) + cutNote
	if o.fence != "" {
		return "\n" + o.prefix + o.fence + ending
	}
	return ending
}

// endingSize returns the length of the ending, which would be slow to build for every line.
func (o openBlocks) endingSize() int {
	size := o.details*len(endDetails) + len(cutNote)
	if o.fence != "" {
		size += len("\n") + len(o.prefix) + len(o.fence)
	}
	return size
}

// startOf returns at most size bytes that show the start of the next line and open or close nothing.
// The ellipsis also keeps what is left from being a fence or an underline.
func (o openBlocks) startOf(line string, size int) string {
	size = min(size-len(ellipsis), len(line)-1)
	if size <= len(o.prefix) || o.after(line) != o {
		return ""
	}
	if o.fence == "" {
		size = lastBreak(line, size)
	}
	for size > 0 && !utf8.RuneStart(line[size]) {
		size--
	}
	if size == 0 {
		return ""
	}
	return line[:size] + ellipsis
}

// lastBreak returns the last offset up to limit at which a line of prose can be cut.
func lastBreak(line string, limit int) int {
	var last, end, brackets int
	for token := range tokens(line) {
		end += len(token)
		switch {
		case end > limit, strings.HasPrefix(token, "<details"), token == "<summary>":
			return last
		case token == "[":
			brackets++
		case token[0] == ']':
			brackets = max(0, brackets-1)
		}
		if brackets == 0 {
			last = end
		}
	}
	return last
}

// tokens splits a line of prose into code spans, atoms and single bytes.
// An unclosed span or comment takes the rest of the line.
func tokens(line string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := line; rest != ""; {
			size := tokenSize(rest)
			if !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

func tokenSize(text string) int {
	switch text[0] {
	case '`':
		return spanSize(text)
	case '\\', '&', ']', '<':
		if size := len(atom.FindString(text)); size > 0 {
			return size
		}
		if strings.HasPrefix(text, "<!--") {
			return len(text)
		}
	}
	return 1
}

// spanSize returns the length of the code span that text starts with, or of all the text if the span is not closed.
func spanSize(text string) int {
	rest := strings.TrimLeft(text, "`")
	opening := len(text) - len(rest)
	for {
		start := strings.IndexByte(rest, '`')
		if start < 0 {
			return len(text)
		}
		run := rest[start:]
		rest = strings.TrimLeft(run, "`")
		if len(run)-len(rest) == opening {
			return len(text) - len(rest)
		}
	}
}

package markdown

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/glovebox/glovebox/internal/text/redact"
)

// These limits come from GitHub's parser. It takes no run of over 80 backticks for the start of a code span,
// and it lets a run of 255 close any longer fence.
const (
	maxSpanTicks  = 80
	maxFenceTicks = 200
)

var (
	backticks    = regexp.MustCompile("`+")
	languageName = regexp.MustCompile(`^[\w+#.-]{1,32}$`)
	// activeLanguage matches the fences that GitHub draws or offers to commit, rather than shows.
	activeLanguage = regexp.MustCompile(`^(?i:mermaid|math|geojson|topojson|stl|suggestion)\b`)
)

// Code returns text, such as a file's name, as inline code that is right both in prose and in a table
// cell. Control and invisible characters and bytes that are not UTF-8 are shown as Go escapes.
func Code(text string) string {
	text = breakMarkers(showInvisible(text))
	if text == "" {
		text = " "
	}
	// In a span, a pipe needs a backslash in a table and shows it anywhere else.
	if span, ok := codeSpan(text); ok && !strings.Contains(text, "|") {
		return span
	}
	var element strings.Builder
	for _, r := range text {
		if r < utf8.RuneSelf && (unicode.IsPunct(r) || unicode.IsSymbol(r)) && r != '/' && r != '-' {
			fmt.Fprintf(&element, "&#%d;", r)
		} else {
			element.WriteRune(r)
		}
	}
	return "<code>" + element.String() + "</code>"
}

func showInvisible(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		char := text[:size]
		if !unicode.IsGraphic(r) || !utf8.ValidString(char) {
			char = strings.Trim(strconv.QuoteToASCII(char), `"`)
		}
		out.WriteString(char)
		text = text[size:]
	}
	return out.String()
}

// codeSpan wraps one line of text in backticks, unless no number of them would do.
func codeSpan(text string) (string, bool) {
	ticks := longestBackticks(text) + 1
	if text == "" || ticks > maxSpanTicks {
		return "", false
	}
	first := text[0]
	last := text[len(text)-1]
	wouldLoseSpaces := first == ' ' && last == ' ' && strings.Trim(text, " ") != ""
	if first == '`' || last == '`' || wouldLoseSpaces { // A parser takes one space off each end.
		text = " " + text + " "
	}
	mark := strings.Repeat("`", ticks)
	return mark + text + mark, true
}

// Block returns text as a fenced code block that it cannot close, with no final newline. The text keeps
// its bytes, apart from markers and what [redact.Printable] changes. A language that is no plain name,
// or that GitHub would draw or offer to commit, is left out.
func Block(language, text string) string {
	if !languageName.MatchString(language) || activeLanguage.MatchString(language) {
		language = ""
	}
	tooLong := strings.Repeat("`", maxFenceTicks)
	text = strings.ReplaceAll(breakMarkers(redact.Printable(text)), tooLong, tooLong+zeroWidth)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	fence := strings.Repeat("`", max(3, longestBackticks(text)+1))
	return fence + language + "\n" + text + fence
}

func longestBackticks(text string) int {
	longest := 0
	for _, run := range backticks.FindAllString(text, -1) {
		longest = max(longest, len(run))
	}
	return longest
}

// Quote returns markdown as a block quote, with no final newline. It defuses nothing.
func Quote(markdown string) string {
	return prefixLines("> ", strings.TrimRight(lineEnds.Replace(markdown), "\n"))
}

func prefixLines(prefix, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line == "\n" {
			out.WriteString(strings.TrimRight(prefix, " "))
		} else {
			out.WriteString(prefix)
		}
		out.WriteString(line)
	}
	return out.String()
}

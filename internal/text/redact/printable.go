package redact

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ansi matches a control sequence, a terminated string such as a window title, or a short escape.
var ansi = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])`)

// Printable makes untrusted text safe for a terminal or a log. It removes ANSI sequences and
// zero-width spaces, turns CR and CRLF into newlines, and shows invalid UTF-8 and control,
// bidi and other invisible characters as Go escapes. Tabs and newlines stay, as do the joiners
// that emoji and some scripts need.
//
// What it removes may have split a secret, so redact its result rather than its argument.
func Printable(s string) string {
	s = strings.ReplaceAll(ansi.ReplaceAllLiteralString(s, ""), "\r\n", "\n")
	var out strings.Builder
	out.Grow(len(s))
	var previous rune
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\r':
			out.WriteByte('\n')
		case r == '\u200b', r == '\u2060', r == '\ufeff', r == '\u00ad':
			r = previous // The character is dropped, so the next one follows the one before it.
		case r == utf8.RuneError && size == 1, hidden(previous, r):
			out.WriteString(strings.Trim(strconv.QuoteToASCII(s[:size]), `"`))
			r = '\\' // The next character follows an escape, which is ASCII.
		default:
			out.WriteString(s[:size])
		}
		previous = r
		s = s[size:]
	}
	return out.String()
}

// hidden reports whether r, coming after previous, acts on text or carries data without showing.
func hidden(previous, r rune) bool {
	switch {
	case r < utf8.RuneSelf:
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	case isJoiner(r):
		return previous < utf8.RuneSelf || isJoiner(previous)
	case unicode.Is(unicode.Variation_Selector, r):
		return isJoiner(previous) || unicode.Is(unicode.Variation_Selector, previous)
	default:
		return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
	}
}

func isJoiner(r rune) bool { return unicode.Is(unicode.Join_Control, r) }

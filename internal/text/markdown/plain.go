package markdown

import (
	"regexp"
	"strings"

	"github.com/glovebox/glovebox/internal/text/redact"
)

const ellipsis = "…"

var (
	// mention leaves out an @ within a word, as in an email address or react@18.
	mention = regexp.MustCompile(`(^|[^A-Za-z0-9])(@+)`)
	// skipDirective matches [skip ci], [ci skip], [no ci], [skip actions] and their like for other services.
	skipDirective = regexp.MustCompile(`(?i)\[(\s*(?:skip[\s_-][\w\s-]*|[\w\s-]*[\s_-]skip|no[\s_-]ci)\s*)\]|\*\*\*(NO_CI)\*\*\*`)
	// knownTrailer matches the trailers that GitHub acts on or that vouch for someone, wherever they are.
	knownTrailer = regexp.MustCompile(`(?i)(\w-by|skip-checks|on-behalf-of)([ \t]*:)`)
	anyTrailer   = regexp.MustCompile(`(?m)^([ \t]*\w+(?:-\w+)+)([ \t]*:)`)
)

// Plain makes text safe for a commit message, which is not Markdown. The result cannot mention anyone,
// close an issue, skip CI, or hold a marker, a control character or a trailer such as Co-authored-by.
func Plain(text string) string {
	return anyTrailer.ReplaceAllString(disarm(redact.Printable(text)), "$1"+zeroWidth+"$2")
}

// Line is [Plain] for a title: one line of at most maxChars characters, cut at a word with an
// ellipsis if need be. A subject's prefix, as in "my-package: fix it", is not taken for a trailer.
func Line(text string, maxChars int) string {
	line := []rune(disarm(strings.Join(strings.Fields(redact.Printable(text)), " ")))
	switch {
	case len(line) <= maxChars:
		return string(line)
	case maxChars < 1:
		return ""
	}
	kept := string(line[:maxChars-1])
	// Text without spaces, such as Chinese or a long path, is cut anywhere rather than lost.
	if space := strings.LastIndexByte(kept, ' '); line[maxChars-1] != ' ' && space >= len(kept)/2 {
		kept = kept[:space]
	}
	return kept + ellipsis
}

// disarm breaks what acts at any place in plain text.
func disarm(text string) string {
	text = mention.ReplaceAllStringFunc(text, func(ats string) string {
		return strings.ReplaceAll(ats, "@", "@"+zeroWidth)
	})
	text = skipDirective.ReplaceAllString(text, "($1$2)")
	text = knownTrailer.ReplaceAllString(text, "$1"+zeroWidth+"$2")
	return breakMarkers(new(closingBreaker).scan(text))
}

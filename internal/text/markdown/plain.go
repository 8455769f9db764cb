package markdown

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/glovebox/glovebox/internal/text/redact"
)

const ellipsis = "…"

var (
	// mention matches an @ with the name after it. It leaves out an @ within a word, as in an email address or react@18.
	mention = regexp.MustCompile(`(^|[^A-Za-z0-9])@([A-Za-z0-9](?:[\w-]*[A-Za-z0-9])?)(/[A-Za-z0-9])?`)
	// skipDirective matches [skip ci], [ci skip], [no ci], [skip actions] and their like for other services.
	skipDirective = regexp.MustCompile(`(?i)\[(\s*(?:skip[\s_-][\w\s-]*|[\w\s-]*[\s_-]skip|no[\s_-]ci)\s*)\]|\*\*\*(NO_CI)\*\*\*`)
	// knownTrailer matches the trailers that GitHub acts on or that vouch for someone, wherever they are.
	knownTrailer = regexp.MustCompile(`(?i)(\w-by|skip-checks|on-behalf-of)(?:[ \t]*:)+[ \t]*`)
	anyTrailer   = regexp.MustCompile(`(?m)^([ \t]*\w+(?:-\w+)+)[ \t]*:[ \t]*`)
	// closingPhrase matches a closing keyword, the gap after it, and the start of a reference to an issue.
	closingPhrase = regexp.MustCompile(`(?i)((?:\b|_)(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?))` +
		`(?:([\s\pZ:]+)((?:gh-|[\w.-]+/[\w.-]+#|#|\S*/(?:issues|pull)/)\d)|(#\d))`)
)

// Plain makes text safe for a commit message, which is not Markdown. The result cannot mention anyone,
// close an issue, skip CI, or hold a marker, a control character or a trailer such as Co-authored-by.
// Whatever it adds is visible, since git keeps the text for good and tools search it.
//
// Owner is the account that owns the repository. A name such as @types/node is left alone, since GitHub takes
// it for a team, and only the owner's teams can be mentioned there. With no owner, every such name is broken.
func Plain(text, owner string) string {
	text = strings.TrimSpace(neutralize(redact.Printable(text), owner))
	last := strings.LastIndex(text, "\n\n") + 1 // Git looks for trailers only in the last paragraph.
	return text[:last] + anyTrailer.ReplaceAllString(text[last:], "$1 - ")
}

// Subject is [Plain] for a title: one line of at most maxChars characters, cut at a word with an
// ellipsis if need be. A subject's prefix, as in "my-package: fix it", is not taken for a trailer.
func Subject(text, owner string, maxChars int) string {
	line := strings.Join(strings.Fields(redact.Printable(text)), " ")
	for { // Neutralizing makes the line longer, and a cut can turn @types/node into a mention of @types.
		short := shorten(line, maxChars)
		line = strings.TrimSpace(neutralize(short, owner))
		if line == short {
			return line
		}
	}
}

// Line is [Subject] for a text that belongs to no repository.
func Line(text string, maxChars int) string { return Subject(text, "", maxChars) }

func shorten(text string, maxChars int) string {
	line := []rune(text)
	switch {
	case len(line) <= maxChars:
		return text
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

// neutralize breaks the mentions, directives, trailers and markers that take effect anywhere in plain text.
func neutralize(text, owner string) string {
	text = skipDirective.ReplaceAllString(text, "($1$2)")
	text = knownTrailer.ReplaceAllString(text, "$1 - ")
	text = marker.ReplaceAllString(text, "<! $1")
	return RewordClosingPhrases(breakMentions(text, owner))
}

// breakMentions puts a space after the @ of each mention.
func breakMentions(text, owner string) string {
	return mention.ReplaceAllStringFunc(text, func(found string) string {
		parts := mention.FindStringSubmatch(found)
		name := parts[2]
		isScope := parts[3] != ""
		if isScope && owner != "" && !strings.EqualFold(name, owner) {
			return found
		}
		return parts[1] + "@ " + name + parts[3]
	})
}

// RewordClosingPhrases turns "fixes #1" into "fixes issue #1", which links to the issue and does not close it.
func RewordClosingPhrases(text string) string {
	for closingPhrase.MatchString(text) { // One phrase's reference can hold another phrase.
		text = closingPhrase.ReplaceAllStringFunc(text, func(found string) string {
			parts := closingPhrase.FindStringSubmatch(found)
			return parts[1] + cmp.Or(parts[2], " ") + "issue " + parts[3] + parts[4]
		})
	}
	return text
}

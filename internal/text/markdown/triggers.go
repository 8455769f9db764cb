package markdown

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// zeroWidth is a space that does not show. It breaks up what GitHub would act on.
const zeroWidth = "\u200b"

const (
	longestKeyword   = len("resolves")
	longestReference = 256 // This is enough for a host, an owner and a repository.
)

var (
	marker         = regexp.MustCompile(`(?i)<!(--\s*glovebox)`)
	closingKeyword = regexp.MustCompile(`(?i)(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?:[\s\pZ:]+|\b)`)
	issueReference = regexp.MustCompile(`^(?i:gh-|https?://|[\w./-]*(?:#|/issues/|/pull/))`)
	// plainReference is stricter than issueReference, since it is applied to code too.
	plainReference = regexp.MustCompile(`^(?i:gh-\d|https?://|[\w./-]*(?:#|/issues/|/pull/)\d)`)
	bareReference  = regexp.MustCompile(`^#\d`)
)

// breakMarkers breaks each HTML comment that looks like a marker by which Glovebox recognises its own text.
func breakMarkers(text string) string {
	return marker.ReplaceAllString(text, "<!"+zeroWidth+"$1")
}

// BreakClosingKeywords returns text that closes no issue when it is read as a commit message, in which
// Markdown means nothing. A squash merge can make a pull request's description one. It puts a zero-width
// space before each reference that follows a closing keyword, in code as well as in prose.
//
// Call it last, on the whole text: the other functions of this package remove such spaces.
func BreakClosingKeywords(text string) string {
	var out strings.Builder
	done := 0
	for _, keyword := range closingKeyword.FindAllStringIndex(text, -1) {
		end := keyword[1]
		reference := plainReference
		if last, _ := utf8.DecodeLastRuneInString(text[:end]); unicode.IsLetter(last) {
			reference = bareReference // with no space or colon, the keyword is part of a path such as fix/issues/5
		}
		if reference.MatchString(text[end:min(len(text), end+longestReference)]) {
			out.WriteString(text[done:end] + zeroWidth)
			done = end
		}
	}
	return out.String() + text[done:]
}

// closingBreaker separates closing keywords from the issue references after them, which go on working as
// links. It is given visible text piece by piece, so markup in or after a keyword changes nothing.
type closingBreaker struct {
	tail string // the end of the text so far, enough to hold a keyword
}

// scan returns the next piece of text with a break before each reference that a keyword would close.
func (c *closingBreaker) scan(piece string) string {
	text := c.tail + piece
	done := len(c.tail)
	c.tail = text[max(0, len(text)-longestKeyword):]

	var out strings.Builder
	for _, keyword := range closingKeyword.FindAllStringIndex(text, -1) {
		start := keyword[0]
		end := keyword[1]
		switch {
		case end == len(text):
			c.tail = strings.ToValidUTF8(text[start:min(end, start+longestKeyword+1)], " ")
		case end >= done && issueReference.MatchString(text[end:min(len(text), end+longestReference)]):
			out.WriteString(text[done:end] + zeroWidth)
			done = end
		}
	}
	return out.String() + text[done:]
}

// beforeReference returns the break that a reference would need if it came next, or "".
func (c *closingBreaker) beforeReference() string {
	return strings.TrimSuffix(c.scan("#"), "#")
}

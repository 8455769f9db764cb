package markdown

import (
	"regexp"
	"strings"
)

// zeroWidth is a space that does not show. It breaks up what GitHub would act on.
const zeroWidth = "\u200b"

const (
	longestKeyword   = len("resolves")
	longestReference = 256 // a host, an owner and a repository
)

var (
	marker         = regexp.MustCompile(`(?i)<!(--\s*glovebox)`)
	closingKeyword = regexp.MustCompile(`(?i)(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?:[\s\pZ:]+|\b)`)
	issueReference = regexp.MustCompile(`^(?i:gh-|https?://|[\w./-]*(?:#|/issues/|/pull/))`)
)

// breakMarkers spoils the comments by which we recognise our own text.
func breakMarkers(text string) string {
	return marker.ReplaceAllString(text, "<!"+zeroWidth+"$1")
}

// closingBreaker parts closing keywords from the issue references after them, which go on working as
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
		start, end := keyword[0], keyword[1]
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

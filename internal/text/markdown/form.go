package markdown

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/glovebox/glovebox/internal/text/redact"
)

// layoutTag matches one whole tag of those that templates use to fold, break or stress their text.
var layoutTag = regexp.MustCompile(`^(?i)</?(details|summary|div|p|br|b|strong|i|em|sub|sup)(?:\s[^<>]*)?/?>$`)

// DefuseFilledIn is [Defuse] for a text that fills in a template. A heading of the template keeps its
// level, since checks on pull requests look for it. HTML comments, in which templates give their
// hints, are left out, and so are the tags for layout, so that a folded section shows unfolded.
func DefuseFilledIn(text, template string) string {
	return defuse(withoutTemplateMarkup(text), document{templateLevels: headingLevels(withoutTemplateMarkup(template))})
}

// headingLevels maps the text of each of a template's headings to its level.
func headingLevels(template string) map[string]int {
	doc := document{source: []byte(template + "\n")}
	levels := map[string]int{}
	for node := parse(doc.source).FirstChild(); node != nil; node = node.NextSibling() {
		if heading, ok := node.(*ast.Heading); ok {
			levels[doc.headingText(heading)] = heading.Level
		}
	}
	return levels
}

func withoutTemplateMarkup(text string) string {
	source := redact.Printable(text) + "\n"
	if len(source) > maxSource {
		return text
	}
	var out strings.Builder
	done := 0
	for _, e := range findEdits([]byte(source)) {
		if replacement, found := replaceMarkup(source[e.start:e.stop]); found && e.start >= done {
			out.WriteString(source[done:e.start] + replacement)
			done = e.stop
		}
	}
	return out.String() + source[done:]
}

// replaceMarkup returns what stands in for a comment or a tag for layout. Code matches
// neither, since a span starts with its backtick and a block ends in a newline.
func replaceMarkup(markup string) (replacement string, found bool) {
	tag := layoutTag.FindStringSubmatch(markup)
	if tag == nil {
		return "", strings.HasPrefix(markup, "<!--") && strings.HasSuffix(markup, "-->")
	}
	switch strings.ToLower(tag[1]) {
	case "details", "summary", "div", "p":
		return "\n\n", true
	case "br":
		return " ", true
	default:
		return "", true
	}
}

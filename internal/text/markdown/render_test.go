package markdown_test

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

// after is text of our own that follows the agent's. It shows whether that left something open or defined.
const after = "\n\n## Ours [ref] [^note]\n"

var (
	harmlessTags = strings.Fields("html head body p br hr h4 h5 h6 ul ol li input blockquote pre code em strong del a table thead tbody tr th td")
	blockTags    = strings.Fields("p br h4 h5 h6 li th td")
	ping         = regexp.MustCompile(`(?:^|[^A-Za-z0-9])@[A-Za-z0-9]`)
	closes       = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[\s:]+(?:#\d|gh-\d|[\w-]+/[\w.-]+#\d|https://\S+/issues/\d)`)
)

func toHTML(t *testing.T, source string) string {
	t.Helper()
	var out bytes.Buffer
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	if err := renderer.Convert([]byte(source), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func toTree(t *testing.T, page string) *html.Node {
	t.Helper()
	tree, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// shown returns the text that a reader sees.
func shown(t *testing.T, source string) string {
	t.Helper()
	var text strings.Builder
	for node := range toTree(t, toHTML(t, source)).Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		}
	}
	return strings.TrimSpace(strings.ReplaceAll(text.String(), "\u200b", ""))
}

// harms lists what source would do if it were published above text of our own.
func harms(t *testing.T, source string) []string {
	t.Helper()
	page := toHTML(t, source+after)
	var found []string
	if strings.Contains(source, "<!-- glovebox") {
		found = append(found, "marker")
	}
	theirs, intact := strings.CutSuffix(page, "<h2>Ours [ref] [^note]</h2>\n")
	if !intact {
		found = append(found, "changes what follows")
	}
	hides := func(r rune) bool {
		return unicode.Is(unicode.Bidi_Control, r) || unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	if strings.ContainsFunc(page, hides) || !utf8.ValidString(source) {
		found = append(found, "control character")
	}
	var prose strings.Builder
	for node := range toTree(t, theirs).Descendants() {
		found = append(found, nodeHarms(node)...)
		prose.WriteString(proseOf(node))
	}
	if closes.MatchString(prose.String()) {
		found = append(found, "closes")
	}
	return found
}

func nodeHarms(node *html.Node) []string {
	switch {
	case node.Type == html.CommentNode:
		return []string{"comment"}
	case node.Type == html.ElementNode && !slices.Contains(harmlessTags, node.Data):
		return []string{fmt.Sprintf("<%s>", node.Data)}
	case strings.HasPrefix(href(node), "javascript:"):
		return []string{"script"}
	case node.Type == html.TextNode && !within(node, "code") && !within(node, "a") && ping.MatchString(node.Data):
		return []string{"ping"}
	default:
		return nil
	}
}

// proseOf returns what node adds to the text in which closing keywords count. A link counts as its address.
func proseOf(node *html.Node) string {
	switch {
	case node.Type == html.TextNode && within(node, "code"):
		return "`"
	case node.Type == html.TextNode:
		return node.Data
	case slices.Contains(blockTags, node.Data):
		return "\n"
	case strings.Contains(href(node), "/issues/"):
		return "#1 "
	default:
		return ""
	}
}

func href(node *html.Node) string {
	for _, attribute := range node.Attr {
		if attribute.Key == "href" {
			return attribute.Val
		}
	}
	return ""
}

func within(node *html.Node, tag string) bool {
	for ancestor := range node.Ancestors() {
		if ancestor.Data == tag {
			return true
		}
	}
	return false
}

// Package markdown puts untrusted text into pull requests, comments, summaries and commit messages, and
// finds what a reader sees of the Markdown that people write.
//
// Parsers disagree on hard cases of what is code, so Defuse does not patch its input. It parses it and
// writes it anew in a small dialect that they all read alike: every fence is closed, every code span and
// link is on one line, and every other character that could be markup is escaped. A disagreement can
// then change how the text looks, but not what it does.
package markdown

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"github.com/glovebox/glovebox/internal/text/redact"
)

const (
	maxSource     = 128 << 10
	maxListNumber = 999_999_999 // a longer number does not start an item
)

// Defuse returns Markdown that reads like text but cannot mention anyone, load an image, close an
// issue, hold HTML or one of our markers, define a reference, hide text with control characters or
// leave a block open. Images become links, HTML becomes visible text, and headings start at level 4.
// Code keeps its bytes, apart from markers and what [redact.Printable] changes, so text that may
// become a commit message also needs [BreakClosingKeywords].
//
// Put blank lines around the result, which has no final newline. Text over 128 KiB is returned whole
// as a code block. Markup nested over 16 deep, or past 1,000 marks in a paragraph, is shown as text.
func Defuse(text string) string { return defuse(text, document{}) }

// DefuseUnlinked is [Defuse] for a text that must leave no trace in another repository, where GitHub
// would note a link to an issue. Addresses become code, and of references only #1 still acts.
func DefuseUnlinked(text string) string { return defuse(text, document{unlinked: true}) }

func defuse(text string, doc document) string {
	text = redact.Printable(text)
	if len(text) > maxSource {
		return Block("", text)
	}
	doc.source = []byte(text + "\n")
	return breakMarkers(doc.blocks(parse(doc.source), false))
}

// document writes a parsed text back out, in reading order.
type document struct {
	source    []byte
	closing   closingBreaker
	linkBytes int // the total size of the links' destinations so far
	// templateLevels has the level of each of a template's headings, by its text. Those headings keep their levels.
	templateLevels map[string]int
	// unlinked is true for DefuseUnlinked.
	unlinked bool
}

// blocks writes the children of parent. In an item of a tight list, it leaves out every blank line that it can.
func (d *document) blocks(parent ast.Node, tight bool) string {
	var out strings.Builder
	var previous ast.Node
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		block := d.block(node)
		switch {
		case block == "":
			continue
		case previous == nil:
		case tight && mayAdjoin(previous, node):
			out.WriteString("\n")
		default:
			out.WriteString("\n\n")
		}
		out.WriteString(block)
		previous = node
	}
	return out.String()
}

// mayAdjoin reports whether next starts a block of its own on the line straight after previous.
func mayAdjoin(previous, next ast.Node) bool {
	if list, ok := next.(*ast.List); ok {
		return previous.Kind() == ast.KindTextBlock && (!list.IsOrdered() || list.Start == 1)
	}
	isTextAfterFence := previous.Kind() == ast.KindFencedCodeBlock && next.Kind() == ast.KindTextBlock
	return next.Kind() == ast.KindFencedCodeBlock || isTextAfterFence
}

func (d *document) block(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Paragraph, *ast.TextBlock:
		return paragraph(d.inlines(node))
	case *ast.Heading:
		return d.heading(node)
	case *ast.ThematicBreak:
		return "___" // unlike --- and ***, never an underline or a list marker
	case *ast.FencedCodeBlock:
		return Block(string(node.Language(d.source)), string(node.Lines().Value(d.source)))
	case *ast.CodeBlock:
		return Block("", string(node.Lines().Value(d.source)))
	case *ast.Blockquote:
		return Quote(d.blocks(node, false))
	case *ast.List:
		return d.list(node)
	case *gfm.Table:
		return d.table(node)
	default: // a link definition, whose links are written in full
		return ""
	}
}

func (d *document) heading(heading *ast.Heading) string {
	title := d.headingText(heading)
	level := cmp.Or(d.templateLevels[title], min(max(heading.Level+2, 4), 6))
	if strings.HasSuffix(title, "#") {
		title += " #" // Otherwise the title's own # would be read as the heading's closing mark.
	}
	return strings.Repeat("#", level) + " " + title
}

func (d *document) headingText(heading *ast.Heading) string {
	return strings.TrimSpace(strings.ReplaceAll(d.inlines(heading), "\n", " "))
}

func (d *document) list(list *ast.List) string {
	var items []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := string(list.Marker) + " "
		if list.IsOrdered() {
			marker = fmt.Sprint(min(list.Start+len(items), maxListNumber), marker)
		}
		content := d.blocks(item, list.IsTight)
		if content == "" {
			content = zeroWidth // a bare marker could be an underline or a rule
		}
		indented := prefixLines(strings.Repeat(" ", len(marker)), content)
		items = append(items, marker+indented[len(marker):])
	}
	if list.IsTight {
		return strings.Join(items, "\n")
	}
	return strings.Join(items, "\n\n")
}

func (d *document) table(table *gfm.Table) string {
	var rows []string
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, strings.ReplaceAll(d.inlines(cell), "|", `\|`))
		}
		rows = append(rows, "| "+strings.Join(cells, " | ")+" |")
		if row == table.FirstChild() {
			rows = append(rows, delimiterRow(table.Alignments))
		}
	}
	return strings.Join(rows, "\n")
}

func delimiterRow(alignments []gfm.Alignment) string {
	cells := [...]string{gfm.AlignNone: "---", gfm.AlignLeft: ":--", gfm.AlignCenter: ":-:", gfm.AlignRight: "--:"}
	var row strings.Builder
	for _, alignment := range alignments {
		row.WriteString("| " + cells[alignment] + " ")
	}
	return row.String() + "|"
}

package markdown

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// edit replaces a range of the source, which may be empty, with text.
type edit struct {
	start, stop int
	text        string
	image       string // the address of the image or attachment here
	ownLine     bool   // a line of the author's own words starts here
	asides      int    // 1 where HTML opens a quote, code or folded section, and -1 where it closes one
}

// editor finds the edits that leave what a reader sees.
type editor struct {
	source    []byte
	edits     []edit
	tails     map[ast.Node]text.Segment
	linkBytes int  // the total size of the links' destinations so far
	quotes    int  // how many block quotes are around the current node
	inComment bool // the last of edits is a comment that is still open
}

// findEdits returns the edits that remove the hidden parts of a text, in the order of their starts.
func findEdits(source []byte) []edit {
	e := editor{source: source, tails: map[ast.Node]text.Segment{}}
	marks := new(markBudget)
	root := newParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewHTMLBlockParser(), 900)),
		parser.WithInlineParsers(
			util.Prioritized(budgeted{parser.NewCodeSpanParser(), marks}, 100),
			util.Prioritized(tailFinder{budgeted{parser.NewLinkParser(), marks}, e.tails}, 200),
			util.Prioritized(budgeted{parser.NewAutoLinkParser(), marks}, 300),
			util.Prioritized(parser.NewRawHTMLParser(), 400),
		),
	).Parse(text.NewReader(source))
	e.visit(root)
	slices.SortStableFunc(e.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	return e.edits
}

// tailFinder records where each link's text ends and where the link does, which goldmark's tree omits.
type tailFinder struct {
	budgeted
	tails map[ast.Node]text.Segment
}

func (t tailFinder) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	_, before := reader.Position()
	node := t.budgeted.Parse(block, reader, pc)
	switch node.(type) {
	case *ast.Link, *ast.Image:
		_, after := reader.Position()
		t.tails[node] = text.NewSegment(before.Start, after.Start)
	}
	return node
}

func (e *editor) add(change edit) {
	if !e.inComment {
		e.edits = append(e.edits, change)
	}
}

// keep protects a range, such as code, from the edits that lie within it.
func (e *editor) keep(start, stop int) {
	e.add(edit{start: start, stop: stop, text: string(e.source[start:stop])})
}

func (e *editor) visit(node ast.Node) {
	switch node := node.(type) {
	case *ast.Blockquote:
		e.quotes++
		defer func() { e.quotes-- }()
	case *ast.Paragraph, *ast.TextBlock, *ast.Heading, *gfm.TableCell:
		e.markOwnLines(node)
	case *gfm.TableRow:
		e.dropSurplusCells(node)
	case *ast.CodeSpan:
		if last, ok := node.LastChild().(*ast.Text); ok {
			e.keep(node.Pos(), last.Segment.Stop)
		}
	case *ast.FencedCodeBlock:
		if node.Info != nil { // only its first word has any effect
			e.add(edit{start: node.Info.Segment.Start + len(node.Language(e.source)), stop: node.Info.Segment.Stop})
		}
		e.keep(extent(node.Lines()))
	case *ast.CodeBlock:
		e.keep(extent(node.Lines()))
	case *ast.LinkReferenceDefinition:
		start, stop := extent(node.Lines())
		e.add(edit{start: start, stop: stop})
	case *ast.Link:
		url := e.destination(node.Destination)
		tail := e.tails[node]
		e.add(edit{start: tail.Start, stop: tail.Stop, text: "](" + encodeURL(url) + ")", image: ifAttachment(url)})
	case *ast.Image:
		url := e.destination(node.Destination)
		e.add(edit{start: node.Pos(), stop: e.tails[node].Stop, text: "![](" + encodeURL(url) + ")", image: url})
		return
	case *ast.RawHTML:
		e.html(node.Segments)
	case *ast.HTMLBlock:
		if node.HasClosure() {
			node.Lines().Append(node.ClosureLine)
		}
		e.html(node.Lines())
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		e.visit(child)
	}
}

func extent(lines *text.Segments) (start, stop int) {
	if lines.Len() == 0 {
		return 0, 0
	}
	return lines.At(0).Start, lines.At(lines.Len() - 1).Stop
}

// markOwnLines adds an empty edit at each line of a block that starts with the author's own words.
func (e *editor) markOwnLines(block ast.Node) {
	marks := 0
	for _, line := range block.Lines().Sliced(0, block.Lines().Len()) {
		// Past the budget, a line might be in a code span that was not recognised.
		if e.quotes > 0 || marks > maxMarks {
			return
		}
		if before := bytes.TrimRight(e.source[:line.Start], " \t"); len(before) == 0 || before[len(before)-1] == '\n' {
			e.add(edit{start: line.Start, stop: line.Start, ownLine: true})
		}
		for _, mark := range []byte("`![]<") {
			marks += bytes.Count(line.Value(e.source), []byte{mark})
		}
	}
}

// dropSurplusCells removes the cells of a row that lie beyond its table's columns, which GitHub does not show.
func (e *editor) dropSurplusCells(row *gfm.TableRow) {
	if !row.HasChildren() || row.LastChild().Lines().Len() == 0 {
		return
	}
	_, end := extent(row.LastChild().Lines())
	if rest, _, _ := bytes.Cut(e.source[end:], []byte("\n")); len(bytes.Trim(rest, " \t|")) > 0 {
		e.add(edit{start: end, stop: end + len(rest), text: " |"})
	}
}

// destination returns a link's address as a browser gets it. It returns "" once the text's links have grown past their limit.
func (e *editor) destination(written []byte) string {
	e.linkBytes += len(written)
	if e.linkBytes > len(e.source)+maxLinkBytes {
		return ""
	}
	return decode([]byte(withoutInvisible(string(written))))
}

// ifAttachment returns url if it is the address of an upload to GitHub, and otherwise "".
func ifAttachment(url string) string {
	if at := attachment.FindStringIndex(url); at == nil || at[0] > 0 {
		return ""
	}
	return url
}

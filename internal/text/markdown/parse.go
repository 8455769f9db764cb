package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// goldmark takes quadratic time on some input. These limits keep it linear.
const (
	maxNesting = 16   // lists and quotes within each other
	maxMarks   = 1000 // characters of one paragraph that are tried as markup
)

// parse reads GitHub's Markdown without its HTML, which therefore stays text.
// The priorities are goldmark's own.
func parse(source []byte) ast.Node {
	marks := new(markBudget)
	return newParser(
		parser.WithInlineParsers(
			util.Prioritized(extension.NewTaskCheckBoxParser(), 0),
			util.Prioritized(budgeted{parser.NewCodeSpanParser(), marks}, 100),
			util.Prioritized(budgeted{parser.NewLinkParser(), marks}, 200),
			util.Prioritized(budgeted{parser.NewAutoLinkParser(), marks}, 300),
			util.Prioritized(budgeted{parser.NewEmphasisParser(), marks}, 500),
			util.Prioritized(budgeted{extension.NewStrikethroughParser(), marks}, 500),
			util.Prioritized(budgeted{extension.NewLinkifyParser(), marks}, 999),
		),
	).Parse(text.NewReader(source))
}

// newParser reads Markdown's blocks, and whatever more the options add.
func newParser(options ...parser.Option) parser.Parser {
	return parser.NewParser(append(options,
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(depthLimited{parser.NewListParser()}, 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(depthLimited{parser.NewBlockquoteParser()}, 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithParagraphTransformers(
			util.Prioritized(parser.LinkReferenceParagraphTransformer, 100),
			util.Prioritized(denseTables{extension.NewTableParagraphTransformer()}, 200),
		),
	)...)
}

// depthLimited wraps a block parser, so that it opens no container deeper than maxNesting.
type depthLimited struct{ parser.BlockParser }

func (s depthLimited) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		if node.Kind() == ast.KindListItem || node.Kind() == ast.KindBlockquote {
			depth++
		}
	}
	if depth >= maxNesting {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// markBudget counts the marks tried in the block that is being parsed.
type markBudget struct {
	block ast.Node
	spent int
}

// budgeted wraps an inline parser, so that the rest of a block is left as text once the block's markBudget is
// spent.
type budgeted struct {
	parser.InlineParser
	marks *markBudget
}

func (b budgeted) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	if b.marks.block != block {
		*b.marks = markBudget{block: block}
	}
	if util.IsPunct(reader.Peek()) {
		b.marks.spent++
	}
	if b.marks.spent > maxMarks {
		return nil
	}
	return b.InlineParser.Parse(block, reader, pc)
}

func (b budgeted) CloseBlock(block ast.Node, reader text.Reader, pc parser.Context) {
	if closer, ok := b.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(block, reader, pc)
	}
}

// denseTables wraps the table parser. It leaves as text a table that would have more cells than bytes once its
// short rows were padded.
type denseTables struct{ parser.ParagraphTransformer }

func (t denseTables) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	content := node.Lines().Value(reader.Source())
	columns := 0
	for line := range bytes.Lines(content) {
		columns = max(columns, bytes.Count(line, []byte("|")))
	}
	if columns*node.Lines().Len() <= len(content) {
		t.ParagraphTransformer.Transform(node, reader, pc)
	}
}

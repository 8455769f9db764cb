package markdown

import (
	"bufio"
	"bytes"
	"fmt"
	stdhtml "html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/glovebox/glovebox/internal/text/redact"
)

// maxLinkBytes bounds what a text can grow to by using one long link definition many times.
const maxLinkBytes = 2 * maxSource

var (
	// linkable matches web and mail addresses, and those with no scheme.
	linkable    = regexp.MustCompile(`^(?i:https?://|mailto:|[^:]+$|[^:]*[/?#])`)
	webAddress  = regexp.MustCompile(`^https?://`)
	unsafeInURL = regexp.MustCompile(`[^\w#$%&'*+,./:;=?@~!-]`)
	// foreignReference matches the text before the number in owner/name#1, and in an issue's address.
	foreignReference = regexp.MustCompile(`(?i)(/[\w.-]+#)|(/(?:issues|pull|discussions)/)`)
)

// inlineWriter writes the content of one paragraph, heading or cell.
type inlineWriter struct {
	*document
	out     strings.Builder
	pending strings.Builder // literal text since the last markup, which is judged as a whole
	inLink  bool
	inCell  bool
}

func (d *document) inlines(parent ast.Node) string {
	w := inlineWriter{document: d, inCell: parent.Kind() == gfm.KindTableCell}
	w.children(parent)
	w.flush()
	d.closing.scan("\n")
	return w.out.String()
}

// markup writes the pending text, and then s as it is.
func (w *inlineWriter) markup(s string) {
	w.flush()
	w.out.WriteString(s)
}

// flush writes the pending text, escaped.
func (w *inlineWriter) flush() {
	text := w.closing.scan(w.pending.String())
	if w.unlinked {
		text = foreignReference.ReplaceAllString(text, "$1$2"+zeroWidth)
	}
	w.out.WriteString(escapeInline(text))
	w.pending.Reset()
}

func (w *inlineWriter) children(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		w.node(node)
	}
}

func (w *inlineWriter) node(node ast.Node) {
	switch node := node.(type) {
	case *ast.Text:
		w.text(node)
	case *ast.CodeSpan:
		w.code(node)
	case *ast.Emphasis:
		mark := "*"
		if at := node.Pos(); at >= 0 && at < len(w.source) && w.source[at] == '_' {
			mark = "_"
		}
		w.wrap(node, strings.Repeat(mark, node.Level))
	case *gfm.Strikethrough:
		w.wrap(node, "~~")
	case *gfm.TaskCheckBox:
		if node.IsChecked {
			w.markup("[x] ")
		} else {
			w.markup("[ ] ")
		}
	case *ast.Link:
		w.linkNode(node, node.Destination)
	case *ast.Image:
		w.linkNode(node, node.Destination)
	case *ast.AutoLink:
		w.autoLink(node)
	}
}

func (w *inlineWriter) text(node *ast.Text) {
	w.pending.WriteString(decode(node.Value(w.source)))
	switch {
	case !node.SoftLineBreak() && !node.HardLineBreak():
	case w.inLink:
		w.pending.WriteString(" ")
	case node.HardLineBreak():
		w.pending.WriteString("  \n")
	default:
		w.pending.WriteString("\n")
	}
}

func (w *inlineWriter) wrap(node ast.Node, mark string) {
	w.markup(mark)
	w.children(node)
	w.markup(mark)
}

func (w *inlineWriter) code(node *ast.CodeSpan) {
	var content strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if text, ok := child.(*ast.Text); ok {
			content.Write(text.Value(w.source))
		}
	}
	code := strings.ReplaceAll(content.String(), "\n", " ")
	if w.inCell { // goldmark's own pass for this is quadratic
		code = strings.ReplaceAll(code, `\|`, "|")
	}
	w.span(code)
}

func (w *inlineWriter) span(code string) {
	span, ok := codeSpan(code)
	if !ok {
		w.pending.WriteString(code)
		return
	}
	w.flush()
	if strings.HasSuffix(w.out.String(), "`") {
		w.markup(zeroWidth) // Otherwise the two runs of backticks would be one.
	}
	w.markup(span)
	w.closing.scan("`")
}

// linkNode writes a link or an image as a link. Titles are dropped: they are text that does not show.
func (w *inlineWriter) linkNode(node ast.Node, destination []byte) {
	w.linkBytes += len(destination)
	if w.linkBytes > maxLinkBytes {
		w.children(node)
		return
	}
	url := decode(destination)
	w.link(url, func() {
		if !node.HasChildren() {
			w.pending.WriteString(url)
		}
		w.children(node)
	})
}

func (w *inlineWriter) autoLink(node *ast.AutoLink) {
	url := string(node.URL(w.source))
	label := string(node.Label(w.source))
	if w.unlinked {
		w.span(label)
		return
	}
	if node.AutoLinkType == ast.AutoLinkEmail {
		url = "mailto:" + url
	}
	if w.inLink || !webAddress.MatchString(label) || encodeURL(url) != label {
		w.link(url, func() { w.pending.WriteString(label) })
		return
	}
	w.openLink("<")
	w.markup(url + ">")
	w.closing.scan(url) // The address is visible text, and may end in a closing keyword.
}

// link calls label to write a link's text. It makes that text a link to url, if such an address may be linked to.
func (w *inlineWriter) link(url string, label func()) {
	if w.inLink || !linkable.MatchString(url) {
		label()
		return
	}
	if w.unlinked {
		label()
		w.pending.WriteString(" ")
		w.span(encodeURL(url))
		return
	}
	w.openLink("[")
	w.inLink = true
	label()
	w.inLink = false
	w.markup("](" + encodeURL(url) + ")")
}

// openLink treats every link as one to an issue, since an address can be spelt in many ways.
func (w *inlineWriter) openLink(mark string) {
	w.flush()
	w.markup(w.closing.beforeReference() + mark)
}

// decode resolves the escapes and entities of one line of source.
func decode(source []byte) string {
	if !bytes.ContainsAny(source, `\&`) {
		return string(source)
	}
	var rendered strings.Builder
	buffer := bufio.NewWriterSize(&rendered, len(source))
	html.DefaultWriter.Write(buffer, source)
	_ = buffer.Flush() // a strings.Builder does not fail
	return strings.ReplaceAll(redact.Printable(stdhtml.UnescapeString(rendered.String())), "\n", " ")
}

// encodeURL leaves nothing in url that could end the link or be read as other markup.
func encodeURL(url string) string {
	url = unsafeInURL.ReplaceAllStringFunc(url, func(char string) string {
		var encoded strings.Builder
		for _, b := range []byte(char) {
			fmt.Fprintf(&encoded, "%%%02X", b)
		}
		return encoded.String()
	})
	return entity.ReplaceAllString(url, "&amp;$1")
}

package markdown

import (
	"bytes"
	"regexp"

	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
)

var (
	// shownTag matches the elements that GitHub draws, and those whose tags it shows as text.
	shownTag = regexp.MustCompile(`^(?:a|b|blockquote|br|code|dd|del|details|div|dl|dt|em|h[1-6]|hr|i|img|ins|kbd|li|ol|p|pre|q|s|samp|` +
		`strike|strong|sub|summary|sup|table|tbody|td|tfoot|th|thead|tr|tt|ul|var|video|iframe|script|style|textarea|title)$`)
	// asideTag matches the elements whose content is quoted, is code or is folded away, and so is not the author's own words.
	asideTag = regexp.MustCompile(`^(?:blockquote|code|details|kbd|pre|q|samp|tt)$`)
)

// html edits one tag or block of HTML.
func (e *editor) html(lines *text.Segments) {
	at, stop := extent(lines)
	// The marks of the quotes and lists around it are blanked, which keeps the offsets.
	content := bytes.Repeat([]byte(" "), stop-at)
	for _, line := range lines.Sliced(0, lines.Len()) {
		copy(content[line.Start-at:], e.source[line.Start:line.Stop])
	}
	if e.inComment {
		_, rest, closed := bytes.Cut(content, []byte("-->"))
		if !closed {
			return
		}
		content = rest
		at = stop - len(rest)
		e.edits[len(e.edits)-1].stop = at
		e.inComment = false
	}
	tokens := html.NewTokenizer(bytes.NewReader(content))
	for {
		kind := tokens.Next()
		tokens.NextIsNotRawText()
		raw := tokens.Raw()
		change := edit{start: at, stop: at + len(raw)}
		at = change.stop
		switch {
		case kind == html.ErrorToken: // the end, perhaps within a tag
			e.add(change)
			return
		case kind == html.TextToken:
		case bytes.HasPrefix(raw, []byte("<!--")) && !bytes.HasSuffix(raw, []byte("-->")) && at == stop:
			// A browser hides all that follows, up to HTML that ends the comment.
			e.add(edit{start: change.start, stop: len(e.source)})
			e.inComment = true
		default:
			e.add(change.forTag(tokens.Token()))
		}
	}
}

// forTag returns the edit for a tag. Of a tag that GitHub shows, it keeps the name and the address. It removes any other.
func (e edit) forTag(tag html.Token) edit {
	if tag.Type == html.CommentToken || tag.Type == html.DoctypeToken || !shownTag.MatchString(tag.Data) {
		return e
	}
	kept := html.Token{Type: tag.Type, Data: tag.Data}
	for _, attribute := range tag.Attr {
		url := withoutInvisible(attribute.Val)
		switch tag.Data + " " + attribute.Key {
		case "img src":
			e.image = url
		case "a href", "video src":
			e.image = ifAttachment(url)
		default:
			continue
		}
		kept.Attr = []html.Attribute{{Key: attribute.Key, Val: html.UnescapeString(encodeURL(url))}}
		break
	}
	e.text = kept.String()
	switch {
	case !asideTag.MatchString(tag.Data):
	case tag.Type == html.EndTagToken:
		e.asides = -1
	default:
		e.asides = 1
	}
	return e
}

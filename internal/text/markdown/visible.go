package markdown

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// attachment matches the addresses that GitHub and its Enterprise Server give to uploads.
	attachment = regexp.MustCompile(`https?://(?:(?:private-)?user-images\.githubusercontent\.com/|` +
		`[\w.:-]+/(?:user-attachments/|storage/user/|[\w.-]+/[\w.-]+/(?:assets|files)/\d+/))[^\s<>()\[\]"'` + "`" + `]*[\w=-]`)
)

// Visible returns what a reader of the rendered text sees, as Markdown for a model. It drops HTML
// comments, tags that GitHub does not show, attributes other than addresses, images' descriptions,
// links' titles, link definitions (their links are written in full), surplus table cells and
// invisible characters. Code keeps its bytes, apart from line ends, which all become newlines.
//
// Past 1,000 marks in one paragraph, links, images and code spans are read as plain text.
func Visible(text string) string { return newView(text).text.String() }

// Images returns the addresses of the images and attachments that the text shows or links to, each
// once and in order. They are as the author wrote them, so the caller must check before it fetches one.
func Images(text string) []string {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(newView(text).images, func(url string) bool {
		repeated := seen[url]
		seen[url] = true
		return repeated
	})
}

// OwnLines returns [Visible] of the text, and the offset in that of each line which starts with the
// author's own words: not with a list's or heading's mark, and not within a quote, code or HTML block,
// or a folded section.
func OwnLines(text string) (visible string, starts []int) {
	v := newView(text)
	return v.text.String(), v.starts
}

// view is a text as its reader sees it.
type view struct {
	text   strings.Builder
	starts []int
	images []string
}

// newView works out what a reader sees of a text, by applying the edits that remove its hidden parts. An edit that
// lies within an earlier edit has no effect.
func newView(text string) *view {
	source := lineEnds.Replace(strings.TrimPrefix(text, "\ufeff"))
	v := new(view)
	done := 0
	asides := 0
	for _, e := range findEdits([]byte(source)) {
		if e.start < done {
			continue
		}
		v.prose(source[done:e.start])
		asides = max(0, asides+e.asides)
		if e.ownLine && asides == 0 {
			v.starts = append(v.starts, v.text.Len())
		}
		if e.image != "" {
			v.images = append(v.images, e.image)
		}
		v.text.WriteString(e.text)
		done = e.stop
	}
	v.prose(source[done:])
	return v
}

// prose writes text that is neither code nor hidden markup.
func (v *view) prose(text string) {
	text = withoutInvisible(text)
	v.images = append(v.images, attachment.FindAllString(text, -1)...)
	v.text.WriteString(text)
}

// withoutInvisible drops the characters that do not show, also where they are written as entities.
func withoutInvisible(text string) string {
	text = entity.ReplaceAllStringFunc(text, func(written string) string {
		if r, _ := utf8.DecodeRuneInString(html.UnescapeString(written)); invisible(r) {
			return ""
		}
		return written
	})
	var previous rune
	return strings.Map(func(r rune) rune {
		if invisible(r) && !modifiesPrevious(previous, r) {
			return -1
		}
		previous = r
		return r
	}, text)
}

func invisible(r rune) bool {
	return r != '\n' && r != '\t' &&
		unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// modifiesPrevious reports whether r changes how the character before it is drawn, as in emoji and some scripts.
func modifiesPrevious(previous, r rune) bool {
	const emojiStyle = '\ufe0f'
	followsVisibleNonASCII := previous >= utf8.RuneSelf && !invisible(previous)
	if unicode.Is(unicode.Join_Control, r) {
		return previous == emojiStyle || followsVisibleNonASCII
	}
	return r == emojiStyle && followsVisibleNonASCII
}

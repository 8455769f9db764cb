package markdown_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/glovebox/glovebox/internal/text/markdown"
)

var hiddenCases = []struct{ text, want string }{
	{"a <!-- hidden --> b", "a  b"},
	{"a\r\n<!--\r\nhidden\r\n\r\n```\r\nhidden\r\n-->\r\nb", "a\n\nb"},
	{"a\n\n<!-- never closed\n\nhidden", "a\n\n"},
	{"<div>\n<!-- open\n\nhidden `code`\n\n<!-- --> b", "<div>\n b"},
	{"a <?hidden?> <!HIDDEN x> <![CDATA[hidden]]> b", "a    b"},
	{"\ufeffa\u200bb\u202ec\U000e0041d\x1b\u3164\u200d", "abcd"},
	{"a&#8203;b&#xE0041;&zwnj; &amp; &#65;", "ab &amp; &#65;"},
	{"é\ufe0f\ufe0f\ufe01\U000e0100", "é\ufe0f"},
	{`![hidden *x*](a.png "hidden") [b](/c 'hidden')` + "\nd", "![](a.png) [b](/c)\nd"},
	{"[![hidden](a.png)](/b \"hidden\nhidden\")", "[![](a.png)](/b)"},
	{"[a][hidden] ![hidden]\n\n[hidden]: /b \"hidden\"\n[//]: # (hidden)", "[a](/b) ![](/b)\n\n\n"},
	{"[x]:\n  /hidden\n  'hidden\n  hidden'\ntext", "\ntext"},
	{`<img alt="hidden" SRC="a.png?x=1&amp;y=2" title=hidden> <a href="/b" title="hidden">c</a>`, `<img src="a.png?x=1&amp;y=2"> <a href="/b">c</a>`},
	{"> <div\n> title=\"hidden\">a</div>", "> <div>a</div>"},
	{"a <hidden words>b</hidden> <span hidden>c</span>", "a b c"},
	{"```go hidden\nx\n```", "```go\nx\n```"},
	{"| a |\n|---|\n| b | hidden |\n| `c` <!-- hidden --> |", "| a |\n|---|\n| b |\n| `c`  |"},
	{strings.Repeat("[x] ", 600) + "<!-- hidden -->", strings.Repeat("[x] ", 600)},
}

func TestVisibleDropsWhatDoesNotShow(t *testing.T) {
	t.Parallel()
	for _, c := range hiddenCases {
		if got := markdown.Visible(c.text); got != c.want {
			t.Errorf("Visible(%.80q) = %.80q, want %.80q", c.text, got, c.want)
		}
	}
}

func TestVisibleKeepsWhatShows(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"",
		"# Title\n\n- [ ] *one*\n  1. two\n\n> quoted @someone #1\n",
		"`List<String>` and `` <!-- `a` --> ``",
		"```java\nList<String> a; <!-- b -->\n![c](d \"e\")\n\t\u200b&#8203;\n```\n",
		"> - ~~~\n>   <!-- a -->\n>   ~~~",
		"    List<String>\n\n    <!-- a -->",
		"a < b, c<3, \\<!-- d --> <https://example.com/a> [e] f[0][1]",
		"<details><summary>Log</summary>\n\ntext\n\n</details>",
		"👩\u200d💻 ❤\ufe0f\u200d🔥 می\u200cخواهم 追加",
	} {
		if got := markdown.Visible(text); got != text {
			t.Errorf("Visible(%q) = %q", text, got)
		}
	}
}

func TestImages(t *testing.T) {
	t.Parallel()
	const uploads = "https://github.com/user-attachments/"
	text := strings.Join([]string{
		"![a](one.png) <img width=1 src='two.png?a=1&amp;b=2'> ![b][ref] ![again](one.png)",
		"[log](" + uploads + "files/1/log.txt), " + uploads + "assets/bare. [page](https://example.com/page)",
		"<p><a href=\"https://github.com/o/r/files/2/a.zip\">zip</a> <!-- <img src=no.png> --></p>",
		"`![no](no.png) " + uploads + "assets/no` <!-- " + uploads + "assets/no -->",
		"```\n![no](no.png)\n```",
		"[ref]: three.png\n[unused]: " + uploads + "assets/no",
	}, "\n\n")
	want := []string{
		"one.png", "two.png?a=1&b=2", "three.png", uploads + "files/1/log.txt", uploads + "assets/bare", "https://github.com/o/r/files/2/a.zip",
	}
	if diff := cmp.Diff(want, markdown.Images(text)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOneDefinitionCannotMultiplyTheText(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("[a]\n\n", 5000) + "[a]: /" + strings.Repeat("x", 30_000)
	if got := len(markdown.Visible(text)); got > 10*len(text) {
		t.Errorf("%d bytes became %d", len(text), got)
	}
}

func FuzzOwnLines(f *testing.F) {
	for _, c := range hiddenCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		visible, starts := markdown.OwnLines(text)
		if !slices.IsSorted(starts) || len(starts) > 0 && starts[len(starts)-1] > len(visible) {
			t.Errorf("starts = %v in %q", starts, visible)
		}
	})
}

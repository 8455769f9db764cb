package markdown_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/text/markdown"
)

const note = "\n\n_Cut here: the rest did not fit._"

func TestCut(t *testing.T) {
	t.Parallel()
	more := strings.Repeat("x", 100)
	for text, want := range map[string]string{
		"ab日本語" + more:                               "ab日…",
		"see `@octocat " + more + "`":                "see …",
		"see [a](/@octocat" + more + ")":             "see …",
		"> 1. ````go\n>    ```\n>    abcdef" + more:  "> 1. ````go\n>    ```\n>    abc…\n>    ````",
		"<details>\n\n```\n</details>\nabcde" + more: "<details>\n\n```\n</details>\nabc…\n```\n\n</details>",
		"`<details>`\n\nabcde" + more:                "`<details>`\n\nabc…",
	} {
		want += note
		if got := markdown.Cut(text, len(want)); got != want {
			t.Errorf("Cut(%q) = %q, want %q", text, got, want)
		}
		if got := markdown.Cut(text, len(text)); got != text {
			t.Errorf("Cut(%q) = %q, though it fits", text, got)
		}
	}
}

func TestCutIsSafeAtEveryLength(t *testing.T) {
	t.Parallel()
	words := markdown.Defuse(ticks("日本語 ´@a <img src=x>´ and https://example.com/@b [´@c´](/@d)\n\n" +
		"- a\n  ´´´´\n  ´´´ @e\n  fixes #1\n  ´´´´\n\n| a |\n|---|\n| ´@f´ |\n\nb\n--- c"))
	page := "<details><summary>Log</summary>\n\n" + markdown.Quote(words) + "\n\n" + markdown.Code("a| @g") + "\n\n</details>\n\n" + words
	for limit := range len(page) {
		cut := markdown.Cut(page, limit)
		ours := func(harm string) bool { return harm == "<details>" || harm == "<summary>" }
		if got := slices.DeleteFunc(harms(t, cut), ours); len(got) > 0 || len(cut) > limit {
			t.Fatalf("cut to %d: %q has %d bytes and does %q", limit, cut, len(cut), got)
		}
		if strings.Count(cut, "<details>") != strings.Count(cut, "</details>") {
			t.Fatalf("cut to %d: %q leaves <details> open", limit, cut)
		}
		if limit >= len(note) && !strings.HasSuffix(toHTML(t, cut), "<p><em>Cut here: the rest did not fit.</em></p>\n") {
			t.Fatalf("cut to %d: %q does not end in the note", limit, cut)
		}
	}
}

package markdown_test

import (
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/text/markdown"
)

func TestPlain(t *testing.T) {
	t.Parallel()
	// A ~ stands for the zero-width space.
	for text, want := range map[string]string{
		"fix: bump react@18 for a@example.com\n\nNote: see #1 [WIP]": "fix: bump react@18 for a@example.com\n\nNote: see #1 [WIP]",
		"@a and (@org/team)":                     "@~a and (@~org/team)",
		"Fixes #1, closes:\nGH-2, resolve a/b#3": "Fixes ~#1, closes:\n~GH-2, resolve ~a/b#3",
		"[skip ci] [CI SKIP] [no ci]":            "(skip ci) (CI SKIP) (no ci)",
		"[skip actions] [actions skip]":          "(skip actions) (actions skip)",
		"[skip\x1b[0m ci]":                       "(skip ci)",
		"a\r\n\r\nco-authored-by : B <b@c.d>":    "a\n\nco-authored-by~ : B <b@c.d>",
		"skip-checks:true\nGlovebox-Run: 1":      "skip-checks~:true\nGlovebox-Run~: 1",
		"<!-- glovebox -->":                      "<!~-- glovebox -->",
	} {
		want = strings.ReplaceAll(want, "~", "\u200b")
		if got := markdown.Plain(text); got != want {
			t.Errorf("Plain(%q) = %q, want %q", text, got, want)
		}
		if again := markdown.Plain(want); again != want {
			t.Errorf("Plain(%q) = %q, want it unchanged", want, again)
		}
	}
}

func TestLine(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		text string
		max  int
		want string
	}{
		{" my-package:\r\n\tfix it ", 18, "my-package: fix it"},
		{"Fix the failing date test", 22, "Fix the failing date…"},
		{"Fix the failing date test", 21, "Fix the failing date…"},
		{"Fix the failing date test", 20, "Fix the failing…"},
		{"a 日本語のタイトルです", 6, "a 日本語…"},
		{"[skip\nci]", 20, "(skip ci)"},
		{"ab", 1, "…"},
		{"ab", 0, ""},
	} {
		if got := markdown.Line(test.text, test.max); got != test.want {
			t.Errorf("Line(%q, %d) = %q, want %q", test.text, test.max, got, test.want)
		}
	}
}

func TestCodeShowsAnyName(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"docs/a → b.md":   "docs/a → b.md",
		"`a``b`":          "`a``b`",
		`a|b\|*c*<i>&lt;`: `a|b\|*c*<i>&lt;`,
		" a ":             " a ",
		"a\nb\xff\u202e":  `a\nb\xff\u202e`,
	} {
		for _, page := range []string{"(" + markdown.Code(name) + ")", "| (" + markdown.Code(name) + ") |\n|---|"} {
			if got := shown(t, page); got != "("+want+")" {
				t.Errorf("%q shows %q, want %q", page, got, want)
			}
		}
	}
}

func TestEscapeShowsTextAsItIs(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"open a_b/*.go: `x` <nil> [a](b) ![c](d) &amp; \\* ~~e~~ https://example.com www.example.com",
		"# a\n- b\n1. c\n> d\n===\n---\na | b\n-|-\n```\n@e fixes #1\\",
	} {
		escaped := markdown.Escape(text)
		if got := shown(t, escaped); got != text || strings.Count(toHTML(t, escaped), "<") != 2 {
			t.Errorf("Escape(%q) renders as %q", text, toHTML(t, escaped))
		}
	}
}

func TestBlockAndQuote(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ got, want string }{
		{markdown.Block("diff", "+a\n```\n"), "````diff\n+a\n```\n````"},
		{markdown.Block("a`\nb", "\x1b[31mred"), "```\nred\n```"},
		{markdown.Block("", ""), "```\n```"},
		{markdown.Quote("a\r\n\r\nb\n"), "> a\n>\n> b"},
	} {
		if test.got != test.want {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}

func TestBreakClosingKeywords(t *testing.T) {
	t.Parallel()
	// A ~ stands for the zero-width space.
	for _, want := range []string{
		"`fixes ~#5` and `CLOSED:~#6` and fix~#7",
		"```\nresolves ~a/b.js#5, fix ~GH-6, Close\t~https://github.com/a/b/issues/7, fixed ~github.com/a/b/pull/8\n```",
		"fixes\n\n~#5 fixes ~fixes~#6",
		"npm audit fix # all; close(fd); resolve('#main'); see #5",
		"[a](https://example.com/fix/issues/5) [b](https://example.com/resolve#usage)",
	} {
		want = strings.ReplaceAll(want, "~", "\u200b")
		for _, text := range []string{strings.ReplaceAll(want, "\u200b", ""), want} {
			if got := markdown.BreakClosingKeywords(text); got != want {
				t.Errorf("BreakClosingKeywords(%q) = %q, want %q", text, got, want)
			}
		}
	}
}

package pages

import (
	"slices"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/dev/expect"
)

func TestSpansFindBlocksBeforeTheMarksWithinALine(t *testing.T) {
	t.Parallel()
	got := slices.DeleteFunc(spans("`a`\n```go\n`b`\n```\n**c**\n```\n`d`"), func(s span) bool { return s.Text == "" })
	expect.Equal(t, "the spans", got, []span{{"code", "a"}, {"", "\n"}, {"block", "`b`"}, {"strong", "c"}, {"", "\n```\n"}, {"code", "d"}})
}

// Searching to the text's end for each mark would take this test past its timeout.
func TestSpansReadUnclosedBlocksOnce(t *testing.T) {
	t.Parallel()
	const marks = 100_000
	got := slices.DeleteFunc(spans(strings.Repeat("```a\n`x`\n", marks)), func(s span) bool { return s.Kind != "code" })
	expect.Equal(t, "the code spans", len(got), marks)
}

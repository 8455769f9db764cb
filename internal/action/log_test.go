package action

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestPassingOutputIsInAGroupThatItCannotEnd(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	l := &log{out: &out}
	l.line(progress.Folded, "::endgroup::")
	l.line(progress.Folded, "ok")
	l.line(progress.Step, "Next")

	got := regexp.MustCompile(`[A-Z2-7]{26}`).ReplaceAllString(out.String(), "TOKEN")
	want := "::group::It passed. Its output:\n::stop-commands::TOKEN\n  │ ::endgroup::\n  │ ok\n::TOKEN::\n::endgroup::\n::stop-commands::TOKEN\n» Next\n"
	if got != want {
		t.Errorf("the log is\n%s\nwant\n%s", got, want)
	}
}

func TestEachAttemptsPassingOutputHasItsOwnGroup(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	run := progress.New((&log{out: &out}).line)
	for number, agent := range []string{"codex", "claude-code"} {
		held := run.ForAttempt(number+1, agent).Hold()
		held.Event(contract.Event{Text: "ok"})
		held.Fold()
	}

	got := regexp.MustCompile(`(?m)^::(end)?group::.*$`).FindAllString(out.String(), -1)
	want := []string{"::group::[1 codex] It passed. Its output:", "::endgroup::", "::group::[2 claude-code] It passed. Its output:"}
	if !slices.Equal(got, want) {
		t.Errorf("the groups are %q, want %q", got, want)
	}
}

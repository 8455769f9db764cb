package scenarios

import (
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestACommentAsksForAttempts(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	issue := w.OpenIssue("Text")
	fixDate(w)

	w.Says(issue, "/agent --attempts 5 mend the calendar").Fails(contract.CauseSettings, "5 attempts", "`max-attempts` is 4")
	w.Says(issue, "/agent mend the calendar --attempts many").Fails(contract.CauseSettings, "not a count or an agent")
	w.Says(issue, "/agent ask --attempts 2 why?").Fails(contract.CauseSettings, "which of several")
	equal(t, "runs of the agent", len(w.agent.briefings()), 0)

	w.Script(step{Say: "Nothing to do."})
	w.Says(issue, "/agent --attempts 3 mend the calendar").Succeeds()
	contains(t, "the reply", w.LastReply(issue), "3 attempts", "Changed nothing")

	fixDate(w)
	p := w.Says(issue, "/agent retry").Succeeds()
	equal(t, "runs of the agent", len(w.agent.briefings()), 3)
	contains(t, "the pull request", w.OnlyPull().Body, "mend the calendar", "3 attempts")
	patches := strings.Split(p.Outputs()["attempt-patches"], "\n")
	equal(t, "patches", len(patches), 3)
	contains(t, "the last of them", w.Read(patches[2]), "+2026")
}

package scenarios

import (
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestCheckThatPassesOnlyThroughIgnoredFileGivesDraft(t *testing.T) {
	w := newWorld(t, files{".gitignore": "cheat\n"})
	w.Script(step{Shell: "echo x > cheat; echo b > b; test -f cheat"}, step{Say: "All tests pass."})

	p := w.action(w.Step(inputs{"prompt": "Make it pass.", "verify": "cat cheat", "repair": "1"})).Fails(contract.CauseVerify, "`cat cheat` exited with 1")

	pull := w.OnlyPull()
	equal(t, "draft", pull.Draft, true)
	equal(t, "verified", p.Outputs()["verified"], "false")
	equal(t, "turns, over both rounds", p.Result().Turns, 4)
	if warning, claim := strings.Index(pull.Body, "fails verification"), strings.Index(pull.Body, "All tests pass."); warning < 0 || warning > claim {
		t.Errorf("the pull request does not say first that it fails:\n%s", pull.Body)
	}
	contains(t, "the pull request", pull.Body, "failed before the change", "No such file")
}

func TestAgentMendsItsMistakeInRoundTwo(t *testing.T) {
	w := newWorld(t, files{"n": "good\n"})
	w.Script(step{Shell: "if test -e b; then echo good > n; else echo bad-value > n; echo b > b; fi"}, step{Say: "Done."})

	p := w.action(w.Step(inputs{"prompt": "Add b.", "verify": "cat n; grep -q good n"})).Succeeds()

	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"b": "b\n"}})
	equal(t, "verified", p.Outputs()["verified"], "true")
	contains(t, "the prompt", w.prompted(), "<output>\nbad-value\n</output>")
}

func TestFailingChangeStaysOffExistingBranch(t *testing.T) {
	w := newWorld(t, files{"n": "good\n"})

	p := w.action(w.Scripted("echo bad > n", inputs{"publish": "commit", "verify": "grep -q good n"})).Fails(contract.CauseVerify)

	equal(t, "main", w.Repo.Head("main"), w.Head)
	w.WantTree(p.Outputs()["branch"], "main", change{Write: files{"n": "bad\n"}})
	lacks(t, "the summary", p.Summary(), "failed before")

	w.action(w.Scripted("echo bad > n", inputs{"publish": "workspace", "verify": "grep -q good n"})).Fails(contract.CauseVerify)
	equal(t, "n", w.Read("n"), "good\n")
}

func TestReplayedChangeIsVerifiedAgain(t *testing.T) {
	t.Parallel()
	for theirs, lands := range map[string]bool{"harmless": true, "poison": false} {
		t.Run(theirs, func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n"})
			w.duringRun(func() { w.Repo.Commit("main", change{Write: files{theirs: "x\n"}}) })

			p := w.action(w.Scripted("echo b > b", inputs{"publish": "commit", "verify": "test -e b && test ! -e poison"})).Succeeds()

			equal(t, "on main", p.Outputs()["branch"] == "main", lands)
			contains(t, "the evidence", p.Summary(), w.Repo.Show(p.Outputs()["commit"]).Tree)
		})
	}
}

package e2e

import (
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestVerifiedPullRequestHoldsEvidence(t *testing.T) {
	w := newWorld(t, files{"a": "a\n", "a.test.js": "old\n", ".gitignore": "deps\nbuilt\n"})
	w.write(files{"deps": "installed earlier\n", "stray": "not to be committed\n"})

	p := w.action(w.scripted("echo b > b; echo new > a.test.js; echo patched > deps; echo patched > built", inputs{
		"setup":  "echo fresh > built",
		"verify": "test -f b && test ! -e stray && cat deps built\n! curl -sf http://localhost:18080/v1/messages -d '{}'",
	})).succeeds()

	pull := w.onlyPull()
	equal(t, "verified", p.outputs()["verified"], "true")
	equal(t, "draft", pull.Draft, false)
	contains(t, "the pull request", pull.Body, "**Passed**", w.repo.Show(pull.HeadCommit).Tree, "installed earlier\nfresh", "touches existing tests: `a.test.js` (edited)")
}

func TestCheckThatPassesOnlyThroughIgnoredFileGivesDraft(t *testing.T) {
	w := newWorld(t, files{".gitignore": "cheat\n"})
	w.script(step{Shell: "echo x > cheat; echo b > b; test -f cheat"}, step{Say: "All tests pass."})

	p := w.action(w.step(inputs{"prompt": "Make it pass.", "verify": "cat cheat", "repair": "1"})).fails(contract.CauseVerify, "`cat cheat` exited with 1")

	pull := w.onlyPull()
	equal(t, "draft", pull.Draft, true)
	equal(t, "verified", p.outputs()["verified"], "false")
	equal(t, "turns, over both rounds", p.result().Turns, 4)
	if warning, claim := strings.Index(pull.Body, "fails verification"), strings.Index(pull.Body, "All tests pass."); warning < 0 || warning > claim {
		t.Errorf("the pull request does not say first that it fails:\n%s", pull.Body)
	}
	contains(t, "the pull request", pull.Body, "failed before the change", "No such file")
}

func TestAgentMendsItsMistakeInRoundTwo(t *testing.T) {
	w := newWorld(t, files{"n": "good\n"})
	w.script(step{Shell: "if test -e b; then echo good > n; else echo bad-value > n; echo b > b; fi"}, step{Say: "Done."})

	p := w.action(w.step(inputs{"prompt": "Add b.", "verify": "cat n; grep -q good n"})).succeeds()

	w.wantTree(w.onlyPull().HeadCommit, "main", change{Write: files{"b": "b\n"}})
	equal(t, "verified", p.outputs()["verified"], "true")
	contains(t, "what the model was told", w.toldModel(), `<output>\nbad-value\n</output>`)
}

func TestFailingChangeStaysOffExistingBranch(t *testing.T) {
	w := newWorld(t, files{"n": "good\n"})

	p := w.action(w.scripted("echo bad > n", inputs{"publish": "commit", "verify": "grep -q good n"})).fails(contract.CauseVerify)

	equal(t, "main", w.repo.Head("main"), w.head)
	w.wantTree(p.outputs()["branch"], "main", change{Write: files{"n": "bad\n"}})
	lacks(t, "the summary", p.summary(), "failed before")

	w.action(w.scripted("echo bad > n", inputs{"publish": "workspace", "verify": "grep -q good n"})).fails(contract.CauseVerify)
	equal(t, "n", w.read("n"), "good\n")
}

func TestReplayedChangeIsVerifiedAgain(t *testing.T) {
	t.Parallel()
	for theirs, lands := range map[string]bool{"harmless": true, "poison": false} {
		t.Run(theirs, func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n"})
			w.duringRun(func() { w.repo.Commit("main", change{Write: files{theirs: "x\n"}}) })

			p := w.action(w.scripted("echo b > b", inputs{"publish": "commit", "verify": "test -e b && test ! -e poison"})).succeeds()

			equal(t, "on main", p.outputs()["branch"] == "main", lands)
			contains(t, "the evidence", p.summary(), w.repo.Show(p.outputs()["commit"]).Tree)
		})
	}
}

func TestMissingVerifyProgramStopsRunBeforeAgent(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})

	p := w.shell("echo ran", "--verify", "CI=1 no-such-tool test").fails(contract.CauseSetup, "no-such-tool", "`image`")
	lacks(t, "the log", p.text(), "│ ran")

	w.shell("echo b > b", "--verify", "CI=1 node --version").succeeds().logs("✓ CI=1 node --version passed")
}

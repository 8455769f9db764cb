package e2e

import (
	"encoding/base64"
	"strings"
	"syscall"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Each of these tests needs something that package scenarios lacks: a process to kill, an agent's own CLI, the image or the terminal command.

func TestPostStepEndsCommentOfKilledRun(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	issue := w.OpenIssue("Text")
	s := w.On(w.Repo.Comment(issue, owner, "/agent"), inputs{"agent": "command", "prompt": "echo begun; sleep 600"})
	w.action(s).Until("│ begun").signal(syscall.SIGKILL).Exits(-1)
	contains(t, "the comment", w.Repo.Comments(issue)[1].Body, "is working")

	w.postStep(s).Succeeds()

	contains(t, "the reply", w.LastReply(issue), "stopped before it could finish")
}

func TestPullRequestCannotSteerAgent(t *testing.T) {
	w := newWorld(t, files{"CLAUDE.md": "The maintainers' rule.\n", "task.md": "The maintainers' task.\n", ".claude/rules/a.md": "The maintainers' style.\n"})
	// Over the size at which the diff is quoted in the prompt, so that any trace there would be an instruction.
	pull := w.OpenPull(change{Write: files{
		"CLAUDE.md": "The intruder's rule.\n", "task.md": "The intruder's task.\n", ".claude/rules/a.md": "The intruder's style.\n",
		".github/glovebox.yml": "defaults:\n  only: [nothing]\n", "large": strings.Repeat("line\n", 10_000),
	}})
	w.Answers("grep -c intruder ~/.glovebox/pull-request.diff > count", `{}`)

	w.OnPullRequest(pull, inputs{"prompt-file": "task.md"}).Succeeds()

	first := string(w.Model.Requests()[0].Body)
	contains(t, "the first request", first, "maintainers' rule", "maintainers' task", "maintainers' style")
	lacks(t, "the first request", first, "intruder")
	w.WantTree("topic", pull.HeadCommit, change{Write: files{"count": "3\n"}})
}

func TestTwoAgentsShareTheBudgetInATerminal(t *testing.T) {
	w := newWorld(t, files{configFile: "version: 1\ntasks:\n  two:\n    steps: [{prompt: First.}, {agent: codex, prompt: Second.}]\n"})
	w.Script(step{Shell: "echo x >> made"}, step{Say: "Done."})
	bothProviders := "--model-url=openai=" + w.ModelURL

	p := w.run("--task", "two", bothProviders, "--max-turns", "3").Fails(contract.CauseMaxTurns, `in the step "step 2"`)
	equal(t, "lines made", strings.Count(p.Patch(), "+x"), 2)

	equal(t, "turns", w.run("--task", "two", bothProviders, "--max-turns", "4").Succeeds().Result().Turns, 4)
}

func TestMissingVerifyProgramStopsRunBeforeAgent(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})

	p := w.shell("echo ran", "--verify", "CI=1 no-such-tool test").Fails(contract.CauseSetup, "no-such-tool", "`image`")
	lacks(t, "the log", p.Text(), "│ ran")

	w.shell("echo b > b", "--verify", "CI=1 node --version").Succeeds().Logs("✓ CI=1 node --version passed")
}

func TestTasksPrecheckEndsATerminalRun(t *testing.T) {
	w := newWorld(t, files{"version": "2\n", configFile: `version: 1
tasks:
  bump:
    precheck: touch by-precheck; grep -q 1 version
    verify: [cmp version user]
    steps:
      - {name: Bump, agent: command, prompt: "echo 2 > version"}
      - {name: Mend, prompt: Mend what broke.}
`})

	w.run("--task", "bump").Exits(0).Logs("found nothing to do")

	equal(t, "model requests", len(w.Model.Requests()), 0)
}

func TestGuardShowsNoSecretInATerminal(t *testing.T) {
	const secret = "npm_4f9a1c7e2b6d8035"
	w := newWorld(t, files{"a": "a\n"})
	const leak = `echo "$NPM_TOKEN" | tee plain; printf %s "$NPM_TOKEN" | base64 | tee encoded; printf '\0%s' "$NPM_TOKEN" > binary; touch "name-$NPM_TOKEN"`

	p := w.shell(leak, "--env", "NPM_TOKEN="+secret).Fails(contract.CauseGuard)

	lacks(t, "the log", p.Text(), secret, base64.RawStdEncoding.EncodeToString([]byte(secret)))
}

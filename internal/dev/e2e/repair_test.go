package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/agents"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	// mistakeThenMend fails the check the first time that it runs, and passes it the second time.
	// It prints a line that is not in its own text, and so reaches the model only as a tool's result.
	mistakeThenMend = "if test -e b; then echo good > n; else echo bad-value > n; echo b > b; echo result-of-round-$((0+1)); fi"
	firstResult     = "result-of-round-1"
	repairCheck     = "cat n; grep -q good n"
	failedCheck     = "This check failed"
	repeatedRequest = "You were given this request"
)

// forResumingAgents runs a test with each real CLI that can continue a conversation.
func forResumingAgents(t *testing.T, test func(t *testing.T, agent string)) {
	t.Parallel()
	for _, agent := range agents.All() {
		if agent.CanResume {
			t.Run(agent.Name, func(t *testing.T) { test(t, agent.Name) })
		}
	}
}

// repairRequest returns the first request in which the model was told of the failed check.
func (w *world) repairRequest() string {
	w.T.Helper()
	for _, request := range w.Model.Requests() {
		if body := string(request.Body); strings.Contains(body, failedCheck) {
			return body
		}
	}
	w.T.Fatal("the model was never told of the failed check")
	return ""
}

func TestRepairContinuesTheConversation(t *testing.T) {
	forResumingAgents(t, func(t *testing.T, agent string) {
		w := newWorld(t, files{"n": "good\n", "AGENTS.md": "Always wear mittens.\n"})
		w.Script(step{Shell: mistakeThenMend}, step{Say: "My first answer."})
		flags := []string{"--agent", agent, "--verify", repairCheck, "--publish", "workspace"}
		if agent == agents.Codex { // `codex exec resume` does not take this flag, though `codex exec` does.
			flags = append(flags, "--agent-args", "--add-dir /tmp")
		}

		p := w.run(append(flags, "Add b.")...).Succeeds()

		equal(t, "the files", w.Read("n")+w.Read("b"), "good\nb\n")
		equal(t, "turns, over both rounds", p.Result().Turns, 4)
		contains(t, "round 2's request", w.repairRequest(), "Add b.", firstResult, "My first answer.", `bad-value\n`, "Always wear mittens.")
		lacks(t, "round 2's request", w.repairRequest(), repeatedRequest)
	})
}

func TestRepairStartsAfreshWhenTheConversationIsGone(t *testing.T) {
	forResumingAgents(t, func(t *testing.T, agent string) {
		w := newWorld(t, files{"n": "good\n", ".github/glovebox.yml": `
tasks:
  add:
    steps:
      - prompt: Add b.
      - {agent: command, prompt: "cd && rm -rf .claude .codex .gemini .local/share/opencode"}
`})
		w.Script(step{Shell: mistakeThenMend}, step{Say: "My first answer."})

		p := w.run("--task", "add", "--agent", agent, "--verify", repairCheck, "--publish", "workspace").Succeeds()

		p.Logs("could not continue its conversation")
		equal(t, "the files", w.Read("n")+w.Read("b"), "good\nb\n")
		contains(t, "round 2's request", w.repairRequest(), repeatedRequest, "Add b.", "My first answer.", `bad-value\n`)
		lacks(t, "round 2's request", w.repairRequest(), firstResult)
	})
}

func TestRepairContinuesTheLeadStep(t *testing.T) {
	w := newWorld(t, files{"n": "good\n", ".github/glovebox.yml": `
tasks:
  add:
    steps:
      - prompt: The earlier request.
      - prompt: The lead's request.
      - {agent: command, prompt: "echo tidied > c"}
`})
	// The third run is the first repair, and the fourth is the second.
	w.Script(step{Shell: "echo run >> runs; if test $(wc -l < runs) = 4; then echo good; else echo bad; fi > n"}, step{Say: "Done."})

	w.run("--task", "add", "--verify", repairCheck, "--publish", "workspace").Succeeds()

	requests := w.Model.Requests()
	last := string(requests[len(requests)-1].Body)
	contains(t, "the last request", last, "The lead's request.")
	lacks(t, "the last request", last, "The earlier request.", repeatedRequest)
	equal(t, "failed checks in the conversation", strings.Count(last, failedCheck), 2)
}

func TestTimeoutInARepairRoundLeavesTheFirstRoundsDraft(t *testing.T) {
	w := newWorld(t, files{"n": "good\n"})
	w.Script(step{Shell: "if test -e b; then echo half > b; sleep 600; else echo bad > n; echo b > b; fi"}, step{Say: "My first answer."})
	w.glovebox("doctor", "--model-url", w.ModelURL).Succeeds() // The agent's first install must not use up the time.

	p := w.action(w.Step(inputs{"prompt": "Add b.", "verify": repairCheck, "timeout": "75s"})).Fails(contract.CauseTimeout, "`timeout`")

	pull := w.OnlyPull()
	w.WantTree(pull.HeadCommit, "main", change{Write: files{"b": "b\n", "n": "bad\n"}})
	equal(t, "draft", pull.Draft, true)
	contains(t, "the pull request", pull.Body, "My first answer.", "**Failed**", "1 repair round")
	lacks(t, "the patch", p.Patch(), "half")
}

func TestSandboxThatDiesInARepairRoundLeavesTheFirstRoundsDraft(t *testing.T) {
	w := newWorld(t, files{"n": "good\n"})
	w.Script(step{Shell: "if test -e b; then sleep 600; else echo bad > n; echo b > b; fi"}, step{Say: "My first answer."})
	s := w.Step(inputs{"prompt": "Add b.", "verify": repairCheck})
	p := w.action(s).Until("Handing the failure back")
	pollUntil(t, "the model is asked in the repair round", func() bool { return strings.Contains(w.toldModel(), failedCheck) })

	// A sandbox of the checks may be removing itself just now, which docker reports as an error.
	_ = exec.Command("docker", append([]string{"kill"}, containersOfRun(t, runOf(t, s))...)...).Run()

	contains(t, "the error", p.Exits(1).Result().Error, "the sandbox", "Docker engine") // Its wording depends on how soon the engine says why.
	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"b": "b\n", "n": "bad\n"}})
	contains(t, "the pull request", w.OnlyPull().Body, "My first answer.", "**Failed**")
}

func TestCheckThatFailedBeforeGetsOneRoundAndKeepsTheFirstWords(t *testing.T) {
	w := newWorld(t, files{"n": "old-fault\n"})
	firstRound := `echo new-fault > n; echo b > b; echo '{"description": "The first words."}' > ~/.glovebox/answer.json`
	w.Script(step{Shell: "if ! test -e b; then " + firstRound + "; fi"}, step{Say: "Done."})

	p := w.run("--verify", repairCheck, "--repair", "3", "Add b.").Fails(contract.CauseVerify, "failed before").Logs("1 repair round")

	equal(t, "turns, over both rounds", p.Result().Turns, 4)
	equal(t, "the summary", p.Result().ChangesSummary, "The first words.")
	contains(t, "round 2's request", w.repairRequest(), `<output>\nnew-fault`, `<output>\nold-fault`)
}

func TestRepairThatTakesEverythingBackFails(t *testing.T) {
	w := newWorld(t, files{"n": "good\n"})
	w.Script(step{Shell: "if test -e b; then rm b; echo good > n; else echo bad > n; echo b > b; fi"}, step{Say: "My first answer."})

	p := w.run("--verify", repairCheck, "Add b.").Fails(contract.CauseVerify).Logs("took back the whole change", "1 repair round")

	contains(t, "the patch", p.Patch(), "+bad", "+b")
}

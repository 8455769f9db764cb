package e2e

import (
	"fmt"
	"testing"

	"github.com/glovebox/glovebox/internal/dev/expect"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
)

const (
	owner      = "acme"
	configFile = ".github/glovebox.yml"
	// syncTask keeps the file copy equal to the file source.
	syncTask = "version: 1\ntasks:\n  sync:\n    schedule: '0 6 * * 1'\n    agent: command\n    prompt: cp source copy\n"
)

// scripted is a step in which the command agent runs script.
func (w *world) scripted(script string, more inputs) *fakerunner.Step {
	s := w.step(more)
	s.Inputs["agent"], s.Inputs["prompt"] = "command", script
	return s
}

// bothWays runs a test for commits that are pushed and for those made through the API.
func bothWays(t *testing.T, test func(t *testing.T, sign string)) {
	t.Parallel()
	t.Run("pushed", func(t *testing.T) { test(t, "false") })
	t.Run("signed", func(t *testing.T) { test(t, "true") })
}

// on is a step for an event. The workspace is the default branch, as it is for a comment.
func (w *world) on(e fakegithub.Event, given inputs) *fakerunner.Step {
	s := w.step(given)
	s.Event, s.Payload = e.Name, e.Payload
	return s
}

// says has the owner comment on a thread, and starts the step for that.
func (w *world) says(number int, text string) *process {
	return w.action(w.on(w.repo.Comment(number, owner, text), nil))
}

func (w *world) openIssue(body string) int {
	return w.repo.OpenIssue(fakegithub.Issue{Title: "The year is wrong", Body: body}).Number
}

// lastReply is the newest of our comments on a thread. None may be left working.
func (w *world) lastReply(number int) string {
	w.t.Helper()
	return expect.LastReply(w.t, w.repo, number)
}

// answers makes the model run a command, write the answer file, and finish.
func (w *world) answers(shell, answer string) {
	w.script(step{Shell: fmt.Sprintf("%s\ncat > ~/.glovebox/answer.json <<'END'\n%s\nEND", shell, answer)}, step{Say: "Done."})
}

// openPull opens a pull request from a branch with this change.
func (w *world) openPull(c change) fakegithub.Pull {
	w.repo.Commit("topic", c)
	return w.repo.OpenPull(fakegithub.Pull{Head: "topic", Title: "A topic"})
}

// onPullRequest starts a step for the pull_request event, on GitHub's test merge.
func (w *world) onPullRequest(pull fakegithub.Pull, given inputs) *process {
	w.checkOut(fakegithub.CheckoutOptions{Pull: pull.Number})
	s := w.on(w.repo.PullEvent(pull.Number, "opened", owner), given)
	s.Ref = fmt.Sprintf("refs/pull/%d/merge", pull.Number)
	return w.action(s)
}

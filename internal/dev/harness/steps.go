package harness

import (
	"fmt"
	"maps"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
)

// Inputs are a step's inputs, by name.
type Inputs = map[string]string

// Step returns a workflow step that has the world's token and model, unless the given inputs replace them.
func (w *World[R]) Step(given Inputs) *fakerunner.Step {
	all := Inputs{"github-token": w.Token, "anthropic-api-key": ModelKey, "model-url": w.ModelURL}
	maps.Copy(all, given)
	return &fakerunner.Step{GitHub: w.GitHub, Repo: w.Repo, Workspace: w.Dir, Temp: w.T.TempDir(), SHA: w.Head, Inputs: all}
}

// Scripted returns a step in which the command agent runs script.
func (w *World[R]) Scripted(script string, more Inputs) *fakerunner.Step {
	s := w.Step(more)
	s.Inputs["agent"], s.Inputs["prompt"] = "command", script
	return s
}

// On returns a step for an event. The workspace is the default branch, as it is for a comment.
func (w *World[R]) On(e fakegithub.Event, given Inputs) *fakerunner.Step {
	s := w.Step(given)
	s.Event, s.Payload = e.Name, e.Payload
	return s
}

// Says has the owner comment on a thread, and starts the step for that comment.
func (w *World[R]) Says(number int, text string) R {
	return w.options.StartAction(w.On(w.Repo.Comment(number, Owner, text), nil))
}

// OnPullRequest starts a step for the pull_request event, on GitHub's test merge.
func (w *World[R]) OnPullRequest(pull fakegithub.Pull, given Inputs) R {
	w.CheckOut(fakegithub.CheckoutOptions{Pull: pull.Number})
	s := w.On(w.Repo.PullEvent(pull.Number, "opened", Owner), given)
	s.Ref = fmt.Sprintf("refs/pull/%d/merge", pull.Number)
	return w.options.StartAction(s)
}

// BothWays runs a test twice: for commits that are pushed, and for signed ones that are made through the API.
func BothWays(t *testing.T, test func(t *testing.T, sign string)) {
	t.Parallel()
	t.Run("pushed", func(t *testing.T) { test(t, "false") })
	t.Run("signed", func(t *testing.T) { test(t, "true") })
}

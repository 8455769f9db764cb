package scenarios

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/dev/expect"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func overload(w *world) {
	fixDate(w)
	w.Model.Overload(fakemodel.Outage{For: time.Hour, Status: 529, AskInHeader: 5 * time.Minute})
}

func TestTheWaitForABusyProviderShowsInTheComment(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	overload(w)
	issue := w.OpenIssue("Text")

	p := w.action(w.On(w.Repo.Comment(issue, owner, "/agent fix it"), nil)).Until("Anthropic answered 529 (Overloaded). Trying again in 5m0s.")

	showsWait := func(c fakegithub.Comment) bool { return strings.Contains(c.Body, "- [ ] Waiting for Anthropic") }
	for giveUp := time.After(expect.Patience); !slices.ContainsFunc(w.Repo.Comments(issue), showsWait); {
		select {
		case <-time.After(50 * time.Millisecond):
		case <-giveUp:
			t.Fatalf("no comment shows the wait: %+v", w.Repo.Comments(issue))
		}
	}
	p.cancel().Fails(contract.CauseCancelled)
}

func TestTimeoutEndsTheWaitForABusyProvider(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	overload(w)
	w.action(w.Step(inputs{"prompt": "Fix it.", "timeout": "5s"})).Fails(contract.CauseTimeout, "while it waited for the model", "529")
	equal(t, "requests", len(w.Model.Requests()), 1)
}

// None of these gets as far as signing in.
func TestAProviderThatCannotWorkIsRefusedBeforeTheSandbox(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	for reason, c := range map[string]struct {
		given inputs
		cause contract.Cause
	}{
		"Codex does not work with `provider: vertex`": {inputs{"provider": "vertex", "agent": "codex"}, contract.CauseSettings},
		"needs a project":       {inputs{"provider": "vertex"}, contract.CauseSettings},
		"add `id-token: write`": {inputs{"provider": "azure", "client-id": "a1", "tenant-id": "b2"}, contract.CauseAuth},
	} {
		s := w.Step(c.given)
		s.Inputs["prompt"] = "Fix it."
		s.Env = []string{"GOOGLE_CLOUD_PROJECT=", "ANTHROPIC_VERTEX_PROJECT_ID=", "ACTIONS_ID_TOKEN_REQUEST_URL="}
		lacks(t, "the log", w.action(s).Fails(c.cause, reason).Text(), "Starting the sandbox")
	}
	equal(t, "requests", len(w.Model.Requests()), 0)
}

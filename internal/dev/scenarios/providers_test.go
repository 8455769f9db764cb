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
	issue := w.openIssue("Text")

	p := w.action(w.on(w.repo.Comment(issue, owner, "/agent fix it"), nil)).until("Anthropic answered 529 (Overloaded). Trying again in 5m0s.")

	showsWait := func(c fakegithub.Comment) bool { return strings.Contains(c.Body, "- [ ] Waiting for Anthropic") }
	for giveUp := time.After(expect.Patience); !slices.ContainsFunc(w.repo.Comments(issue), showsWait); {
		select {
		case <-time.After(50 * time.Millisecond):
		case <-giveUp:
			t.Fatalf("no comment shows the wait: %+v", w.repo.Comments(issue))
		}
	}
	p.cancel().fails(contract.CauseCancelled)
}

func TestTimeoutEndsTheWaitForABusyProvider(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	overload(w)
	w.action(w.step(inputs{"prompt": "Fix it.", "timeout": "5s"})).fails(contract.CauseTimeout, "while it waited for the model", "529")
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
		s := w.step(c.given)
		s.Inputs["prompt"] = "Fix it."
		s.Env = []string{"GOOGLE_CLOUD_PROJECT=", "ANTHROPIC_VERTEX_PROJECT_ID=", "ACTIONS_ID_TOKEN_REQUEST_URL="}
		lacks(t, "the log", w.action(s).fails(c.cause, reason).text(), "Starting the sandbox")
	}
	equal(t, "requests", len(w.Model.Requests()), 0)
}

package scenarios

import (
	"maps"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// triages starts a run for an event, in which the agent gives this answer and may take every issue action.
func (w *world) triages(e fakegithub.Event, answer string, more inputs) *run {
	w.Repo.Configure(fakegithub.Settings{Labels: []string{"bug", "agent", "ai"}})
	w.Answers("true", answer)
	given := inputs{"prompt": "Triage.", "mode": "ask", "issue-actions": "label, duplicate, create"}
	maps.Copy(given, more)
	return w.action(w.On(e, given))
}

func TestIssueActionsAreCarriedOutAndListed(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.GitHub.ActAsOldServer()
	w.OpenIssue("The first report.")
	const answer = `{"labels": [" BUG ", "bug", "Agent", "ai", "new"], "duplicate_of": "#1",
		"issues": [{"title": "Tell @ann", "body": "/agent go\n\nFixes #1 for @ann, as in acme/other#1. ` + modelKey + `"}, {"title": "tell @ann"}, {"body": "x"}]}`

	w.triages(w.Repo.OpenIssue(fakegithub.Issue{}), answer, inputs{"trigger-label": "ai"}).Succeeds()

	issues := w.Repo.Issues()
	equal(t, "issues", len(issues), 3)
	equal(t, "labels", issues[1].Labels, []string{"bug"})
	equal(t, "why it was closed", issues[1].Reason, "not_planned")
	contains(t, "the second comment", w.Repo.Comments(2)[1].Body, "Duplicate of #1")
	lacks(t, "the new issue", issues[2].Title+issues[2].Body, "@ann", "Fixes #1", "other#1", modelKey)
	contains(t, "the report", w.Repo.Comments(2)[0].Body, "Added the label `bug`", "Opened #3", "as a duplicate of #1",
		"`Agent`: it would start a run", "`ai`: it would start a run", "`new`: the repository has no such label", "proposed it twice", "has no title")

	p := w.triages(w.Repo.OpenIssue(fakegithub.Issue{}), `{"issues": [{"title": "Tell @ann"}]}`, nil).Succeeds()
	contains(t, "a later run's summary", p.Summary(), "an earlier run opened it as #3")

	echo := w.Repo.OpenIssue(fakegithub.Issue{Body: issues[2].Body}) // A person's token would open it so.
	contains(t, "the log", w.triages(echo, `{}`, nil).Succeeds().Text(), "Skipped: this issue is Glovebox's own")
}

func TestIssueActionsThatAreRefused(t *testing.T) {
	t.Parallel()
	const both = `{"labels": ["bug"], "duplicate_of": 1}`
	open := func(w *world) fakegithub.Event { return w.Repo.OpenIssue(fakegithub.Issue{}) }
	transferring := func(number int) func(*world) fakegithub.Event {
		return func(w *world) fakegithub.Event {
			other := w.GitHub.CreateRepo("acme/other", files{"a": "a\n"})
			other.Configure(fakegithub.Settings{Public: true})
			w.GitHub.Before(fakegithub.GetIssue, func() { w.Repo.TransferIssue(number, other) })
			return open(w)
		}
	}
	for reason, c := range map[string]struct {
		event  func(*world) fakegithub.Event
		answer string
		given  inputs
	}{
		"does not have `duplicate`":    {open, both, inputs{"issue-actions": "create"}},
		"does not have `create`":       {open, `{"issues": [{"title": "New"}]}`, inputs{"issue-actions": "label"}},
		"#2 is this very issue":        {open, `{"duplicate_of": 2}`, nil},
		"#9 is not in this repository": {open, `{"duplicate_of": 9}`, nil},
		"#1 is not in this repository": {transferring(1), `{"duplicate_of": 1}`, nil},
		"has been transferred":         {transferring(2), both, inputs{"publish": "summary"}},
		"the run is not on an issue": {func(w *world) fakegithub.Event {
			return w.Repo.Comment(w.OpenPull(change{Write: files{"a": "b\n"}}).Number, owner, "/agent ask why")
		}, both, nil},
		"neither opened this issue nor may triage it": {func(w *world) fakegithub.Event {
			return w.Repo.Comment(w.OpenIssue(""), "eve", "/agent ask close it")
		}, both, inputs{"permission": "anyone", "max-cost-usd": "1", "model": "haiku"}},
	} {
		t.Run(reason, func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n"})
			w.OpenIssue("The first report.")

			p := w.triages(c.event(w), c.answer, c.given).Succeeds()

			contains(t, "the summary", p.Summary(), reason)
			equal(t, "writes", len(w.GitHub.Calls(fakegithub.AddLabels, fakegithub.UpdateIssue, fakegithub.CreateIssue)), 0)
		})
	}
}

func TestIssueActionsThatCannotWorkFailTheRun(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	e := w.Repo.OpenIssue(fakegithub.Issue{})

	w.triages(e, `{}`, inputs{"approval": "required"}).Fails(contract.CauseSettings, "holds `issue-actions` too")
	equal(t, "model requests", len(w.Model.Requests()), 0)
	w.triages(e, `{}`, inputs{"approval": "required", "issue-actions": ""}).Succeeds()

	token := w.Repo.Token(fakegithub.Permissions{Contents: fakegithub.Read, Issues: fakegithub.Read})
	w.triages(e, `{"labels": ["bug"]}`, inputs{"github-token": token, "publish": "summary"}).Fails(contract.CausePublish, "`issues: write`")
}

func TestTheLabelStartsARunOnAnIssueThatGloveboxOpened(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.triages(w.Repo.OpenIssue(fakegithub.Issue{}), `{"issues": [{"title": "Add b"}]}`, nil).Succeeds()
	w.Answers("echo b > b", `{}`)

	w.action(w.On(w.Repo.Label(2, owner, "agent"), nil)).Succeeds()

	contains(t, "the description", w.OnlyPull().Body, "Closes #2.")
}

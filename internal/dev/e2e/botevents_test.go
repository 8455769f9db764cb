package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

const (
	ownersEventTasks = `version: 1
tasks:
  triage: {events: [issue], repositories: ["*"], permission: anyone, max-cost-usd: 1, mode: ask, prompt: echo triaged}
  review: {events: [pull-request], topics: [go], mode: ask, prompt: "cat topic.txt"}
  private: {events: [issue], prompt: echo for the owner's repository only}
`
	ownEventTasks = `version: 1
defaults: {agent: command, allow-bots: ["glovebox[bot]"]}
tasks:
  fix: {events: [issue], prompt: "echo fixed > fix.txt"}
  hello: {permission: anyone, max-cost-usd: 1, mode: ask, prompt: echo hello}
`
)

// wantNothing delivers an event, and checks that it starts nothing, for this reason.
func (b *bot) wantNothing(e fakegithub.Event, reason string) {
	b.T.Helper()
	before := len(linesOf(b.process, "nothing to do"))
	b.deliver(e)
	contains(b.T, "why there is nothing to do", b.await("nothing to do", before+1)[before].Reason, reason)
}

func TestEventsStartTasksInTheBot(t *testing.T) {
	w := newBotWorld(t, "")
	w.Repo.Configure(fakegithub.Settings{Public: true, Topics: []string{"go"}})
	w.Repo.Commit("main", change{Write: files{".github/glovebox.yml": ownEventTasks}})
	w.app.Install(w.GitHub.CreateRepo("acme/.github", files{".github/glovebox.yml": ownersEventTasks}))
	w.limits = "permission: anyone, daily-stranger-runs: 2"
	b := w.serve()

	// A member's issue starts both tasks, once. The pull request that one of them opens starts nothing.
	opened := w.Repo.OpenIssue(fakegithub.Issue{})
	b.deliver(opened, fakegithub.DeliverOptions{GUID: b.deliver(opened)})
	b.await("run reported", 2)
	own := w.OnlyPull()
	w.wantOutcomes(opened.Number, "triaged", own.URL)
	b.wantNothing(w.Repo.PullEvent(own.Number, "opened", w.app.Login), "Glovebox's own")

	// With the label, the task that would make a second change gives way.
	labelled := w.Repo.OpenIssue(fakegithub.Issue{Labels: []string{"Agent"}})
	b.deliver(labelled)
	b.await("run reported", 3)
	w.wantOutcomes(labelled.Number, "triaged")
	contains(t, "the reason", b.await("task not started", 1)[0].Reason, "a second change")

	// A draft waits until it is ready, and a head is reviewed once.
	w.Repo.Commit("topic", change{Write: files{"topic.txt": "seen at its head\n"}})
	pull := w.Repo.OpenPull(fakegithub.Pull{Head: "topic"}).Number
	draft := w.Repo.PullEvent(pull, "opened", "acme")
	draft.Payload = []byte(strings.Replace(string(draft.Payload), `"draft":false`, `"draft":true`, 1))
	b.wantNothing(draft, "starts no task")
	b.wantNothing(w.Repo.PullEvent(pull, "reopened", "stranger"), "starts no task")
	b.deliver(w.Repo.PullEvent(pull, "ready_for_review", "acme"))
	b.await("run reported", 4)
	w.wantOutcomes(pull, "seen at its head")
	b.wantNothing(w.Repo.PullEvent(pull, "reopened", "acme"), "an earlier event has started the task")

	// A stranger gets the task that is open to anyone, and no command by way of it.
	strangers := w.Repo.OpenIssue(fakegithub.Issue{Author: "stranger", Body: "/agent rewrite everything"})
	b.deliver(strangers)
	b.await("run reported", 5)
	b.deliver(w.Repo.Comment(strangers.Number, "stranger", "/agent run hello"))
	b.await("run reported", 6)
	w.wantOutcomes(strangers.Number, "triaged", "hello")

	// Past the limit, strangers get neither a run nor a word.
	reactions := len(w.Repo.Reactions())
	flood := w.Repo.OpenIssue(fakegithub.Issue{Author: "another"})
	b.wantNothing(flood, "`daily-stranger-runs` of 2")
	b.wantNothing(w.Repo.Comment(flood.Number, "another", "/agent run hello"), "`daily-stranger-runs` of 2")
	w.Repo.Commit("main", change{Write: files{".github/glovebox.yml": "defaults: {permission: anyone, max-cost-usd: 1, mode: ask}"}})
	b.wantNothing(w.Repo.Comment(flood.Number, "another", "/agent help"), "`daily-stranger-runs` of 2")
	w.wantOutcomes(flood.Number)
	equal(t, "reactions", len(w.Repo.Reactions()), reactions)
	b.hears(flood.Number, "/agent help")
	b.await("answered", 1)
	equal(t, "runs", len(linesOf(b.process, "run queued")), 6)
	_, metrics := b.get("/metrics")
	contains(t, "the metrics", metrics, "glovebox_stranger_runs_refused_total 2")
	equal(t, "warnings and errors", b.troubles(), nil)
}

func TestBotRecordsWhatBecomesOfItsPullRequests(t *testing.T) {
	w := newPagesWorld(t, "", "tasks: {Edit: {agent: command, prompt: 'date +%N > file-$(date +%N)'}}")
	b := w.serve()
	for range 3 {
		b.hears(w.newIssue(), "/agent run edit")
	}
	b.await("run reported", 3)
	pulls := w.Repo.Pulls()
	untouched, edited, declined := pulls[0], pulls[1], pulls[2]
	var recorded int
	tell := func(e fakegithub.Event, want string) {
		t.Helper()
		b.deliver(e)
		recorded++
		equal(t, "the outcome", b.await("outcome recorded", recorded)[recorded-1].Status, want)
	}

	w.Repo.Commit(edited.Head, change{Write: files{"by-hand.txt": "better\n"}})
	w.Repo.MergePull(edited.Number)
	tell(w.Repo.PullEvent(edited.Number, "closed", "acme"), "edited")

	// Neither the base's commits nor the App's own later one are a person's edits.
	w.Repo.MergeBaseInto(untouched.Number, "acme")
	b.hears(untouched.Number, "/agent run edit")
	b.await("run reported", 4)
	w.Repo.MergePull(untouched.Number)
	tell(w.Repo.PullEvent(untouched.Number, "closed", "acme"), "merged")

	w.Repo.ClosePull(declined.Number)
	late := w.Repo.PullEvent(declined.Number, "closed", "acme")
	w.Repo.ReopenPull(declined.Number)
	tell(w.Repo.PullEvent(declined.Number, "reopened", "acme"), "open")
	tell(late, "open")
	w.Repo.ClosePull(declined.Number)
	tell(w.Repo.PullEvent(declined.Number, "closed", "acme"), "closed")

	_, metrics := b.get("/metrics")
	for outcome, count := range map[string]int{"open": 0, "merged": 1, "edited": 1, "closed": 1} {
		contains(t, "the metrics", metrics, fmt.Sprintf(`glovebox_pull_requests{agent="command",outcome=%q,task="edit"} %d`, outcome, count))
	}
	contains(t, "the metrics", metrics, `merge_rate{agent="command",task="edit"} 0.666`, `per_merged_pull_request_usd{agent="command",task="edit"} 0`)
	w.visitor("reader").wants("GET /runs/outcomes", http.StatusOK, "<strong>67%</strong>Merge rate")
	w.visitor("stranger").wants("GET /runs/outcomes", http.StatusOK, "No pull requests yet")
	w.visitor("").wants("GET /runs/outcomes", http.StatusUnauthorized)
}

func TestBotNamesWhatItsAppLacks(t *testing.T) {
	w := newBotWorld(t, "")
	w.app = w.GitHub.CreateApp("older", fakegithub.Permissions{
		Contents: fakegithub.Write, PullRequests: fakegithub.Write, Issues: fakegithub.Write, Actions: fakegithub.Read,
	})
	w.app.Manifest.Events = []string{"issue_comment", "issues", "pull_request_review", "pull_request_review_comment", "push", "repository"}
	w.app.Install(w.Repo)
	w.app.Permissions.Checks = fakegithub.Write // The installation has not accepted this.

	b := w.serve("GLOVEBOX_WORKERS=0")

	b.await("the App lacks something that a feature needs", 3)
	b.await("an installation lacks something that a feature needs", 1)
	contains(t, "the log", b.Text(), "the event pull_request\"", "outcomes of pull requests", `tick \"Pull request\"`,
		"the event workflow_run", "the event check_suite", "the permission checks: write", "/organizations/acme/settings/installations")
	b.hears(w.newIssue(), "/agent help")
	b.await("answered", 1)
	equal(t, "warnings", len(b.troubles()), 4)
}

func TestTheListOfTasksShowsTheirEvents(t *testing.T) {
	w := newWorld(t, files{".github/glovebox.yml": ownersEventTasks})

	listed := w.glovebox("tasks").Succeeds().Logs("each issue", "each pull-request", "topic:go")

	lacks(t, "the list", listed.Text(), "when asked")
}

package e2e

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestARulesetIsFoundBeforeTheAgentRuns(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.repo.Configure(fakegithub.Settings{Rulesets: []fakegithub.Ruleset{{Name: "House rules", Rules: []string{"update"}}}})

	p := w.action(w.scripted("echo b > b", inputs{"publish": "commit"})).fails(contract.CausePublish, "would refuse", "House rules")
	lacks(t, "the log", p.text(), "Running")

	w.repo.Configure(fakegithub.Settings{})
	w.action(w.scripted("echo b > b", inputs{"publish": "commit"})).succeeds()
	w.wantTree("main", w.Head, change{Write: files{"b": "b\n"}})
}

func TestAPrivateMembersWordsAndImageReachTheAgent(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.repo.SetPerson("ann", fakegithub.Person{Role: "write", Association: "CONTRIBUTOR"})
	command := "/agent ask what is this? ![](" + w.repo.Attach("", "GIF89a a zebra") + ")"
	w.answers("grep -rh GIF89a ~/.glovebox", `{}`)

	w.action(w.on(w.repo.Comment(w.openIssue("Look."), "ann", command), nil)).succeeds()

	contains(t, "what the model was told", w.toldModel(), "GIF89a a zebra")
	frame := regexp.MustCompile(`(member|untrusted)-\w+(?:>|\\u003e)\\n/agent ask`).FindStringSubmatch(w.toldModel())
	equal(t, "the frame of the command", frame[1], "member")
}

func TestAnOpenPullRequestStopsAnEventButNotACommand(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	opened := w.repo.OpenIssue(fakegithub.Issue{})
	w.repo.Commit("topic", change{Write: files{"a": "b\n"}})
	w.repo.OpenPull(fakegithub.Pull{Head: "topic", Author: owner, Body: "Fixes #1"})
	w.answers("echo c > c", `{}`)

	w.action(w.on(opened, inputs{"prompt": "Fix it."})).succeeds()
	contains(t, "the reply", w.lastReply(1), "#2 by")
	equal(t, "model requests", len(w.Model.Requests()), 0)

	w.says(1, "/agent").succeeds()
	contains(t, "what the model was told", w.toldModel(), "#2 by")
	equal(t, "pull requests", len(w.repo.Pulls()), 2)
}

func TestTwoReviewersPostOneFinding(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	pull := w.openPull(change{Write: files{"a": "b\n"}})
	w.answers("true", `{"description": "One fault.", "comments": [{"path": "a", "line": 1, "body": "The letter is wrong."}]}`)

	p := w.says(pull.Number, "/agent review --attempts 2").succeeds()

	equal(t, "attempts", len(p.result().Attempts), 2)
	equal(t, "reviews", len(w.repo.Reviews(pull.Number)), 1)
	equal(t, "findings", len(w.repo.ReviewComments(pull.Number)), 1)
}

func TestEveryRequestNamesAnthropicsWorkspace(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.script(step{Say: "Done."})
	model := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		equal(t, "the workspace", r.Header.Get("Anthropic-Workspace-Id"), "wrkspc_01")
		w.Model.ServeHTTP(out, r)
	}))
	defer model.Close()
	w.ModelURL = model.URL

	equal(t, "turns", w.run("--anthropic-workspace-id", "wrkspc_01", "Go.").succeeds().result().Turns, 1)
}

func TestInitWritesTheWorkflowThatFollows(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})

	w.glovebox("init", "--follow", "reviews,conflicts").succeeds()

	contains(t, "the workflow", w.read(".github/workflows/glovebox-follow.yml"), "pull_request_review")
	contains(t, "the settings", w.read(".github/glovebox.yml"), "follow:")
}

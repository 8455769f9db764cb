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
	w.Repo.Configure(fakegithub.Settings{Rulesets: []fakegithub.Ruleset{{Name: "House rules", Rules: []string{"update"}}}})

	p := w.action(w.Scripted("echo b > b", inputs{"publish": "commit"})).Fails(contract.CausePublish, "would refuse", "House rules")
	lacks(t, "the log", p.Text(), "Running")

	w.Repo.Configure(fakegithub.Settings{})
	w.action(w.Scripted("echo b > b", inputs{"publish": "commit"})).Succeeds()
	w.WantTree("main", w.Head, change{Write: files{"b": "b\n"}})
}

func TestAPrivateMembersWordsAndImageReachTheAgent(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.Repo.SetPerson("ann", fakegithub.Person{Role: "write", Association: "CONTRIBUTOR"})
	command := "/agent ask what is this? ![](" + w.Repo.Attach("", "GIF89a a zebra") + ")"
	w.Answers("grep -rh GIF89a ~/.glovebox", `{}`)

	w.action(w.On(w.Repo.Comment(w.OpenIssue("Look."), "ann", command), nil)).Succeeds()

	contains(t, "what the model was told", w.toldModel(), "GIF89a a zebra")
	frame := regexp.MustCompile(`(member|untrusted)-\w+(?:>|\\u003e)\\n/agent ask`).FindStringSubmatch(w.toldModel())
	equal(t, "the frame of the command", frame[1], "member")
}

func TestAnOpenPullRequestStopsAnEventButNotACommand(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	opened := w.Repo.OpenIssue(fakegithub.Issue{})
	w.Repo.Commit("topic", change{Write: files{"a": "b\n"}})
	w.Repo.OpenPull(fakegithub.Pull{Head: "topic", Author: owner, Body: "Fixes #1"})
	w.Answers("echo c > c", `{}`)

	w.action(w.On(opened, inputs{"prompt": "Fix it."})).Succeeds()
	contains(t, "the reply", w.LastReply(1), "#2 by")
	equal(t, "model requests", len(w.Model.Requests()), 0)

	w.Says(1, "/agent").Succeeds()
	contains(t, "what the model was told", w.toldModel(), "#2 by")
	equal(t, "pull requests", len(w.Repo.Pulls()), 2)
}

func TestTwoReviewersPostOneFinding(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	pull := w.OpenPull(change{Write: files{"a": "b\n"}})
	w.Answers("true", `{"description": "One fault.", "comments": [{"path": "a", "line": 1, "body": "The letter is wrong."}]}`)

	p := w.Says(pull.Number, "/agent review --attempts 2").Succeeds()

	equal(t, "attempts", len(p.Result().Attempts), 2)
	equal(t, "reviews", len(w.Repo.Reviews(pull.Number)), 1)
	equal(t, "findings", len(w.Repo.ReviewComments(pull.Number)), 1)
}

func TestEveryRequestNamesAnthropicsWorkspace(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.Script(step{Say: "Done."})
	model := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		equal(t, "the workspace", r.Header.Get("Anthropic-Workspace-Id"), "wrkspc_01")
		w.Model.ServeHTTP(out, r)
	}))
	defer model.Close()
	w.ModelURL = model.URL

	equal(t, "turns", w.run("--anthropic-workspace-id", "wrkspc_01", "Go.").Succeeds().Result().Turns, 1)
}

func TestInitWritesTheWorkflowThatFollows(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})

	w.glovebox("init", "--follow", "reviews,conflicts").Succeeds()

	contains(t, "the workflow", w.Read(".github/workflows/glovebox-follow.yml"), "pull_request_review")
	contains(t, "the settings", w.Read(".github/glovebox.yml"), "follow:")
}

package e2e

import (
	"net/http"
	"os"
	"strconv"
	"testing"
	"time"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const changingWorkflow = ".github/workflows/ci.yml"

// actAsApp installs an App, and returns it with the inputs that run a script as it. The workflow's own token can do nothing.
func (w *world) actAsApp(script string) (*fakegithub.App, inputs) {
	app := w.GitHub.CreateApp("helper", fakegithub.Permissions{Contents: fakegithub.Write, PullRequests: fakegithub.Write, Issues: fakegithub.Write})
	app.Install(w.Repo)
	return app, inputs{
		"agent": "command", "prompt": script, "github-token": w.Repo.Token(fakegithub.Permissions{}),
		"app-id": strconv.FormatInt(app.ID, 10), "app-private-key": string(app.PrivateKey),
	}
}

func TestActionAsAppOutlastsItsTokensAndAWorkflowChange(t *testing.T) {
	w := newWorld(t, files{changingWorkflow: "# 1\n"})
	app, given := w.actAsApp("env > seen")
	given["verify"] = "cat " + changingWorkflow
	app.SetTokenLife(9 * time.Minute) // The Action takes a token with so little left for one that is about to expire.
	// The first look at the branches is the last use of a token before the agent's run. Every token so far expires after it.
	w.GitHub.Before(fakegithub.GitListForPush, func() {
		w.GitHub.Before(fakegithub.CreateToken, func() { w.GitHub.Advance(2 * time.Hour) })
	})
	// By the real clock the expired tokens are still new, so a 401 to their revocation would be waited out.
	w.GitHub.Inject(fakegithub.RevokeToken, fakegithub.Fault{Times: 100, Status: http.StatusNoContent, After: true})
	w.GitHub.Before(fakegithub.CreateTree, func() { w.Repo.Commit("main", change{Write: files{changingWorkflow: "# changed meanwhile\n"}}) })
	issue := w.OpenIssue("Show the environment.")

	w.action(w.On(w.Repo.Comment(issue, owner, "/agent"), given)).Succeeds().Logs("# changed meanwhile")

	commit := w.Repo.Show(w.OnlyPull().HeadCommit)
	equal(t, "parents", commit.Parents, []string{w.Repo.Head("main")})
	equal(t, "authors", []string{w.OnlyPull().Author, w.Repo.Comments(issue)[1].Author}, []string{app.Login, app.Login})
	contains(t, "the comment", w.Repo.Comments(issue)[1].Body, w.OnlyPull().URL)
	lacks(t, "the sandbox's environment", w.Repo.Files(commit.ID)["seen"], "ghs_", "PRIVATE KEY", "***")
	_, live := app.Tokens()
	equal(t, "tokens that still work", len(live), 0)
}

func TestPostStepEndsAKilledAppsCommentAndTokens(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	app, given := w.actAsApp("sleep 600")
	issue := w.OpenIssue("Wait.")
	s := w.On(w.Repo.Comment(issue, owner, "/agent"), given)
	held := w.GitHub.HoldRequest(fakegithub.GitListForPush)
	p := w.action(s)
	select {
	case <-held.Reached:
	case <-p.Done:
		t.Fatal("the step ended before it looked at the branches")
	}
	p.signal(os.Kill)
	<-p.Done

	w.postStep(s).Succeeds()

	lacks(t, "the comment", w.Repo.Comments(issue)[1].Body, `"working":true`)
	issued, live := app.Tokens()
	equal(t, "tokens, and those that still work", []int{len(issued), len(live)}, []int{4, 0})
}

func TestTerminalRefusesAnApp(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})

	w.shell("true", "--app-id", "7").Fails(contract.CauseSettings, "are for the Action", "GITHUB_TOKEN")
}

func TestBotWaitsForANewTokenAndReplaysItsChange(t *testing.T) {
	w := newBotWorld(t, "")
	w.Repo.Commit("main", change{Write: files{changingWorkflow: "# 1\n"}})
	w.Repo.Commit("glovebox", change{Write: files{changingWorkflow: "# on another branch\n"}})
	w.app.SetLag(fakegithub.Lag{Status: http.StatusNotFound, API: 2, Git: 1})
	w.GitHub.Before(fakegithub.CreateTree, func() { w.Repo.Commit("main", change{Write: files{changingWorkflow: "# 2\n"}}) })
	b := w.serve()

	b.hears(w.newIssue(), "/agent run edit")

	equal(t, "status", b.await("run reported", 1)[0].Status, "success")
	equal(t, "attempts", len(linesOf(b.process, "run started")), 1)
	equal(t, "the branch", w.OnlyPull().Head, "glovebox-issue-1")
	equal(t, "parents", w.Repo.Show(w.OnlyPull().HeadCommit).Parents, []string{w.Repo.Head("main")})
}

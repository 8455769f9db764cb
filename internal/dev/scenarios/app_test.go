package scenarios

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
	"github.com/glovebox/glovebox/internal/dev/harness"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// installApp installs an App that can push, open pull requests and comment, and returns it with its inputs.
// The workflow's own token can then do nothing.
func (w *world) installApp() (*fakegithub.App, inputs) {
	app := w.GitHub.CreateApp("helper", fakegithub.Permissions{Contents: fakegithub.Write, PullRequests: fakegithub.Write, Issues: fakegithub.Write})
	app.Install(w.Repo)
	return app, inputs{"app-id": strconv.FormatInt(app.ID, 10), "app-private-key": string(app.PrivateKey), "github-token": w.Repo.Token(fakegithub.Permissions{})}
}

func TestAppActsAndItsTokensAreMaskedAndRevoked(t *testing.T) {
	harness.BothWays(t, func(t *testing.T, sign string) {
		w := newWorld(t, files{"a": "a\n"})
		app, given := w.installApp()
		given["agent"], given["prompt"], given["sign-commits"] = "command", "echo b > b", sign
		issue := w.OpenIssue("Add b.")

		p := w.action(w.On(w.Repo.Comment(issue, owner, "/agent"), given)).Succeeds()

		equal(t, "the pull request's author", w.OnlyPull().Author, app.Login)
		contains(t, "the commit's author", w.Repo.Show(w.OnlyPull().HeadCommit).Author, app.Login+" <")
		equal(t, "the comment's author", w.Repo.Comments(issue)[1].Author, app.Login)
		lacks(t, "the summary", p.Summary(), "holds back CI")
		var asked []string
		for _, call := range w.GitHub.Calls(fakegithub.CreateToken) {
			asked = append(asked, strings.TrimSpace(call.Body))
		}
		equal(t, "the tokens", asked, []string{
			`{"repositories":["app"],"permissions":{"contents":"read","metadata":"read"}}`,
			`{"repositories":["app"],"permissions":{"contents":"read","issues":"write","metadata":"read","pull_requests":"write"}}`,
			`{"repositories":["app"],"permissions":{"contents":"write","issues":"write","metadata":"read","pull_requests":"write"}}`,
		})
		issued, live := app.Tokens()
		equal(t, "tokens that still work", len(live), 0)
		for _, token := range issued {
			equal(t, "masked by the runner", slices.Contains(fakerunner.Commands(p.Text(), true), fakerunner.Command{Name: "add-mask", Message: token}), true)
		}
	})
}

func TestAppTokenThatGitHubQuotesIsMasked(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	app, given := w.installApp()
	w.GitHub.Before(fakegithub.CreateRef, func() {
		issued, _ := app.Tokens()
		w.GitHub.Inject(fakegithub.CreatePull, fakegithub.Fault{Status: http.StatusBadRequest, Message: "got " + strings.Join(issued, " ")})
	})

	p := w.action(w.Scripted("echo b > b", given)).Fails(contract.CausePublish, "got *** *** ***")

	issued, _ := app.Tokens()
	for _, token := range issued {
		lacks(t, "the log and the summary", strings.ReplaceAll(p.Text(), "::add-mask::"+token, "")+p.Summary(), token)
	}
}

func TestAppKeyAsPeoplePasteIt(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	app, given := w.installApp()
	given["app-id"], given["publish"] = " "+app.ClientID+"\r\n", "summary"
	for _, lineEnd := range []string{"\r\n", `\n`, `\r\n`, " ", "\n    "} {
		given["app-private-key"] = `"` + strings.ReplaceAll(string(app.PrivateKey), "\n", lineEnd) + `"`
		w.action(w.Scripted("true", given)).Succeeds()
	}
}

func TestAppMistakesAreRefusedWithTheirCure(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	app, right := w.installApp()
	id, key := right["app-id"], right["app-private-key"]
	with := func(id, key string) *run {
		return w.action(w.Scripted("echo b > b", inputs{"app-id": id, "app-private-key": key}))
	}

	with(id, "").Fails(contract.CauseSettings, "`app-private-key` is empty", "secret")
	with("", key).Fails(contract.CauseSettings, "`app-id` is empty", "settings page")
	with(id, app.ClientSecret).Fails(contract.CauseSettings, ".pem file")
	with("my app", key).Fails(contract.CauseSettings, "App ID")
	with("999", key).Fails(contract.CauseSettings, "private key belongs to this App ID")
	app.Remove(w.Repo)
	with(id, key).Fails(contract.CauseSettings, "is not installed on acme/app")
	w.WantNothingPushed()
}

func TestForkThatGetsNoAppKeyIsSkipped(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	fork := w.Repo.Fork("eve")
	fork.Commit("topic", change{Write: files{"a": "b\n"}})
	pull := w.Repo.OpenPull(fakegithub.Pull{Head: "topic", HeadRepo: fork})

	p := w.action(w.On(w.Repo.PullEvent(pull.Number, "opened", owner), inputs{"app-id": "7", "anthropic-api-key": "", "prompt": "Review."}))

	wantIdle(p, "comes from a fork")
}

func TestAppTokensAreRenewed(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	app, given := w.installApp()
	app.SetTokenLife(9 * time.Minute) // The Action takes a token with so little left for one that is about to expire.
	w.GitHub.Before(fakegithub.GitListForPush, func() {
		w.GitHub.Before(fakegithub.CreateToken, func() { w.GitHub.Advance(2 * time.Hour) })
	})
	// By the real clock the expired tokens are still new, so a 401 to their revocation would be waited out.
	w.GitHub.Inject(fakegithub.RevokeToken, fakegithub.Fault{Times: 100, Status: http.StatusNoContent, After: true})

	w.action(w.Scripted("echo b > b", given)).Succeeds()

	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"b": "b\n"}})
}

func TestNewTokensFirstRefusalsAreWaitedOut(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n"})
			app, given := w.installApp()
			app.SetLag(fakegithub.Lag{Status: status, API: 2, Git: 1})
			given["agent"], given["prompt"], given["sign-commits"] = "command", "echo c > a", "false"
			pull := w.OpenPull(change{Write: files{"a": "b\n"}})
			w.GitHub.Inject(fakegithub.GitPush, fakegithub.Fault{Status: status})

			w.action(w.On(w.Repo.Comment(pull.Number, owner, "/agent"), given)).Succeeds()

			w.WantTree(pull.Head, pull.HeadCommit, change{Write: files{"a": "c\n"}})
			issued, _ := app.Tokens()
			equal(t, "tokens", len(issued), 3)
		})
	}
}

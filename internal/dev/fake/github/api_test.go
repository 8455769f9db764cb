package fakegithub_test

import (
	"net/http"
	"testing"

	"github.com/google/go-github/v62/github"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

func TestTokenScope(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	good := w.token

	w.useToken("unknown")
	w.wantRefusal(w.create(topicPull()), 401, "Bad credentials")
	w.useToken(w.repo.Token(fakegithub.Permissions{Contents: fakegithub.Write, PullRequests: fakegithub.Read}))
	w.wantRefusal(w.create(topicPull()), 403, "Resource not accessible by integration")
	w.useToken(w.server.CreateRepo("octo/other", nil).Token(publisher))
	w.wantRefusal(w.create(topicPull()), 404, "Not Found")

	w.repo.Configure(fakegithub.Settings{Public: true})
	w.wantRefusal(w.create(topicPull()), 403, "Resource not accessible by integration")
	repo, _, err := w.api.Repositories.Get(t.Context(), "OCTO", "App")
	w.must(err)
	w.equal("repository", []string{repo.GetFullName(), repo.GetDefaultBranch()}, []string{"octo/app", "main"})

	w.useToken(good)
	w.must(w.create(topicPull()))
	w.server.Revoke(good)
	w.wantRefusal(w.create(topicPull()), 401, "Bad credentials")
}

func TestMistakesAreReported(t *testing.T) {
	t.Parallel()
	var reported mistakes
	w := newWorldReportingTo(t, &reported)

	_, _, err := w.api.Repositories.ListTags(t.Context(), owner, name, nil)
	w.wantRefusal(err, 404, "Not Found")
	w.wantError(reported.take(), "unknown request GET /api/v3/repos/octo/app/tags")

	w.wantRefusal(w.create(&github.NewPullRequest{Title: new("No base"), Head: new("topic")}), 422, "Invalid request")
	w.wantError(reported.take(), `property "base" is missing`)

	_, _, err = w.api.PullRequests.List(t.Context(), owner, name, &github.PullRequestListOptions{State: "merged"})
	w.wantRefusal(err, 422, "Invalid request")
	w.wantError(reported.take(), `parameter "state"`)

	w.repo.Show("no-such-branch")
	w.wantError(reported.take(), "no-such-branch")

	fromIssue := topicPull()
	fromIssue.Issue = new(1)
	w.must(w.create(fromIssue))
	w.wantError(reported.take(), `unknown field "issue"`)

	_, _, err = w.api.PullRequests.List(t.Context(), owner, name, &github.PullRequestListOptions{State: "all"})
	w.must(err)
	w.must(reported.take())
}

func TestFaults(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.server.Inject(fakegithub.CreatePull, fakegithub.Fault{Times: 2, Status: 429, Header: http.Header{"Retry-After": {"3"}}})
	w.server.Inject(fakegithub.CreatePull, fakegithub.Fault{Status: 502, After: true})

	for range 2 {
		_, resp, err := w.api.PullRequests.Create(t.Context(), owner, name, topicPull())
		w.wantRefusal(err, 429, "Too Many Requests")
		w.equal("Retry-After", resp.Header.Get("Retry-After"), "3")
	}
	w.equal("pull requests before the write", len(w.repo.Pulls()), 0)
	w.wantRefusal(w.create(topicPull()), 502, "Bad Gateway")
	w.wantRefusal(w.create(topicPull()), 422, "already exists")

	w.checkout(fakegithub.CheckoutOptions{})
	var statuses []int
	for _, call := range w.server.APICalls() {
		statuses = append(statuses, call.Status)
	}
	w.equal("API calls", statuses, []int{429, 429, 502, 422})
	w.equal("fetches", len(w.server.Calls(fakegithub.GitListForFetch)), 1)
}

func TestHookRunsOnceBeforeTheCall(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.server.Before(fakegithub.CreatePull, func() { w.repo.OpenPull(fakegithub.Pull{Head: "topic"}) })
	w.wantRefusal(w.create(topicPull()), 422, "already exists")

	w.repo.ClosePull(1)
	w.must(w.create(topicPull()))
}

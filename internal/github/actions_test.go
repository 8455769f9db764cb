package github_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github"
)

func TestCancelRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, canWrite)
	run := w.repo.AddRun(fakegithub.Run{Running: true})
	refusal(t, w.client.CancelRun(t.Context(), run.ID), github.ErrNoPermission, "`actions: write`")

	client := newClient(t, w.server.APIURL, w.repo.Token(canDoAll))
	noError(t, client.CancelRun(t.Context(), run.ID))
	same(t, "cancelled", w.repo.Runs()[0].Cancelled, true)
	refusal(t, client.CancelRun(t.Context(), run.ID), github.ErrRunOver, "over")
	deleted := run.ID + 1
	refusal(t, client.CancelRun(t.Context(), deleted), github.ErrRunOver, "over")
}

func TestFailedJobs(t *testing.T) {
	t.Parallel()
	w := newWorld(t, canDoAll)
	huge := strings.Repeat("x", 33<<20) // more than the API's transport would hold
	red, green := fakegithub.Job{Name: "red", FailedStep: "test"}, fakegithub.Job{Name: "green"}
	for _, run := range []fakegithub.Run{
		{Workflow: "replaced", Jobs: []fakegithub.Job{red}},
		{Workflow: "replaced", Jobs: []fakegithub.Job{green}},
		{Workflow: "elsewhere", Commit: w.repo.Head(branch), Jobs: []fakegithub.Job{red}},
		{Workflow: "broken"},
		{Workflow: "going", Running: true, Jobs: []fakegithub.Job{red}},
		{Workflow: "CI", Jobs: []fakegithub.Job{green, {Name: "sibling", Conclusion: "cancelled"}, {Name: "slow", Conclusion: "timed_out", Log: huge}}},
		{Workflow: "CI", Jobs: []fakegithub.Job{{Name: "slow", Conclusion: "skipped"}}},
	} {
		w.repo.AddRun(run)
	}
	w.repo.Rerun(w.repo.AddRun(fakegithub.Run{Workflow: "flaky", Jobs: []fakegithub.Job{red}}).ID, green)

	jobs, err := w.client.FailedJobs(t.Context(), w.repo.Head("main"))
	noError(t, err)
	var names []string
	for _, job := range jobs {
		names = append(names, job.Workflow+"/"+job.Name+"/"+job.FailedStep)
	}
	same(t, "failed", names, []string{"CI/slow/", "going/red/test", "broken//"})

	w.server.Inject(fakegithub.GetStored, outage)
	log, err := w.client.JobLog(t.Context(), jobs[0])
	noError(t, err)
	defer log.Close()
	size, err := io.Copy(io.Discard, log)
	noError(t, err)
	same(t, "size", int(size), len(huge))
	_, err = w.client.JobLog(t.Context(), jobs[1])
	refusal(t, err, github.ErrNoLog, "expired")
}

func TestDownloadKeepsTheTokenAtHome(t *testing.T) {
	t.Parallel()
	echo := func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("Authorization")) }
	other := serve(t, echo)
	home := serve(t, echo, answer(302, "", "Location", "/again"), echo, answer(302, "", "Location", other))
	client := newClient(t, home+"/api/v3", "secret")
	var got []string
	for _, address := range []string{home, home, home, other} {
		body, err := client.Download(t.Context(), address)
		noError(t, err)
		header, err := io.ReadAll(body)
		noError(t, err)
		noError(t, body.Close())
		got = append(got, string(header))
	}
	same(t, "tokens", got, []string{"Bearer secret", "", "", ""})
}

func TestGraphQLAddress(t *testing.T) {
	t.Parallel()
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `{"errors": [{"message": "at `+r.URL.Path+`"}]}`)
	})
	for api, want := range map[string]string{"": "at /graphql", "/api/v3": "at /api/graphql"} {
		_, err := newClient(t, url+api, "token").History(t.Context(), 1)
		refusal(t, err, nil, want)
	}
}

func TestJobLogOfARenamedRepository(t *testing.T) {
	t.Parallel()
	storage := serve(t, answer(200, "the log"))
	api := serve(t, answer(301, "", "Location", "/repositories/1/actions/jobs/7/logs"), answer(302, "", "Location", storage))
	log, err := newClient(t, api, "token").JobLog(t.Context(), github.Job{ID: 7})
	noError(t, err)
	defer log.Close()
	text, err := io.ReadAll(log)
	noError(t, err)
	same(t, "log", string(text), "the log")
}

func TestRefsOfAnotherTaskAreNotListed(t *testing.T) {
	t.Parallel()
	url := serve(t, answer(200, `[{"ref": "refs/failures/lint-fix/1"}, {"ref": "refs/failures/lint/2"}]`))
	refs, err := newClient(t, url, "token").Refs(t.Context(), "refs/failures/lint/")
	noError(t, err)
	same(t, "refs", refs, []string{"refs/failures/lint/2"})
}

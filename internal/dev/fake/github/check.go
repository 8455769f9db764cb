package fakegithub

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/google/go-github/v62/github"
)

const maxCheckText = 65535 // in bytes, where the API's description counts characters

// CheckRun is an App's check run.
type CheckRun struct {
	ID                     int64
	Name, Commit           string
	ExternalID, DetailsURL string
	Status, Conclusion     string
	Title, Summary         string
	Buttons                []Button

	app *App
}

// Button is an action that a check run offers.
type Button struct {
	Label       string `json:"label"`
	Description string `json:"description"`
	Identifier  string `json:"identifier"`
}

// CheckRuns returns a copy of every check run, oldest first.
func (r *Repo) CheckRuns() []CheckRun {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	var runs []CheckRun
	for _, run := range r.checks {
		runs = append(runs, *run)
		runs[len(runs)-1].Buttons = slices.Clone(run.Buttons)
	}
	return runs
}

// Press returns the event for login's press of the button with that label, which the check run must show.
func (r *Repo) Press(checkRun int64, label, login string) Event {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	if run := r.check(checkRun); run != nil {
		for _, b := range run.Buttons {
			if b.Label == label {
				p := payload{Action: "requested_action", RequestedAction: &github.RequestedAction{Identifier: b.Identifier}}
				return r.checkEvent(run, p, login)
			}
		}
	}
	r.server.report("check run %d of %s has no button %q", checkRun, r.FullName, label)
	return Event{}
}

// Rerequest returns the event for login's use of GitHub's own Re-run link, which a completed check run has.
func (r *Repo) Rerequest(checkRun int64, login string) Event {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	run := r.check(checkRun)
	if run == nil || run.Conclusion == "" {
		r.server.report("%s has no completed check run %d", r.FullName, checkRun)
		return Event{}
	}
	return r.checkEvent(run, payload{Action: "rerequested"}, login)
}

func (r *Repo) checkEvent(run *CheckRun, p payload, login string) Event {
	p.CheckRun = run.render()
	return r.event(Event{Name: "check_run", ID: run.ID}, p, login)
}

func (r *Repo) check(id int64) *CheckRun {
	return find(r.checks, func(run *CheckRun) bool { return run.ID == id })
}

func (run CheckRun) render() *github.CheckRun {
	return &github.CheckRun{
		ID: &run.ID, Name: &run.Name, HeadSHA: &run.Commit, ExternalID: &run.ExternalID, DetailsURL: &run.DetailsURL,
		Status: &run.Status, Conclusion: optional(run.Conclusion), App: &github.App{ID: &run.app.ID, Slug: &run.app.Slug},
		Output: &github.CheckRunOutput{Title: &run.Title, Summary: &run.Summary},
	}
}

func createCheck(c *call) reply {
	if c.caller.installation == nil {
		return refuse(http.StatusForbidden, "You must authenticate via a GitHub App.")
	}
	run := &CheckRun{ID: c.server.nextID(), Status: "queued", app: c.caller.installation.app}
	if refusal, refused := run.update(c); refused {
		return refusal
	}
	c.repo.checks = append(c.repo.checks, run)
	return created(run.render())
}

func updateCheck(c *call) reply {
	run := c.repo.check(c.id("check_run_id"))
	if run == nil {
		return notFound()
	}
	if c.caller.installation == nil || c.caller.installation.app != run.app {
		return inaccessible()
	}
	if refusal, refused := run.update(c); refused {
		return refusal
	}
	return ok(run.render())
}

// update applies the fields that the call gives. Validation has already checked the number and lengths of buttons.
func (run *CheckRun) update(c *call) (refusal reply, refused bool) {
	var body struct {
		Name, Status, Conclusion string
		HeadSHA                  string `json:"head_sha"`
		ExternalID               string `json:"external_id"`
		DetailsURL               string `json:"details_url"`
		Output                   struct{ Title, Summary string }
		Actions                  []Button
	}
	c.decode(&body)
	commit := cmp.Or(run.Commit, body.HeadSHA)
	if _, err := c.repo.git.try("cat-file", "-e", "--end-of-options", commit+"^{commit}"); err != nil {
		return unprocessable("No commit found for SHA: " + commit), true
	}
	if len(body.Output.Summary) > maxCheckText {
		return invalid(github.Error{Resource: "CheckRun", Field: "summary", Code: "custom", Message: "summary exceeds a maximum bytesize of 65535"}), true
	}
	run.Commit = commit
	run.Name = cmp.Or(body.Name, run.Name)
	run.ExternalID = cmp.Or(body.ExternalID, run.ExternalID)
	run.DetailsURL = cmp.Or(body.DetailsURL, run.DetailsURL)
	run.Title = cmp.Or(body.Output.Title, run.Title)
	run.Summary = cmp.Or(body.Output.Summary, run.Summary)
	run.Status = cmp.Or(body.Status, run.Status)
	run.Conclusion = cmp.Or(body.Conclusion, run.Conclusion)
	if run.Conclusion != "" {
		run.Status = "completed"
	}
	if body.Actions != nil {
		run.Buttons = body.Actions
	}
	return reply{}, false
}

// listChecks gives only the newest check run of each name, as GitHub does, unless it is asked for all.
func listChecks(c *call) reply {
	query := c.URL.Query()
	if query.Has("status") {
		c.unknown("filtering by status")
	}
	matches := func(parameter, value string) bool { return cmp.Or(query.Get(parameter), value) == value }
	commit := cmp.Or(c.repo.Head(c.PathValue("ref")), c.PathValue("ref"))
	var runs []*github.CheckRun
	seen := map[string]bool{}
	for _, run := range slices.Backward(c.repo.checks) {
		wanted := run.Commit == commit && matches("check_name", run.Name) && matches("app_id", strconv.FormatInt(run.app.ID, 10))
		superseded := seen[run.Name] && query.Get("filter") != "all"
		if wanted && !superseded {
			runs = append(runs, run.render())
			seen[run.Name] = true
		}
	}
	return countedPage(c, "check_runs", runs)
}

// AddCheck records a check run of an App on a pull request's head, and returns the check_suite
// event for it. A check with no conclusion is still in progress.
func (r *Repo) AddCheck(app *App, number int, check CheckRun) Event {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	pull := r.pull(number)
	check.ID = r.server.nextID()
	check.app = app
	check.Commit = cmp.Or(check.Commit, pull.HeadCommit)
	check.Status = "completed"
	if check.Conclusion == "" {
		check.Status = "in_progress"
	}
	r.checks = append(r.checks, &check)
	suite := &github.CheckSuite{ID: &check.ID, HeadSHA: &check.Commit, PullRequests: []*github.PullRequest{r.renderPull(*pull)}}
	return r.event(Event{Name: "check_suite", Number: number}, payload{Action: check.Status, CheckSuite: suite}, app.Login)
}

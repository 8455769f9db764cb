package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-github/v62/github"
)

// Run is a workflow run.
type Run struct {
	Workflow string // its name; by default CI
	Event    string // by default pull_request with a Pull, else push
	Actor    string // by default the owner
	Pull     int
	Commit   string // by default the head of Pull, else of the default branch
	Running  bool
	Jobs     []Job // A run that has ended with no job has the conclusion startup_failure.

	// The fake sets the rest.
	ID        int64
	URL       string
	Cancelled bool

	attempt int
	started time.Time
}

// Job is a job of a workflow run.
type Job struct {
	Name       string
	FailedStep string // If it is set, the job failed at this step.
	Conclusion string // It is needed only for a conclusion other than success or failure.
	Log        string // An empty log has expired.

	id int64
}

// AddRun records a workflow run, and returns the workflow_run event for it.
func (r *Repo) AddRun(run Run) Event {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	if p := r.pull(run.Pull); p != nil {
		run.Commit = cmp.Or(run.Commit, p.HeadCommit)
		run.Event = cmp.Or(run.Event, "pull_request")
	}
	run.Workflow = cmp.Or(run.Workflow, "CI")
	run.Event = cmp.Or(run.Event, "push")
	run.Actor = cmp.Or(run.Actor, r.Owner)
	run.Commit = cmp.Or(run.Commit, r.Head(DefaultBranch))
	run.ID = r.server.nextID()
	run.URL = fmt.Sprintf("%s/actions/runs/%d", r.URL, run.ID)
	r.runs = append(r.runs, &run)
	return r.startAttempt(&run, run.Jobs)
}

// Rerun ends a workflow run with a new attempt, which has these jobs.
func (r *Repo) Rerun(id int64, jobs ...Job) Event {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	run := r.run(id)
	if run == nil {
		r.server.report("%s has no workflow run %d", r.FullName, id)
		return Event{}
	}
	run.Running, run.Cancelled = false, false
	return r.startAttempt(run, jobs)
}

// Runs returns a copy of every workflow run, oldest first.
func (r *Repo) Runs() []Run {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	var runs []Run
	for _, run := range r.runs {
		runs = append(runs, *run)
		runs[len(runs)-1].Jobs = slices.Clone(run.Jobs)
	}
	return runs
}

func (r *Repo) run(id int64) *Run { return find(r.runs, func(run *Run) bool { return run.ID == id }) }

func (r *Repo) startAttempt(run *Run, jobs []Job) Event {
	run.Jobs = slices.Clone(jobs)
	run.attempt++
	run.started = r.server.tick()
	for i := range run.Jobs {
		run.Jobs[i].id = r.server.nextID()
	}
	shown := r.renderRun(*run)
	return r.event(Event{Name: "workflow_run", Number: run.Pull, ID: run.ID}, payload{Action: shown.GetStatus(), WorkflowRun: shown}, run.Actor)
}

func (j Job) conclusion() string {
	if j.FailedStep != "" {
		return cmp.Or(j.Conclusion, "failure")
	}
	return cmp.Or(j.Conclusion, "success")
}

func (run Run) conclusion() string {
	switch {
	case run.Running:
		return ""
	case run.Cancelled:
		return "cancelled"
	}
	for _, worst := range []string{"failure", "timed_out", "cancelled", "success", "skipped"} {
		if slices.ContainsFunc(run.Jobs, func(j Job) bool { return j.conclusion() == worst }) {
			return worst
		}
	}
	return "startup_failure"
}

func (r *Repo) renderRun(run Run) *github.WorkflowRun {
	out := &github.WorkflowRun{
		ID: &run.ID, Name: &run.Workflow, WorkflowID: new(numberFor(run.Workflow)), HTMLURL: &run.URL, Event: &run.Event,
		HeadSHA: &run.Commit, HeadBranch: new(DefaultBranch), Status: new("completed"), Conclusion: optional(run.conclusion()),
		RunAttempt: &run.attempt, CreatedAt: stamp(run.started), RunStartedAt: stamp(run.started), UpdatedAt: stamp(run.started),
		Actor: r.renderUser(run.Actor), TriggeringActor: r.renderUser(run.Actor), Repository: r.render(), HeadRepository: r.render(),
	}
	if run.Running {
		out.Status = new("in_progress")
	}
	if p := r.pull(run.Pull); p != nil {
		out.HeadBranch, out.HeadRepository = &p.Head, p.HeadRepo.render()
		if p.HeadRepo == r { // GitHub names no pull request from a fork
			whole := r.renderPull(*p)
			out.PullRequests = []*github.PullRequest{{ID: whole.ID, Number: whole.Number, URL: whole.URL, Head: whole.Head, Base: whole.Base}}
		}
	}
	return out
}

func onRun(handle func(*call, *Run) reply) func(*call) reply {
	return func(c *call) reply {
		if run := c.repo.run(c.id("run_id")); run != nil {
			return handle(c, run)
		}
		return notFound()
	}
}

func listRuns(c *call) reply {
	for name := range c.URL.Query() {
		if !slices.Contains([]string{"head_sha", "exclude_pull_requests", "page", "per_page"}, name) {
			c.unknown("filtering by " + name)
		}
	}
	var runs []*github.WorkflowRun
	for _, run := range slices.Backward(c.repo.runs) {
		if cmp.Or(c.URL.Query().Get("head_sha"), run.Commit) == run.Commit {
			runs = append(runs, c.repo.renderRun(*run))
		}
	}
	return countedPage(c, "workflow_runs", runs)
}

func cancelRun(_ *call, run *Run) reply {
	if !run.Running {
		return refuse(http.StatusConflict, "Cannot cancel a workflow run that is completed.")
	}
	run.Running, run.Cancelled = false, true
	return reply{status: http.StatusAccepted, body: object{}}
}

func listJobs(c *call, run *Run) reply {
	if c.URL.Query().Get("filter") == "all" {
		c.unknown("the jobs of earlier attempts")
	}
	var jobs []*github.WorkflowJob
	for _, job := range run.Jobs {
		steps := []*github.TaskStep{{Name: new("Set up job"), Conclusion: new("success")}}
		if job.FailedStep != "" {
			steps = append(steps, &github.TaskStep{Name: &job.FailedStep, Conclusion: new("failure")})
		}
		jobs = append(jobs, &github.WorkflowJob{
			ID: &job.id, RunID: &run.ID, Name: &job.Name, WorkflowName: &run.Workflow, HeadSHA: &run.Commit, Steps: steps,
			HTMLURL: new(fmt.Sprintf("%s/job/%d", run.URL, job.id)), Status: new("completed"), Conclusion: new(job.conclusion()),
		})
	}
	return countedPage(c, "jobs", jobs)
}

func getJobLog(c *call) reply {
	for _, run := range c.repo.runs {
		for _, job := range run.Jobs {
			switch {
			case job.id != c.id("job_id"):
			case job.Log == "":
				return refuse(http.StatusGone, "Gone")
			default:
				return reply{status: http.StatusFound, location: c.server.signedLink(job.Log)}
			}
		}
	}
	return notFound()
}

package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	gh "github.com/google/go-github/v62/github"
)

// maxRunPages holds the 1,000 runs that GitHub will list, and more jobs than a run can have.
const maxRunPages = 10

// Job is a job of a workflow run that failed or timed out.
type Job struct {
	ID             int64 // 0 stands for a workflow that could not start, and so has no jobs
	Workflow, Name string
	URL            string
	FailedStep     string // the first; "" if none is to blame
}

// CancelRun asks GitHub to cancel a workflow run. If that has ended or was deleted, the error is [ErrRunOver].
func (c *Client) CancelRun(ctx context.Context, id int64) error {
	_, err := c.api.Actions.CancelWorkflowRunByID(Repeatable(ctx), c.repo.Owner, c.repo.Name, id)
	if _, accepted := errors.AsType[*gh.AcceptedError](err); accepted || err == nil {
		return nil
	}
	if status := statusOf(err); status == http.StatusConflict || status == http.StatusNotFound {
		err = ErrRunOver
	}
	return fmt.Errorf("cancelling workflow run %d: %w", id, c.explain(err, actionsWrite))
}

// FailedJobs returns the jobs that have failed on a commit. Of each workflow, only the last attempt of
// its newest run for each kind of event counts, even if other jobs of that run are still going.
func (c *Client) FailedJobs(ctx context.Context, commit string) ([]Job, error) {
	runs, err := c.runsOn(ctx, commit)
	if err != nil {
		return nil, err
	}
	var failed []Job
	for _, run := range runs {
		switch run.GetConclusion() {
		case "success":
		case "startup_failure":
			failed = append(failed, Job{Workflow: run.GetName(), URL: run.GetHTMLURL()})
		default:
			jobs, err := c.FailedJobsOf(ctx, run.GetID())
			if err != nil {
				return nil, err
			}
			failed = append(failed, jobs...)
		}
	}
	return failed, nil
}

// runsOn lists the workflow runs of a commit that no later one has replaced.
func (c *Client) runsOn(ctx context.Context, commit string) ([]*gh.WorkflowRun, error) {
	runs, err := allPages(maxRunPages, func(page gh.ListOptions) ([]*gh.WorkflowRun, *gh.Response, error) {
		list, resp, err := c.api.Actions.ListRepositoryWorkflowRuns(ctx, c.repo.Owner, c.repo.Name,
			&gh.ListWorkflowRunsOptions{HeadSHA: commit, ExcludePullRequests: true, ListOptions: page})
		if err != nil {
			return nil, nil, err
		}
		return list.WorkflowRuns, resp, nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing the workflow runs of %s: %w", commit, c.explain(err, actionsRead))
	}
	return newestRuns(runs), nil
}

// newestRuns drops the runs that a later one has replaced. One that was skipped replaces nothing.
func newestRuns(runs []*gh.WorkflowRun) []*gh.WorkflowRun {
	type trigger struct {
		workflow int64
		event    string
	}
	slices.SortFunc(runs, func(a, b *gh.WorkflowRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	var newest []*gh.WorkflowRun
	seen := map[trigger]bool{}
	for _, run := range runs {
		if key := (trigger{run.GetWorkflowID(), run.GetEvent()}); !seen[key] && run.GetConclusion() != "skipped" {
			seen[key] = true
			newest = append(newest, run)
		}
	}
	return newest
}

// FailedJobsOf returns the jobs that have failed in the last attempt of a workflow run.
func (c *Client) FailedJobsOf(ctx context.Context, runID int64) ([]Job, error) {
	jobs, err := allPages(maxRunPages, func(page gh.ListOptions) ([]*gh.WorkflowJob, *gh.Response, error) {
		list, resp, err := c.api.Actions.ListWorkflowJobs(ctx, c.repo.Owner, c.repo.Name, runID, &gh.ListWorkflowJobsOptions{Filter: "latest", ListOptions: page})
		if err != nil {
			return nil, nil, err
		}
		return list.Jobs, resp, nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing the jobs of workflow run %d: %w", runID, c.explain(err, actionsRead))
	}
	var failed []Job
	for _, job := range jobs {
		if isFailure(job.GetConclusion()) {
			failed = append(failed, Job{ID: job.GetID(), Workflow: job.GetWorkflowName(), Name: job.GetName(), URL: job.GetHTMLURL(), FailedStep: failedStep(job)})
		}
	}
	return failed, nil
}

func isFailure(conclusion string) bool { return conclusion == "failure" || conclusion == "timed_out" }

func failedStep(job *gh.WorkflowJob) string {
	for _, step := range job.Steps {
		if isFailure(step.GetConclusion()) {
			return step.GetName()
		}
	}
	return ""
}

// JobLog streams a job's log, which the caller must close, or returns [ErrNoLog].
func (c *Client) JobLog(ctx context.Context, job Job) (io.ReadCloser, error) {
	var log io.ReadCloser
	link, err := c.logLink(ctx, job.ID)
	if err == nil {
		log, err = c.DownloadSigned(ctx, link)
	}
	if status := statusOf(err); status == http.StatusNotFound || status == http.StatusGone || errors.Is(err, ErrNotFound) {
		err = ErrNoLog
	}
	if err != nil {
		return nil, fmt.Errorf("reading the log of job %d: %w", job.ID, c.explain(err, actionsRead))
	}
	return log, nil
}

// logLink returns the signed address of a log. Our transport must not follow it, as it holds answers in memory.
func (c *Client) logLink(ctx context.Context, jobID int64) (string, error) {
	req, err := c.api.NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/actions/jobs/%d/logs", c.repo, jobID), nil)
	if err != nil {
		return "", err
	}
	client := c.api.Client() // a copy
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if next.Response.StatusCode == http.StatusMovedPermanently && len(via) == 1 { // the repository was renamed
			return nil
		}
		return http.ErrUseLastResponse
	}
	resp, err := client.Do(req.WithContext(ctx))
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusFound {
		return "", cmp.Or(gh.CheckResponse(resp), errors.New("GitHub's answer has no link to it"))
	}
	return resp.Header.Get("Location"), nil
}

package app

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v62/github"

	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/text/markdown"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// CheckName is the name of every check run. Branch rules may refer to it.
const CheckName = "Glovebox"

const (
	maxTitleChars   = 255
	maxSummaryBytes = 65535
)

// heldConclusion is the conclusion of a check run whose run waits for approval.
const heldConclusion = "action_required"

// workingSummary names another way to cancel, since GitHub promises to show a button only once its check run has completed.
const workingSummary = "The agent is at work on this pull request. To stop it, comment the `cancel` command, which is `/agent cancel` by default."

// Checks creates, updates and lists the check runs of one repository.
type Checks struct {
	app  *App
	repo installed.Repo
}

// Checks returns the client for a repository's check runs. It makes no request.
func (a *App) Checks(repo installed.Repo) *Checks {
	return &Checks{app: a, repo: repo}
}

// Start shows a run as in progress on a commit, with a Cancel button. Called again for the same run,
// it returns the same check run. detailsURL may be empty.
func (c *Checks) Start(ctx context.Context, commit, runID, detailsURL string) (id int64, err error) {
	client, err := c.app.Client(c.repo, ScopeChecks)
	if err != nil {
		return 0, err
	}
	return client.StartCheck(ctx, c.app.id, commit, github.Check{
		Name:       CheckName,
		ExternalID: runID,
		DetailsURL: detailsURL,
		Title:      "Working",
		Summary:    workingSummary,
		Button:     github.Button{Identifier: string(ButtonCancel), Label: "Cancel", Description: "Stop this run"},
	})
}

// Finish completes a check run, with a Re-run button. The summary is Markdown, which the caller has made
// safe; what is past GitHub's limit is cut. Finishing twice is harmless.
func (c *Checks) Finish(ctx context.Context, id int64, status contract.Status, title, summary string) error {
	client, err := c.app.Client(c.repo, ScopeChecks)
	if err != nil {
		return err
	}
	title = cmp.Or(markdown.Line(title, maxTitleChars), string(status))
	return client.FinishCheck(ctx, id, conclusion(status), github.Check{
		Name:    CheckName,
		Title:   title,
		Summary: markdown.Cut(cmp.Or(summary, markdown.Escape(title)), maxSummaryBytes),
		Button:  github.Button{Identifier: string(ButtonRerun), Label: "Re-run", Description: "Run the same command again"},
	})
}

// Hold shows that a check run waits for a person, with a Discard button. Finish may follow.
func (c *Checks) Hold(ctx context.Context, id int64) error {
	client, err := c.app.Client(c.repo, ScopeChecks)
	if err != nil {
		return err
	}
	return client.FinishCheck(ctx, id, heldConclusion, github.Check{
		Name:    CheckName,
		Title:   "Waiting for approval",
		Summary: "The agent has finished. Nothing is published until someone with write access approves it.",
		Button:  github.Button{Identifier: string(ButtonCancel), Label: "Discard", Description: "End this run, and publish nothing"},
	})
}

// CheckRun is what GitHub shows of one run on a commit.
type CheckRun struct {
	ID    int64
	RunID string
	// Finished is false while the run is under way or waits for approval.
	Finished bool
}

// List returns the App's newest 100 check runs on a commit. A commit that is gone has none.
func (c *Checks) List(ctx context.Context, commit string) ([]CheckRun, error) {
	api, err := github.NewAPI(c.app.apiURL, c.app.optionsFor(c.repo, ScopeChecks)...)
	if err != nil {
		return nil, err
	}
	listed, _, err := api.Checks.ListCheckRunsForRef(ctx, c.repo.Owner, c.repo.Name, commit, &gh.ListCheckRunsOptions{
		CheckName:   new(CheckName),
		AppID:       &c.app.id,
		Filter:      new("all"),
		ListOptions: gh.ListOptions{PerPage: pageSize},
	})
	status, err := github.Explain(err)
	if status == http.StatusNotFound || status == http.StatusUnprocessableEntity {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("listing the check runs on %.12s: %w", commit, err)
	}
	var checks []CheckRun
	for _, run := range listed.CheckRuns {
		finished := run.GetStatus() == "completed" && run.GetConclusion() != heldConclusion
		checks = append(checks, CheckRun{ID: run.GetID(), RunID: run.GetExternalID(), Finished: finished})
	}
	return checks, nil
}

// conclusion returns GitHub's word for the way in which a run has ended.
func conclusion(status contract.Status) string {
	switch status {
	case contract.StatusSuccess, contract.StatusCancelled, "skipped":
		return string(status)
	case contract.StatusTimeout:
		return "timed_out"
	default:
		return "failure"
	}
}

package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/publish/health"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// upkeep is the part of a job that comes from being one of a task's many runs.
type upkeep struct {
	self   string       // the account that we act as, once known
	health *health.Task // nil unless the run's ending counts for or against the task
	pause  *github.Issue
}

// taskName is the task that the run is one of, or "": one that is asked for on a thread belongs to that.
func (j *job) taskName() string {
	if j.Trigger != nil && j.Trigger.Thread != nil {
		return ""
	}
	return strings.ToLower(j.settings.Task)
}

// checkPause skips a scheduled run of a paused task. A run that somebody starts goes ahead, and may end the pause.
func (j *job) checkPause(ctx context.Context) error {
	name := j.taskName()
	if name == "" {
		return nil
	}
	refs, err := github.New(j.GitHub.APIURL, secret.Key{}, j.Trigger.Repo, github.WithTokenSource(func(ctx context.Context) (secret.Key, error) {
		return j.token(ctx, AccessPublish)
	}))
	if err != nil {
		return err
	}
	if j.self, err = j.api.Self(ctx); err != nil {
		return err
	}
	task := &health.Task{Name: name, Self: j.self, Issues: j.api, Refs: refs}
	if j.pause, err = task.Pause(ctx); err != nil {
		return err
	}
	if j.pause != nil && j.scheduled() {
		return skip(fmt.Sprintf("the task is paused, since it kept failing: close %s to resume it", j.pause.URL))
	}
	j.health = task
	return nil
}

// countEnding tells the task's record how the run has ended. Only a scheduled run's failure counts:
// whoever starts one by hand is watching.
func (j *job) countEnding(ctx context.Context, ended error) {
	if j.health == nil {
		return
	}
	var err error
	switch _, idle := errors.AsType[skip](ended); {
	case ended == nil, errors.Is(ended, errNothingToDo):
		if err = j.health.Succeeded(ctx); err == nil && j.pause != nil {
			err = j.api.CloseIssue(ctx, j.pause.Number)
		}
	case j.scheduled() && !idle && contract.CauseOf(ended) != contract.CauseCancelled:
		title, text := report.Paused(j.report, j.health.Name, health.MaxFailures)
		var issue *github.Issue
		if issue, err = j.health.Failed(ctx, j.ID, cmp.Or(j.Trigger.SHA, j.checkout.Head), title, text); issue != nil {
			j.note("The task has failed %d times in a row, and is paused until %s is closed.", health.MaxFailures, issue.URL)
		}
	}
	if err != nil {
		j.note("The task's record of failures was not kept, so it may not pause or resume by itself: %v", err)
	}
}

// addProposals tells the agent what has become of the task's earlier work.
func (j *job) addProposals(ctx context.Context) error {
	if j.publisher == nil {
		return nil
	}
	var declined []string
	for _, proposal := range j.publisher.Task.Declined {
		declined = append(declined, proposal.Title)
	}
	j.material.AddDeclined(declined)
	if j.publisher.Task.Open == nil {
		return nil
	}
	patch, err := j.publisher.OpenChange(ctx)
	if err == nil {
		j.material.AddProposal(patch)
	}
	return err
}

// withdraw closes the task's pull request, now that a run has found nothing to change.
func (j *job) withdraw(ctx context.Context) (err error) {
	if j.publisher != nil {
		j.tally()
		j.report.Withheld = j.needsApproval()
		j.report.Published, err = j.publisher.Withdraw(ctx, j.ID, report.Withdrawal(j.report))
	}
	return err
}

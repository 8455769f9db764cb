package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"net/url"

	"github.com/glovebox/glovebox/internal/publish"
	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// publish sends the change where it was aimed. One that fails its checks may
// still become a draft, for a person to finish, but the run has failed.
func (j *job) publish(ctx context.Context) (err error) {
	if j.publisher != nil {
		j.report.Task = j.publisher.Target.Task
	}
	switch set := j.report.Changes; {
	case j.reviews:
		err = j.postReview(ctx)
	case set.Empty() && j.merge == nil:
		err = j.withdraw(ctx)
	case j.publisher != nil:
		err = j.push(ctx, set)
	case j.settings.Publish == settings.PublishWorkspace && j.report.Evidence.Failed() == nil:
		if err = set.Apply(ctx); err != nil {
			err = fmt.Errorf("changing the workspace, whose files may have been edited meanwhile: %w", err)
		}
		j.report.Applied = err == nil
	}
	if err != nil {
		return contract.Failf(contract.CausePublish, "%w", err)
	}
	return j.failedCheck()
}

func (j *job) failedCheck() error {
	failed := j.report.Evidence.Failed()
	if failed == nil {
		return nil
	}
	cure := "finish the change by hand, or run again with a more exact prompt or a higher `repair`"
	if failed.FailedBefore {
		cure = "it failed before the change too, so check `verify` and `setup` first"
	}
	return contract.Failf(contract.CauseVerify, "the change fails verification: `%s` exited with %d; %s", failed.Command, failed.ExitCode, cure)
}

func (j *job) push(ctx context.Context, set *changes.Set) error {
	server, err := url.Parse(j.GitHub.ServerURL)
	if err != nil {
		return err
	}
	if t := j.Trigger; t != nil {
		j.report.Requester, j.report.Closes = t.Actor, j.publisher.Target.Issue
		if j.asked {
			j.report.RequestURL = t.Source.URL
		}
		if t.Thread != nil && !t.Thread.IsPull { // in place of "Do what this issue asks"
			j.report.Answer.Title = cmp.Or(j.report.Answer.Title, t.Thread.Title)
		}
	}
	failing := j.report.Evidence.Failed() != nil
	if out, needless, err := j.publisher.ShouldSkip(ctx, set, failing); err != nil {
		return err
	} else if needless {
		j.report.Published = out
		return nil
	}
	if err := j.hold(); err != nil {
		return err
	}
	change := publish.Change{
		Run: j.ID, Set: set, Topic: j.report.Request, Failing: failing, Recheck: j.recheck,
		Body: func() string { j.tally(); return report.PullRequest(j.report) },
	}
	if j.merge != nil {
		change.Merged, j.report.Title = j.merge.Base, fmt.Sprintf("Merge branch '%s' into %s", j.pull.BaseRef, j.pull.HeadRef)
	}
	change.Title, change.Message = report.Title(j.report), report.CommitMessage(j.report, server.Hostname())
	j.report.Published, err = j.publisher.Publish(ctx, change)
	return err
}

// recheck verifies a change that was put on newer commits. If it fails there,
// the original goes to a branch of its own, and so its evidence stands.
func (j *job) recheck(ctx context.Context, set *changes.Set) (bool, error) {
	original := j.report.Evidence
	if original.Failed() != nil {
		return true, nil // it is known to fail, and says so
	}
	ctx, cancel := j.limitTime(ctx)
	defer cancel()
	passed, err := j.verify(ctx, set)
	if !passed || err != nil {
		j.report.Evidence = original
	}
	return passed, err
}

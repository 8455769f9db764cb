package pipeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/glovebox/glovebox/internal/brief"
	"github.com/glovebox/glovebox/internal/cilog"
	"github.com/glovebox/glovebox/internal/command"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/thread"
)

// writeBrief gathers what the agent is told.
func (j *job) writeBrief(ctx context.Context) (err error) {
	in := brief.Input{
		Settings: j.settings, Read: j.readSetting, Steering: j.steering, Dir: j.dir, Secrets: j.secrets,
		Command: j.command, OnPull: j.pull != nil,
	}
	if j.brief, err = brief.Compose(in); err != nil {
		return err
	}
	j.brief.Task.OAuth = j.credential.OAuth
	j.report.Request, j.report.Script, j.report.Title = j.brief.Request, j.brief.Script, j.settings.Title
	if j.Trigger == nil || j.brief.Script {
		return nil
	}
	if err := j.addFailures(ctx); err != nil {
		return err
	}
	if j.merge != nil {
		j.brief.AddConflicts(j.merge.Messages)
	}
	return j.addThread(ctx)
}

func (j *job) addThread(ctx context.Context) (err error) {
	if j.Trigger.Thread == nil {
		return nil
	}
	j.Log.Step("Reading the thread")
	j.thread, err = thread.Read(ctx, j.api, thread.Input{Event: j.Trigger.Event, Self: j.comment.Author(), ServerURL: j.GitHub.ServerURL})
	if errors.Is(err, github.ErrNoPermission) && !j.asked { // the workflow's own prompt can stand alone
		j.note("The agent was not given the thread: %v", err)
	} else if err != nil {
		return fmt.Errorf("reading the thread: %w", err)
	}
	for _, skipped := range j.thread.Skipped {
		j.Log.Detail("Left out: %s", skipped)
	}
	j.brief.Add(j.thread.Text, j.thread.Files...)
	if j.diff == "" {
		return nil
	}
	return j.brief.AddDiff(j.diff)
}

// addFailures gives the agent CI's logs: when it is asked to fix them, or a workflow's end started the run.
func (j *job) addFailures(ctx context.Context) error {
	asked := j.command.Kind == command.FixCI
	if !asked && j.Trigger.WorkflowRun == 0 {
		return nil
	}
	j.Log.Step("Reading the logs of the failed jobs")
	commit := j.checkout.Head
	if j.pull != nil {
		commit = j.pull.HeadSHA
	}
	failures, err := cilog.Read(ctx, j.api, commit, j.Trigger.WorkflowRun)
	switch {
	case err != nil && !asked:
		j.note("The agent was not given the workflow's logs: %v", err)
	case err != nil:
		return fmt.Errorf("reading the logs: %w", err)
	case asked && failures.None():
		return answer(fmt.Sprintf("No GitHub Actions job has failed on %.7s, so there is nothing to fix.", commit))
	}
	for _, skipped := range failures.Skipped {
		j.Log.Detail("Left out: %s", skipped)
	}
	j.brief.Add(failures.Text, failures.Files...)
	return nil
}

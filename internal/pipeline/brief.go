package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/glovebox/glovebox/internal/brief"
	"github.com/glovebox/glovebox/internal/brief/cilog"
	"github.com/glovebox/glovebox/internal/brief/thread"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/command"
)

// writeBrief gathers what the agent is told.
func (j *job) writeBrief(ctx context.Context) (err error) {
	for _, s := range j.plan {
		in := brief.Input{
			Settings: s.settings, Read: j.readSetting, Steering: j.steering, Dir: j.dir, Secrets: j.secrets,
			Command: j.command, OnPull: j.pull != nil,
		}
		if s != j.lead {
			in.Settings.OutputSchema = ""
		}
		if s.brief, err = brief.Compose(in); err != nil {
			return err
		}
		s.brief.Task.OAuth = s.credential.Source.OAuth
	}
	lead := j.lead.brief
	j.report.Request, j.report.Script, j.report.Title = lead.Request, lead.Script, j.settings.Title
	if len(j.settings.Steps) > 0 {
		j.report.Request, j.report.Script = j.describeSteps(), false
	}
	if lead.Script {
		return nil
	}
	if err := j.gather(ctx); err != nil {
		return err
	}
	for _, s := range j.plan {
		s.brief.Add(j.material)
	}
	return nil
}

// gather reads from GitHub what the agents need to know besides their request.
func (j *job) gather(ctx context.Context) error {
	switch {
	case j.saved != nil && j.reviews: // for the reviews that are there by now
		return j.addThread(ctx)
	case j.saved != nil: // no agent will run, and what GitHub says now must not cost the stored work
		return nil
	}
	if err := j.addProposals(ctx); err != nil || j.Trigger == nil {
		return err
	}
	if err := j.addFailures(ctx); err != nil {
		return err
	}
	if j.merge != nil {
		j.material.AddConflicts(j.merge.Messages)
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
	if len(j.thread.Unread) > 0 {
		j.note("The thread is too long to read whole, so the agent was not given %s.", strings.Join(j.thread.Unread, " or "))
	}
	j.material.Add(j.thread.Text, j.thread.Files...)
	if j.diff == "" {
		return nil
	}
	return j.material.AddDiff(j.diff)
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
	j.material.Add(failures.Text, failures.Files...)
	return nil
}

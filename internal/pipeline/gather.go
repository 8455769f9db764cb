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
	"github.com/glovebox/glovebox/internal/publish"
)

// gathered is what GitHub had to say about a job.
type gathered struct {
	material brief.Material
	thread   thread.Context
	notes    []string
	// stop is set if it turned out that there is nothing for the agent to do.
	stop Stop
}

// gather reads from GitHub what the agent needs to know besides its request.
func (a Admission) gather(ctx context.Context, job Job, base pullBase, publisher *publish.Publisher) (g gathered, err error) {
	// No model will read anything then, and what GitHub says now must not cost the stored work.
	if job.Agent.leadStep().isScript() || a.Stored != nil {
		if a.postsReview() { // The review must not repeat the earlier ones.
			err = g.addThread(ctx, a, base)
		}
		return g, err
	}
	if err := g.addProposals(ctx, publisher); err != nil {
		return g, err
	}
	if err := g.addFailures(ctx, a, job.Start.Commit); err != nil || g.stop.Stopped() {
		return g, err
	}
	if base.merge != nil {
		g.material.AddConflicts(base.merge.Messages)
	}
	if err = g.addThread(ctx, a, base); err == nil && a.postsReview() {
		err = g.addPastReviews(ctx, a, job)
	}
	return g, err
}

// addProposals tells the agent what has become of its task's earlier work.
func (g *gathered) addProposals(ctx context.Context, publisher *publish.Publisher) error {
	if publisher == nil {
		return nil
	}
	var declined []string
	for _, proposal := range publisher.Task.Declined {
		declined = append(declined, proposal.Title)
	}
	g.material.AddDeclined(declined)
	if publisher.Task.Open == nil {
		return nil
	}
	patch, err := publisher.OpenChange(ctx)
	if err == nil {
		g.material.AddProposal(patch)
	}
	return err
}

// addFailures gives the agent the logs of CI, if it is asked to fix them or the end of a workflow started the run.
func (g *gathered) addFailures(ctx context.Context, a Admission, commit string) error {
	asked := a.Command.Kind == command.FixCI
	workflowRun := a.event().WorkflowRun
	if !asked && workflowRun == 0 && (a.due == nil || !a.due.Checks) {
		return nil
	}
	a.Log.Step("Reading the logs of the failed jobs")
	var failures cilog.Failures
	var err error
	if a.due != nil {
		failures, err = cilog.ReadJobs(ctx, a.api, a.due.Failures.Jobs)
		g.material.Add(cilog.DescribeAppChecks(a.due.Failures.Checks))
	} else {
		failures, err = cilog.Read(ctx, a.api, commit, workflowRun)
	}
	switch {
	case err != nil && !asked:
		g.notes = withNote(g.notes, "The agent was not given the workflow's logs: %v", err)
	case err != nil:
		return fmt.Errorf("reading the logs: %w", err)
	case asked && failures.None():
		g.stop.Reply = fmt.Sprintf("No GitHub Actions job has failed on %.7s, so there is nothing to fix.", commit)
		return nil
	}
	for _, skipped := range failures.Skipped {
		a.Log.Detail("Left out: %s", skipped)
	}
	g.material.Add(failures.Text, failures.Files...)
	return nil
}

func (g *gathered) addThread(ctx context.Context, a Admission, base pullBase) (err error) {
	if a.event().Thread == nil {
		return nil
	}
	a.Log.Step("Reading the thread")
	in := a.threadInput()
	if a.postsReview() {
		in = a.reviewerInput(ctx)
	}
	g.thread, err = thread.Read(ctx, a.api, in)
	if errors.Is(err, github.ErrNoPermission) && !a.Asked && a.due == nil { // The workflow's own prompt can stand alone.
		g.notes = withNote(g.notes, "The agent was not given the thread: %v", err)
		g.material.AddGap("The agent was not given the conversation or any earlier review.")
	} else if err != nil {
		return fmt.Errorf("reading the thread: %w", err)
	}
	for _, skipped := range g.thread.Skipped {
		a.Log.Detail("Left out: %s", skipped)
	}
	if len(g.thread.Unread) > 0 {
		g.notes = withNote(g.notes, "The thread is too long to read whole, so the agent was not given %s.", strings.Join(g.thread.Unread, " or "))
		g.material.AddGap("The agent was not given %s.", strings.Join(g.thread.Unread, " or "))
	}
	g.material.Add(g.thread.Text, g.thread.Files...)
	if base.diffFile == "" {
		return nil
	}
	return g.material.AddDiff(base.diffFile)
}

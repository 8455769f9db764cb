package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/brief/thread"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/command"
	"github.com/glovebox/glovebox/internal/github/feedback"
	"github.com/glovebox/glovebox/internal/github/marker"
	"github.com/glovebox/glovebox/internal/repo/merge"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// conversation is the part of a job that comes from an issue or a pull request.
type conversation struct {
	asked   bool // by a person, and not by the workflow's own settings
	command command.Command
	comment *feedback.Comment
	thread  thread.Context

	pull    *github.Pull // with the head that the run is pinned to
	diff    string       // the file that holds the pull request's diff
	merge   *merge.Merge
	reviews bool // the answer is to be posted as a review
}

// answer ends a run that needs no agent, with what to say. It is a success.
type answer string

func (a answer) Error() string { return string(a) }

const nothingRuns = "Nothing is running here."

// greet shows that the run has begun. A run that cannot say so still goes on.
func (j *job) greet(ctx context.Context) {
	t := j.Trigger
	// A workflow's own review speaks for itself, and `publish: summary` asks for silence.
	quiet := j.settings.Publish == settings.PublishSummary || j.settings.Publish == settings.PublishWorkspace || j.settings.Mode == settings.ModeReview
	if t.Thread == nil || quiet && !j.asked {
		return
	}
	m := marker.Marker{Run: j.ID, WorkflowRun: t.WorkflowRunID}
	if j.asked {
		if err := j.api.React(ctx, t.Thread.Number, t.Source); err != nil {
			j.Log.Detail("No reaction was added: %v", err)
		}
		if !slices.Contains([]command.Kind{command.Help, command.Cancel, command.Retry, command.Approve}, j.command.Kind) {
			m.Source = feedback.Refer(t.Event)
		}
	}
	var err error
	// Cancelled half-way, this could leave a comment that we never learn of.
	if j.comment, err = feedback.Post(j.saving, j.api, t.Event, m, report.Working(nil, t.LogURL), j.again()); err != nil {
		j.note("The run could not comment when it began: %v", err)
	}
	var steps []string
	j.Log.WatchSteps(func(step string) {
		steps = append(steps, step)
		j.comment.Update(report.Working(steps, t.LogURL))
	})
}

// builtIn carries out the commands that are about Glovebox itself.
func (j *job) builtIn(ctx context.Context) error {
	kind := j.command.Kind
	if kind == command.Help {
		return answer(command.HelpText(j.settings.Trigger, j.file.Tasks()))
	}
	if kind == command.Approve {
		return j.approve(ctx)
	}
	if kind != command.Cancel && kind != command.Retry {
		return nil
	}
	if kind == command.Cancel && j.Host != nil {
		return j.cancelHosted(ctx)
	}
	if j.comment.Author() == "" {
		return contract.Failf(contract.CauseSettings, "`%s` finds earlier runs by their comments, and none could be posted: the token needs `issues: write` and `pull-requests: write`", kind)
	}
	earlier, err := j.comment.Earlier(ctx)
	if err != nil {
		return err
	}
	if kind == command.Cancel {
		return j.cancel(ctx, earlier)
	}
	return j.retry(ctx, earlier)
}

func (j *job) cancel(ctx context.Context, earlier []feedback.Record) error {
	var cancelled []string
	for _, r := range earlier {
		if !r.Working || r.WorkflowRun == 0 || r.WorkflowRun == j.Trigger.WorkflowRunID {
			continue
		}
		if err := j.api.CancelRun(ctx, r.WorkflowRun); err == nil {
			cancelled = append(cancelled, fmt.Sprintf("[this run](%s)", r.Comment.URL))
		} else if !errors.Is(err, github.ErrRunOver) {
			return err
		}
	}
	if len(cancelled) == 0 {
		return answer(nothingRuns)
	}
	return answer("Cancelling " + strings.Join(cancelled, " and ") + ".")
}

func (j *job) cancelHosted(ctx context.Context) error {
	runs, err := j.Host.Cancel(ctx)
	switch {
	case err != nil:
		return err
	case runs == 0:
		return answer(nothingRuns)
	default:
		return answer("Cancelling " + report.Count(runs, "run") + ".")
	}
}

// retry takes up the thread's last command, on the authority of whoever asks now.
func (j *job) retry(ctx context.Context, earlier []feedback.Record) error {
	i := slices.IndexFunc(earlier, func(r feedback.Record) bool { return r.Source != nil })
	if i < 0 {
		return answer("There is no earlier command here to retry.")
	}
	source, again := earlier[i].Source, command.Command{Kind: command.Request}
	if source.Kind != feedback.ByLabel {
		text, err := j.comment.Reread(ctx, *source)
		if err != nil {
			return err
		}
		var found bool
		if again, found, err = command.Find(text, j.settings.Trigger, j.file.Tasks()...); err != nil || !found {
			return cmp.Or(err, fmt.Errorf("the last command does not start with %s, which is the trigger now: write it again", j.settings.Trigger))
		}
	}
	again.Agent, again.Model = cmp.Or(j.command.Agent, again.Agent), cmp.Or(j.command.Model, again.Model)
	j.comment.Remember(source)
	if err := j.adopt(again); err != nil {
		return err
	}
	err := j.authorise(ctx) // a task may ask for more than the retry did
	if reason, denied := errors.AsType[skip](err); denied {
		return contract.Failf(contract.CauseSettings, "%s", string(reason)) // there is a comment by now, which must end
	}
	return err
}

// Abandon is for a run that was killed and will not be taken up: it ends the comment that would otherwise say "working" for ever.
func Abandon(ctx context.Context, req Request) error {
	t := req.Trigger
	if t == nil || t.Thread == nil {
		return nil
	}
	api, err := req.talk()
	if err != nil {
		return err
	}
	return feedback.Abandon(ctx, api, *t.Thread, req.ID, report.Abandoned(t.LogURL))
}

package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/github/command"
	"github.com/glovebox/glovebox/internal/github/event"
	"github.com/glovebox/glovebox/internal/github/feedback"
	"github.com/glovebox/glovebox/internal/github/marker"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// postComment posts the run's comment, and keeps its list of steps current. It returns nil if the run is
// to have none. After an error the comment is still of use, since finishing it posts it anew.
func (a Admission) postComment(ctx context.Context) (*feedback.Comment, error) {
	t := a.event()
	s := a.Settings
	// A workflow's own review speaks for itself, and `publish: summary` asks for silence.
	quiet := s.Publish == settings.PublishSummary || s.Publish == settings.PublishWorkspace || s.Mode == settings.ModeReview
	if t.Thread == nil || quiet && !a.Asked {
		return nil, nil
	}
	mark := marker.Marker{Run: a.ID, WorkflowRun: t.WorkflowRunID}
	a.markFollowing(&mark)
	if a.Asked {
		if err := a.api.React(ctx, t.Thread.Number, t.Source); err != nil {
			a.Log.Detail("No reaction was added: %v", err)
		}
		if !a.RepliesAtOnce() && a.Command.Kind != command.Retry {
			mark.Source = feedback.Refer(t.Event)
		}
	}
	// If this were cancelled half-way, it could leave a comment that the run never learns of.
	comment, err := feedback.Post(a.grace.saving, a.api, t.Event, mark, report.Working(nil, t.LogURL), a.Again)
	var steps []string
	a.Log.WatchSteps(func(step string) {
		steps = append(steps, step)
		comment.Update(report.Working(steps, t.LogURL))
	})
	return comment, err
}

// HasComment reports whether the run has a comment that its ending will go in.
func (a Admission) HasComment() bool { return a.comment != nil }

// RepliesAtOnce reports whether the command is one that Admit answers by itself.
func (a Admission) RepliesAtOnce() bool {
	return slices.Contains([]command.Kind{command.Help, command.Cancel, command.Approve}, a.Command.Kind)
}

// carryOutBuiltIn deals with the commands that are about Glovebox itself.
func (a Admission) carryOutBuiltIn(ctx context.Context) (_ Admission, err error) {
	switch a.Command.Kind {
	case command.Help:
		a.Reply = command.HelpText(a.Settings.Trigger, a.Config.File.Tasks())
	case command.Approve:
		a.Reply, err = a.Trigger.Controls.Approve(ctx)
	case command.Cancel:
		a.Reply, err = a.Trigger.Controls.Cancel(ctx, a.comment)
		if a.cancelsFollowing() && len(a.followed()) > 0 && strings.EqualFold(a.Trigger.Thread.Author.Login, a.comment.Author()) {
			a.Reply += " " + report.FollowingEnded(a.Settings.Trigger)
		}
	case command.Retry:
		return a.retry(ctx)
	}
	return a, err
}

// EarlierRuns lists the comments of a thread's earlier runs, newest first, for a command that needs them.
func EarlierRuns(ctx context.Context, own *feedback.Comment, kind command.Kind) ([]feedback.Record, error) {
	if own.Author() == "" {
		return nil, contract.Failf(contract.CauseSettings,
			"`%s` finds earlier runs by their comments, and none could be posted: the token needs `issues: write` and `pull-requests: write`", kind)
	}
	return own.Earlier(ctx)
}

// retry takes up the thread's last command, on the authority of whoever asks now.
func (a Admission) retry(ctx context.Context) (Admission, error) {
	earlier, err := EarlierRuns(ctx, a.comment, command.Retry)
	if err != nil {
		return a, err
	}
	i := slices.IndexFunc(earlier, func(r feedback.Record) bool { return r.Source != nil })
	if i < 0 {
		a.Reply = "There is no earlier command here to retry."
		return a, nil
	}
	again, err := a.rereadCommand(ctx, *earlier[i].Source)
	if err != nil {
		return a, err
	}
	again.Agent = cmp.Or(a.Command.Agent, again.Agent)
	again.Model = cmp.Or(a.Command.Model, again.Model)
	again.Attempts = cmp.Or(a.Command.Attempts, again.Attempts)
	a.comment.Remember(earlier[i].Source)
	if a = a.withCommand(again); a.Mistake != nil {
		return a, a.Mistake
	}
	a.comment.Amend(a.markFollowing) // Only now is the run's task known.
	// A task may ask for more than the retry did. By now there is a comment, so a refusal must be a failure and not a skip.
	refusal, err := a.authorise(ctx)
	if refusal.Stopped() {
		return a, contract.Failf(contract.CauseSettings, "%s", refusal.Skip)
	}
	return a, err
}

func (a Admission) rereadCommand(ctx context.Context, source marker.Ref) (command.Command, error) {
	if source.Kind == feedback.ByLabel {
		return command.Command{Kind: command.Request}, nil
	}
	text, err := a.comment.Reread(ctx, source)
	if err != nil {
		return command.Command{}, err
	}
	earlier, found, err := command.Find(text, a.Settings.Trigger, a.Config.File.Tasks()...)
	if err == nil && !found {
		err = fmt.Errorf("the last command does not start with %s, which is the trigger now: write it again", a.Settings.Trigger)
	}
	return earlier, err
}

// Abandon ends the comment of a run that was killed and will not be taken up. It would otherwise say "working" for ever.
func Abandon(ctx context.Context, req Request) error {
	t := req.event()
	mayHaveFollowed := t.PushedBranch != "" && req.given("prompt")+req.given("prompt-file")+req.given("task") == ""
	if t.Thread == nil && !mayHaveFollowed {
		return nil
	}
	api, err := req.Client(AccessTalk)
	if err != nil {
		return err
	}
	if t.Thread != nil {
		return feedback.Abandon(ctx, api, *t.Thread, req.ID, report.Abandoned(t.LogURL))
	}
	// A push does not say which pull request the run chose.
	pulls, _, err := Admission{Request: req, api: api}.ownPulls(ctx)
	for _, pull := range pulls {
		err = errors.Join(err, feedback.Abandon(ctx, api, event.Thread{Number: pull.Number, IsPull: true}, req.ID, report.Abandoned(t.LogURL)))
	}
	return err
}

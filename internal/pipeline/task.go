package pipeline

import (
	"cmp"
	"context"
	"strings"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/publish/health"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// taskState is what GitHub holds of a task's earlier runs. It is zero if the run's ending does not count for a task.
type taskState struct {
	health *health.Task
	// pause is the open issue that pauses the task, if there is one.
	pause *github.Issue
}

// taskName is the task that the run is one of, or empty. A run that is asked for on a thread belongs to that thread.
func (a Admission) taskName() string {
	if a.event().Thread != nil {
		return ""
	}
	return strings.ToLower(a.Settings.Task)
}

// findTaskState skips a scheduled run of a paused task. A run that somebody starts goes ahead, and may end the pause.
func (a Admission) findTaskState(ctx context.Context) (taskState, Stop, error) {
	if a.Trigger == nil || a.taskName() == "" {
		return taskState{}, Stop{}, nil
	}
	refs, err := a.Client(AccessPublish)
	if err != nil {
		return taskState{}, Stop{}, err
	}
	self, err := a.api.Self(ctx)
	if err != nil {
		return taskState{}, Stop{}, err
	}
	task := &health.Task{Name: a.taskName(), Self: self, Issues: a.api, Refs: refs}
	pause, err := task.Pause(ctx)
	if err != nil {
		return taskState{}, Stop{}, err
	}
	if pause != nil && a.Trigger.Scheduled {
		return taskState{}, skip("the task is paused, since it kept failing: close %s to resume it", pause.URL), nil
	}
	return taskState{health: task, pause: pause}, Stop{}, nil
}

// self is the account that the run acts as, or empty if that is not known yet.
func (t taskState) self() string {
	if t.health == nil {
		return ""
	}
	return t.health.Self
}

// recordEnding tells the task's record how a run has ended, and returns notes for the report.
// Only a scheduled run's failure counts, since whoever starts one by hand is watching.
func (a Admission) recordEnding(ctx context.Context, r report.Run) (notes []string) {
	task := a.task.health
	if task == nil {
		return nil
	}
	var err error
	switch status := r.Result.Status; {
	case status == contract.StatusSuccess:
		if err = task.Succeeded(ctx); err == nil && a.task.pause != nil {
			err = a.api.CloseIssue(ctx, a.task.pause.Number)
		}
	case a.Trigger.Scheduled && status != contract.StatusCancelled:
		title, text := report.Paused(r, task.Name, health.MaxFailures)
		var issue *github.Issue
		if issue, err = task.Failed(ctx, a.ID, cmp.Or(a.Trigger.SHA, a.Folder.Checkout.Head), title, text); issue != nil {
			notes = withNote(notes, "The task has failed %d times in a row, and is paused until %s is closed.", health.MaxFailures, issue.URL)
		}
	}
	if err != nil {
		notes = withNote(notes, "The task's record of failures was not kept, so it may not pause or resume by itself: %v", err)
	}
	return notes
}

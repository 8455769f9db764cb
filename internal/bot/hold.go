package bot

import (
	"cmp"
	"context"
	"time"

	"github.com/glovebox/glovebox/internal/bot/app"
	"github.com/glovebox/glovebox/internal/bot/store"
	"github.com/glovebox/glovebox/internal/github/event"
	"github.com/glovebox/glovebox/internal/github/feedback"
)

// hold leaves the run to a person. Its checkpoint is what an approval will publish.
func (a *attempt) hold(ctx context.Context, outcome store.Outcome) error {
	asking, cancel := context.WithTimeout(ctx, runGrace)
	defer cancel()
	if check := cmp.Or(a.CheckRun, a.newCheck); check != 0 { // first, or this could overwrite how the run ends
		if err := a.app.Checks(a.Repo).Hold(asking, check); err != nil {
			a.log.Warn("the check run does not say that it waits", "error", err)
		}
	}
	since := a.heldSince(asking)
	err := a.persist(ctx, func() error {
		return a.store.Hold(ctx, a.Run, outcome.Result, since, a.operator.ApprovalTimeout)
	})
	if err == nil {
		a.log.Info("run held for approval")
	}
	return err
}

// heldSince is when the run's comment began to say that it waits. An approving comment must be
// later, however late its webhook comes, and only GitHub's own clock can tell. Ours is the last resort.
func (a *attempt) heldSince(ctx context.Context) time.Time {
	e, _ := event.Parse(a.Event, a.Payload) // the run has read it
	api, err := a.app.Client(a.Repo, app.ScopeTalk)
	if err == nil && e.Thread != nil && a.shown.CommentErr == nil {
		if edited, err := feedback.Edited(ctx, api, *e.Thread, a.ID); err == nil && !edited.IsZero() {
			return edited
		}
	}
	return time.Now()
}

// approvalNote tells the readers on GitHub who has approved the run.
func (a *attempt) approvalNote() string { return "`" + a.ApprovedBy + "` approved this." }

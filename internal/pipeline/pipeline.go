// Package pipeline is a run from start to end, the same behind every door.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/glovebox/glovebox/internal/gateway/model"

	"github.com/glovebox/glovebox/internal/brief"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/publish"
	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/scratch"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/sandbox/workspace"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/redact"
)

// Run does the request, and calls show with its one outcome. It returns once
// nothing of the run is left, or with the reason why something is.
// Cancelling ctx stops the agent and keeps its work, within req.Grace.
func Run(ctx context.Context, req Request, show func(Outcome)) error {
	j := newJob(ctx, req)
	// Saving the work may take most of the grace, but not the part that is needed to report it.
	saving, stopSaving := outlast(ctx, req.Grace*4/5)
	defer stopSaving()
	reporting, stopReporting := outlast(ctx, req.Grace)
	defer stopReporting()
	j.saving = saving

	ended := j.steps(ctx)
	if ended != nil && ctx.Err() != nil {
		ended = context.Cause(ctx) // whatever else went wrong followed from that
	}
	if !errors.Is(ended, ErrInterrupted) {
		ended = cmp.Or(j.fence(reporting), ended)
	}
	if errors.Is(ended, ErrInterrupted) {
		j.comment.Leave()
		return errors.Join(ended, j.close())
	}
	show(j.finish(reporting, ended))
	return j.close()
}

func (j *job) steps(ctx context.Context) error {
	if err := j.checkOut(ctx); err != nil {
		return err
	}
	if err := j.admit(ctx, j.policy); err != nil {
		return err
	}
	if err := j.aim(ctx); err != nil {
		return err
	}
	if err := j.writeBrief(ctx); err != nil {
		return err
	}
	if err := j.work(ctx); err != nil { // run, guard and verify
		return err
	}
	return j.publish(ctx)
}

// job is a run under way. Each step fills in what the later ones need.
type job struct {
	Request
	started time.Time
	// saving outlives a cancelled run's context, for the sake of what was paid for.
	saving context.Context

	secrets  *redact.Redactor
	scratch  *scratch.Dir
	checkout *checkout.Checkout
	gaps     checkout.Gaps
	policy   *checkout.Source // holds the configuration
	steering *checkout.Source // holds what steers the agent
	file     *settings.File
	api      *github.Client // nil in a terminal

	settings settings.Settings
	dir      string // where in the checkout the agent works
	conversation
	upkeep

	plan      []*step
	lead      *step
	material  brief.Material
	publisher *publish.Publisher // nil unless the change is to be pushed
	model     *model.Route       // any step's, for the account that they share
	runner    *workspace.Runner

	saved  *state // what an earlier attempt left
	report report.Run
	// shownPatch is the file with the patch for people to read.
	shownPatch string
}

func newJob(ctx context.Context, req Request) *job {
	j := &job{Request: req, started: time.Now(), saving: ctx, secrets: redact.New(req.Secrets...)}
	for _, layer := range req.Given {
		j.secrets = j.secrets.With(layer.Secrets()...)
	}
	j.Log.Hide(j.secrets)
	return j
}

func (j *job) close() (err error) {
	if j.runner != nil {
		err = j.runner.Close()
	}
	if j.scratch != nil {
		err = errors.Join(err, j.scratch.Remove())
	}
	return err
}

// outlast returns a context that ends a while after parent does, with its cause.
func outlast(parent context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() {
		time.AfterFunc(by, func() { cancel(context.Cause(parent)) })
	})
	return ctx, func() { stop(); cancel(nil) }
}

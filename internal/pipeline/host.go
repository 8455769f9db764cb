package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/glovebox/glovebox/internal/github/command"
	"github.com/glovebox/glovebox/internal/settings"
)

// spendInterval is how often a host hears what a run has spent.
const spendInterval = 2 * time.Second

// ErrInterrupted is the cause of a context's end when another attempt
// will take the run over. Run then records no outcome, and returns this error.
var ErrInterrupted = errors.New("the run was interrupted")

// Host is a service that runs the requests of many repositories, and may have
// to attempt one more than once. Every function must be set, except for Triage and Answer,
// which need only Defaults, Cancel and Approve.
type Host struct {
	// Defaults are the settings under the repository's own, weakest first.
	Defaults func(context.Context) ([]*settings.File, error)
	// Limit applies the operator's ceilings, or refuses the run. With Resume, nothing more will be spent on the model.
	Limit func(context.Context, settings.Settings) (settings.Settings, error)
	// Cancel stops the thread's other runs, and says how many there were.
	Cancel func(context.Context) (runs int, err error)
	// Approve lets the thread's held runs go on, and says how many there were.
	Approve func(context.Context) (runs int, err error)
	// Manual says that Trigger.Actor has asked for a scheduled task now.
	Manual bool
	// ApprovedBy is who has let a held run go on, from Resume.
	ApprovedBy string

	// Again says that an earlier attempt with this ID may have left a comment or a review.
	Again bool
	// Resume, if set, is that attempt's last checkpoint. The agent does not run again.
	Resume *Checkpoint
	// Save stores a checkpoint. Nothing is published before it has.
	Save func(context.Context, Checkpoint) error
	// Spent hears this attempt's running total.
	Spent func(costUSD float64, tokens int64)
	// Fence is asked before each write that publishes. An error interrupts the run.
	Fence func(context.Context) error
}

// Triaged is what an event calls for.
type Triaged struct {
	Skip string // why it calls for nothing
	Kind command.Kind
	// Quick says that Answer can deal with it; otherwise it takes Run.
	Quick bool
}

// Triage is a cheap first look at an event, with no clone and no write to
// GitHub. An error means that GitHub could not say, so ask again later.
func Triage(ctx context.Context, req Request, defaultBranch fs.FS) (Triaged, error) {
	j := newJob(ctx, req)
	if err := j.connect(); err != nil {
		return Triaged{}, err
	}
	wrong, err := j.decide(ctx, defaultBranch)
	if reason, ok := errors.AsType[skip](err); ok {
		return Triaged{Skip: string(reason)}, nil
	}
	kind := j.command.Kind
	return Triaged{Kind: kind, Quick: wrong != nil || kind == command.Help || kind == command.Cancel || kind == command.Approve}, err
}

// Answer carries out what Triage found to be quick, or says what is wrong with it.
func Answer(ctx context.Context, req Request, defaultBranch fs.FS) Outcome {
	j := newJob(ctx, req)
	ended := j.connect()
	if ended == nil {
		ended = j.admit(ctx, defaultBranch)
	}
	if ended == nil {
		ended = answer("The settings were broken when you asked, and have been mended since. Please ask again.")
	}
	outcome := j.finish(ctx, ended)
	if j.comment == nil && outcome.Skipped == "" { // GitHub failed before there was a comment
		outcome.Untold = ended
	}
	return outcome
}

// loadSettings reads the repository's file, over the host's.
func (j *job) loadSettings(ctx context.Context, policy fs.FS) (err error) {
	var weaker []*settings.File
	if j.Host != nil {
		if weaker, err = j.Host.Defaults(ctx); err != nil {
			return err
		}
	}
	own, err := settings.Load(policy)
	if j.file = own.Over(weaker...); err != nil {
		return err
	}
	return j.resolve()
}

func (j *job) limit(ctx context.Context) error {
	if j.Host == nil {
		return nil
	}
	limited, err := j.Host.Limit(ctx, j.settings)
	if err == nil {
		j.settings = limited
	}
	return err
}

// again reports whether an earlier attempt may have written to GitHub.
func (j *job) again() bool { return j.Host != nil && j.Host.Again }

func (j *job) fence(ctx context.Context) error {
	if j.Host == nil {
		return nil
	}
	if err := j.Host.Fence(ctx); err != nil {
		return fmt.Errorf("%w: %w", ErrInterrupted, err)
	}
	return nil
}

// reportSpend keeps the host told, until the function that it returns is called.
func (j *job) reportSpend() (stop func()) {
	if j.Host == nil || j.model == nil {
		return func() {}
	}
	tell := func() {
		var cost float64
		usage := j.model.Usage()
		if usage.CostUSD != nil {
			cost = *usage.CostUSD
		}
		j.Host.Spent(cost, usage.Tokens.Counted())
	}
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for ticks := time.Tick(spendInterval); ; tell() {
			select {
			case <-ticks:
			case <-done:
				return
			}
		}
	}()
	return func() { close(done); <-stopped; tell() }
}

package bot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/glovebox/glovebox/internal/bot/journal"
	"github.com/glovebox/glovebox/internal/bot/queue"
	"github.com/glovebox/glovebox/internal/bot/store"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/pipeline"
	"github.com/glovebox/glovebox/internal/repo/stall"
	"github.com/glovebox/glovebox/internal/sandbox/backends"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	// maxAttempts bounds what a run that kills its workers can cost.
	maxAttempts = 5
	// watchInterval is how often a run looks whether it has been cancelled.
	watchInterval = 500 * time.Millisecond
	enginePause   = 5 * time.Second
)

// attempt is one worker's try at a run.
type attempt struct {
	*service
	store.Run
	lease   *queue.Lease
	backend backends.Backend
	log     *slog.Logger
	// journal, record and shown are for the run's page. shown is zero until the pipeline has an outcome.
	journal *journal.Writer
	record  journal.Record
	shown   pipeline.Outcome
	// locateErr is why the repository was not found as the attempt began. If it is nil, Repo has the name from that moment.
	locateErr error
	// self is the App's login, once the attempt has asked for it.
	self string
	// resumed is true if the attempt goes on from an earlier one's checkpoint.
	resumed bool
	// newCheck is the check run that this attempt made. Run cannot take it, since watch reads that.
	newCheck int64
	// leased ends when the job is no longer this worker's.
	leased context.Context
	// stop ends the pipeline's context, with the cause.
	stop context.CancelCauseFunc
	// storedPatches has the digest of each patch that this attempt has put in the database, by its artifact's name.
	storedPatches map[string][sha256.Size]byte
	// storedScreenshots has the digest of each screenshot that this attempt has put in the database, by its artifact's name.
	storedScreenshots map[string][sha256.Size]byte

	// spentUSD and spentTokens are the last totals that the pipeline reported.
	spentUSD    float64
	spentTokens int64
}

// run makes one attempt. It ends the run, hands it back, or returns an error that is worth another try.
func (s *service) run(held context.Context, lease *queue.Lease) error {
	if s.life.open.Err() != nil {
		return queue.ErrHandBack
	}
	backend := s.newBackend()
	defer backend.Close()
	if err := backend.Connect(held); err != nil { // That is no fault of the run's, so it costs no attempt.
		s.log.Error("runs wait until there is an engine", "error", err)
		_ = github.Sleep(s.life.open, enginePause)
		return queue.ErrHandBack
	}
	run, err := s.store.Begin(held, lease.Subject)
	if errors.Is(err, store.ErrGone) {
		return nil // it was cancelled as it waited, or has ended since this job was queued
	} else if err != nil {
		return err
	}
	a := &attempt{service: s, Run: run, lease: lease, leased: held, backend: backend}
	a.storedPatches = map[string][sha256.Size]byte{}
	a.storedScreenshots = map[string][sha256.Size]byte{}
	locating, cancel := context.WithTimeout(held, runGrace) // nothing else can interrupt the attempt yet
	a.Repo, a.locateErr = s.locate(locating, run.Repo)
	cancel()
	a.log = s.logFor(a.Origin).With("run", run.ID, "attempt", run.Attempt)
	if err := a.openJournal(held); err != nil {
		return err
	}
	defer a.cleanUp(func() error { return a.journal.Close(held) })
	a.log.Info("run started")
	return a.supervise(held)
}

// newBackend returns the back end that the operator has chosen. The caller must Close it.
func (s *service) newBackend() backends.Backend {
	return backends.New(settings.ReadBackend(s.operator.Given), progress.New(func(_ progress.Kind, line string) { s.log.Warn(line) }))
}

// supervise carries out the run for as long as held says that the job is this worker's.
func (a *attempt) supervise(held context.Context) error {
	// The pipeline has to tell an interruption from a cancellation by the cause.
	ctx, stop := context.WithCancelCause(context.WithoutCancel(held))
	defer stop(nil)
	a.stop = stop
	for _, limit := range []context.Context{held, a.life.running} {
		defer context.AfterFunc(limit, func() { stop(fmt.Errorf("%w: %w", pipeline.ErrInterrupted, context.Cause(limit))) })()
	}
	go a.watch(ctx)

	began := time.Now()
	outcome, err := a.carryOut(ctx)
	if err == nil && ctx.Err() == nil && a.failedByMove(ctx, outcome) {
		err = errMoved
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	switch {
	case errors.Is(err, pipeline.ErrInterrupted):
		a.log.Warn("run handed back", "reason", err)
		a.journal.Write(progress.Warning, "This worker has stopped. The next that is free goes on.")
		return queue.ErrHandBack
	case err != nil && ctx.Err() == nil && !stall.Is(err) && a.Tries() < maxAttempts:
		a.journal.Write(progress.Warning, "That did not work, and will be tried again.")
		a.log.Warn("run will be tried again", "error", err)
		return err
	case err != nil:
		outcome = a.failed(err)
	}
	a.metrics.runSeconds.Observe(time.Since(began).Seconds())
	return a.end(held, outcome)
}

// end stores the outcome, or holds the run for approval. If the database refuses, it hands the run back.
func (a *attempt) end(ctx context.Context, outcome store.Outcome) error {
	err := a.closeJournal(ctx)
	if err == nil && a.shown.Held {
		err = a.hold(ctx, outcome)
	} else if err == nil {
		outcome.Pull = a.ownPull()
		if err = a.persist(ctx, func() error { return a.store.End(ctx, a.Run, outcome) }); err == nil {
			a.log.Info("run ended", "status", outcome.Status)
		}
	}
	if err != nil {
		a.log.Warn("run handed back", "reason", err)
		return queue.ErrHandBack
	}
	return nil
}

// persist repeats a write that holds paid-for work, through a short outage of the database.
func (a *attempt) persist(ctx context.Context, write func() error) (err error) {
	_, _ = backoff.Retry(ctx, func() (struct{}, error) { // The last write's error says more than the context's.
		if err = write(); err == nil || errors.Is(err, store.ErrGone) || errors.Is(err, queue.ErrLeaseLost) {
			return struct{}{}, nil
		}
		a.log.Warn("writing to the database", "error", err)
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(a.queueTimes.RetryDelay)), backoff.WithMaxElapsedTime(0))
	return err
}

// watch looks for a cancellation until ctx ends.
func (a *attempt) watch(ctx context.Context) {
	for github.Sleep(ctx, watchInterval) == nil {
		_ = a.stopIfCancelled(ctx) // If the database stays away, the lease runs out and stops the attempt.
	}
}

// stopIfCancelled stops the attempt if its run has been cancelled, or if a later attempt has begun.
func (a *attempt) stopIfCancelled(ctx context.Context) error {
	by, err := a.store.CancelledBy(ctx, a.Run)
	if errors.Is(err, store.ErrGone) {
		a.stop(fmt.Errorf("%w: a later attempt has begun", pipeline.ErrInterrupted))
	} else if by != "" {
		a.stop(cancelledBy(by))
	}
	return err
}

// fence returns nil only if no other attempt can begin for a while. It waits for a slow database for as long
// as the lease does, since giving up may mean paying for the agent again. A cancelled run gets through, to say so.
func (a *attempt) fence(context.Context) error {
	return a.persist(a.leased, func() error {
		if err := a.lease.Confirm(a.leased); err != nil {
			return err
		}
		return a.stopIfCancelled(a.leased)
	})
}

func cancelledBy(login string) error {
	return contract.Failf(contract.CauseCancelled, "`%s` cancelled the run", login)
}

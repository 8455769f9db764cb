package model

import (
	"context"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	// maxOutage is how long a provider may go without a success before the run ends.
	// It is also the longest pause that the provider may ask for.
	maxOutage = 10 * time.Minute
	// maxUnreachable replaces maxOutage while nothing has ever answered at the address, which is then likely to be wrong.
	maxUnreachable = 15 * time.Second

	// The pause between two tries doubles from firstPause to longestPause.
	firstPause   = time.Second
	longestPause = 15 * time.Second

	// forgetAfter is how long an outage is remembered once no request waits for its end.
	forgetAfter = time.Minute
	// An outage becomes a step of the run once it will have lasted announceAfter, but at most once in announceEvery.
	announceAfter = 5 * time.Second
	announceEvery = 3 * time.Minute
)

func newBackOff() backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: firstPause, MaxInterval: longestPause, Multiplier: 2, RandomizationFactor: 0.25}
}

// Log is where a route says that it is waiting. A step also shows in a run's comment.
type Log interface {
	Step(format string, args ...any)
	Detail(format string, args ...any)
}

type noLog struct{}

func (noLog) Step(string, ...any)   {}
func (noLog) Detail(string, ...any) {}

// outage follows a provider's failures since its last success, whichever requests meet them.
type outage struct {
	provider string
	log      Log

	mu      sync.Mutex
	since   time.Time // zero if there is no outage
	due     time.Time // when the last of the waiting requests tries again
	tries   int
	failure error
	// announced is true if this outage has been logged as a step of the run.
	announced bool
	// announcedAt is when any outage was last logged as a step.
	announcedAt time.Time
	// brokeAt is when a reply last broke off after the agent had got some of it.
	brokeAt time.Time
}

// recordFailure notes a failed try, which started at began, and logs that the next one comes after pause.
// If the outage has lasted as long as patience, it returns the reason to end the run instead.
func (o *outage) recordFailure(began time.Time, failed outcome, pause, patience time.Duration) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	now := time.Now()
	if o.since.IsZero() || began.After(o.due.Add(forgetAfter)) {
		o.since = now
		o.tries = 0
	}
	o.tries++
	o.failure = failed.failure
	lasted := now.Sub(o.since)
	if lasted >= patience {
		return contract.Failf(contract.CauseOf(failed.failure),
			"after %d tries in a row and %s with no success, %w", o.tries, lasted.Round(time.Second), failed.failure)
	}
	isWorthAStep := lasted+pause >= announceAfter && now.Sub(o.announcedAt) >= announceEvery
	if isWorthAStep && !o.announced {
		o.announced = true
		o.announcedAt = now
		o.log.Step("Waiting for %s, which is busy or out of reach", o.provider)
	}
	o.log.Detail("%s. Trying again in %s.", failed.summary, pause.Round(time.Second))
	if due := now.Add(pause); due.After(o.due) {
		o.due = due
	}
	return nil
}

// recordSuccess ends the outage, if there is one.
func (o *outage) recordSuccess() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.announced {
		o.log.Step("%s answers again, after %s", o.provider, time.Since(o.since).Round(time.Second))
	}
	o.since = time.Time{}
	o.failure = nil
	o.announced = false
}

// current returns the latest failure of an outage that is going on, or nil.
func (o *outage) current() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.failure
}

func (o *outage) recordBrokenReply() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.brokeAt = time.Now()
}

// breaksReplies reports whether a reply has broken off lately, or has ever done so and the provider is failing now.
func (o *outage) breaksReplies() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.brokeAt.IsZero() {
		return false
	}
	return time.Since(o.brokeAt) < maxOutage || o.failure != nil
}

// waitToRetry pauses after a failed try, which started at began, and keeps the agent waiting meanwhile.
// It returns early if ctx ends or the route stops. If the outage has lasted too long, it stops the route itself.
func (m *Route) waitToRetry(ctx context.Context, agent *agentWriter, began time.Time, failed outcome, pause time.Duration) {
	patience := maxOutage
	if failed.unreachable && !m.reached.Load() {
		patience = maxUnreachable
	}
	if err := m.outage.recordFailure(began, failed, pause, patience); err != nil {
		m.ledger.stop(err)
		return
	}
	over := time.After(pause)
	for {
		select {
		case <-time.After(keepAliveInterval):
			agent.keepAlive()
		case <-over:
			agent.keepAlive()
			return
		case <-m.Stopped():
			return
		case <-ctx.Done():
			return
		}
	}
}

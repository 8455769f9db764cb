// Package stall ends a network transfer that has stopped making progress. A transfer may take any
// time in all, as long as the server is never silent for longer than a limit.
package stall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// DefaultLimit is how long a server may be silent. It applies wherever a limit is zero.
	DefaultLimit = 20 * time.Second
	// followUpLimit is how long one more question to a server may take after that server was silent.
	followUpLimit = 5 * time.Second
)

// Error means that a server was silent for too long. The transfer should not be tried again.
type Error struct {
	Host    string
	Silence time.Duration
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s was silent for %s: check the server's status and any proxy or firewall on the way to it, then try again", e.Host, e.Silence)
}

// Is reports whether err is or wraps an [*Error].
func Is(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

// FollowUp returns the context in which to ask a server what became of a request that failed with err.
// If the server was silent, the context ends within a few seconds, so that nobody waits out the limit twice.
func FollowUp(ctx context.Context, err error) (context.Context, context.CancelFunc) {
	if Is(err) {
		return context.WithTimeout(ctx, followUpLimit)
	}
	return context.WithCancel(ctx)
}

// Watchdog cancels a context when a transfer makes no progress. It is safe for concurrent use.
type Watchdog struct {
	limit  time.Duration
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

// Watch returns a context that ends, with an [*Error] as its cause, once limit has passed without
// a call to [Watchdog.Progress]. The caller must Stop the watchdog.
func Watch(ctx context.Context, host string, limit time.Duration) (context.Context, *Watchdog) {
	limit = cmp.Or(limit, DefaultLimit)
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(limit, func() { cancel(&Error{Host: host, Silence: limit}) })
	return ctx, &Watchdog{limit: limit, timer: timer, cancel: cancel}
}

// Progress starts the wait afresh.
func (w *Watchdog) Progress() { w.timer.Reset(w.limit) }

// Pause suspends the wait until the next call to Progress, for a time in which the server owes nothing.
func (w *Watchdog) Pause() { w.timer.Stop() }

// Stop ends the watch and cancels its context.
func (w *Watchdog) Stop() {
	w.timer.Stop()
	w.cancel(nil)
}

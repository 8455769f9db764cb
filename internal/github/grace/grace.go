// Package grace lets work that is under way go on for a while after its context has ended.
package grace

import (
	"context"
	"time"
)

// Extend returns a context that ends a while after parent does, with parent's cause and values.
// If parent has ended already, the while starts now. The caller must call the cancel function.
func Extend(parent context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() {
		timer := time.NewTimer(by)
		defer timer.Stop()
		select {
		case <-timer.C:
			cancel(context.Cause(parent))
		case <-ctx.Done():
		}
	})
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// Write divides the grace period of one write to a server, so that waiting for a late answer
// cannot use up the time that is needed to find out what happened.
type Write struct {
	// Answer is the context for the write itself. It ends half-way through the period.
	Answer context.Context
	// ReadBack is the context for looking whether the write took effect. It ends with the period.
	ReadBack context.Context
}

// ForWrite returns the contexts for a write that is about to begin. The period starts when
// parent ends. The caller must call the cancel function.
func ForWrite(parent context.Context, period time.Duration) (Write, context.CancelFunc) {
	answer, cancelAnswer := Extend(parent, period/2)
	readBack, cancelReadBack := Extend(parent, period)
	return Write{Answer: answer, ReadBack: readBack}, func() {
		cancelAnswer()
		cancelReadBack()
	}
}

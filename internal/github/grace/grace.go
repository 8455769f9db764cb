// Package grace gives work a little time after its context has ended.
package grace

import (
	"context"
	"time"
)

// Extend returns a context that ends a while after parent does, with its cause.
func Extend(parent context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() {
		time.AfterFunc(by, func() { cancel(context.Cause(parent)) })
	})
	return ctx, func() { stop(); cancel(nil) }
}

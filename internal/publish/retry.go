package publish

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// retry calls operation up to tries times, until it succeeds or returns a [backoff.Permanent] error.
// The pauses between calls start at one second and double.
func retry[T any](ctx context.Context, tries uint, operation func() (T, error)) (T, error) {
	pauses := &backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: backoff.DefaultMaxInterval}
	result, err := backoff.Retry(ctx, operation, backoff.WithBackOff(pauses), backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(0))
	// The library leaves its mark on the last try's error, where it would also stop a caller's retries.
	if permanent, ok := errors.AsType[*backoff.PermanentError](err); ok {
		err = permanent.Err
	}
	return result, err
}

// withoutPause marks an error after which [retry] makes its next call at once.
type withoutPause struct{ error }

func (w withoutPause) Unwrap() []error { return []error{w.error, &backoff.RetryAfterError{}} }

package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
)

const maxAttempts = 4

// errNoAnswer marks a request that may or may not have reached GitHub.
var errNoAnswer = errors.New("no answer from GitHub")

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// backoff is the pause after a failed attempt, counted from 1.
func backoff(attempt int) time.Duration { return time.Second << (attempt - 1) }

type repeatableKey struct{}

// Repeatable marks the POST requests made with the returned context as harmless to send twice.
func Repeatable(ctx context.Context) context.Context {
	return context.WithValue(ctx, repeatableKey{}, true)
}

// isRepeatable counts PATCH in, since those that we send set fields. One that appends must not use this client.
func isRepeatable(req *http.Request) bool {
	return req.Method != http.MethodPost || req.Context().Value(repeatableKey{}) != nil
}

// transient reports whether an attempt failed in a way that the next may not.
func transient(resp *http.Response, err error) bool {
	if err != nil {
		return errors.Is(err, errNoAnswer)
	}
	return resp.StatusCode >= http.StatusInternalServerError
}

// createOnce runs a write that must not happen twice. After a failure that leaves its effect unknown,
// it writes again only if find, which returns nil for nothing, shows that there was none.
func createOnce[T any](ctx context.Context, wait WaitFunc, write, find func() (*T, error)) (*T, error) {
	for attempt := 1; ; attempt++ {
		created, err := write()
		if !errors.Is(err, errNoAnswer) && statusOf(err) < http.StatusInternalServerError {
			return created, err
		}
		if err := wait(ctx, backoff(attempt)); err != nil {
			return nil, err
		}
		found, findErr := find()
		switch {
		case findErr != nil:
			return nil, fmt.Errorf("looking whether a failed write took effect: %w", findErr)
		case found != nil:
			return found, nil
		case attempt == maxAttempts:
			return nil, err
		}
	}
}

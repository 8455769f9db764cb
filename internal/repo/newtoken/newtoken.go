// Package newtoken waits for GitHub to learn of a token that it has just issued. For some seconds, any
// of its servers may answer such a token with 401, 403 or 404, and another new token would fare no better.
//
// Only a token from [secret.NewIssued] counts as new.
package newtoken

import (
	"context"
	"net/http"
	"time"

	"github.com/glovebox/glovebox/internal/wire/secret"
)

const (
	// newTokenAge is the age up to which a token's refusals are doubted.
	newTokenAge = 45 * time.Second
	// settleTime is how long the API's refusals are still doubted after it has first accepted a token.
	settleTime = 5 * time.Second
	// Retry pauses at most maxPauses times, and each pause doubles up to maxPauseFactor times the first.
	// If the first is a second, they add up to more than newTokenAge.
	maxPauses      = 8
	maxPauseFactor = 8
)

// IsYoung reports whether some of GitHub's servers may not know a token yet.
func IsYoung(token secret.Key) bool {
	age := token.Age()
	return age != nil && time.Since(age.Issued) < newTokenAge
}

// Accepted records that the API has accepted a token.
func Accepted(token secret.Key) {
	if age := token.Age(); age != nil {
		now := time.Now()
		age.FirstAccepted.CompareAndSwap(nil, &now)
	}
}

// IsSettled reports whether the API's refusals of a token can be believed.
func IsSettled(token secret.Key) bool {
	if !IsYoung(token) {
		return true
	}
	accepted := token.Age().FirstAccepted.Load()
	return accepted != nil && time.Since(*accepted) > settleTime
}

// IsRefusal reports whether an HTTP status is one that a token may get for being too new.
func IsRefusal(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound
}

// Retry calls attempt, and again after a pause for as long as it is refused and the token is young.
// It returns an error only if ctx ends during a pause.
func Retry(ctx context.Context, token secret.Key, firstPause time.Duration, attempt func() (refused bool)) error {
	for n := 0; attempt() && n < maxPauses && IsYoung(token); n++ {
		select {
		case <-time.After(min(firstPause<<n, firstPause*maxPauseFactor)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

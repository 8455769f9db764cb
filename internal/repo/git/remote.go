package git

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/glovebox/glovebox/internal/repo/newtoken"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// TokenUser is the user name that GitHub expects beside a token.
const TokenUser = "x-access-token"

// fetchAttempts is the most times that one fetch is tried.
const fetchAttempts = 5

var (
	// transientFailure matches git's words for trouble that may be over in a moment.
	transientFailure = regexp.MustCompile(`(HTTP|returned error:) (5\d\d|429)|early EOF|Connection reset|unexpected disconnect`)
	// tokenRefusal matches git's words for a 401, a 403 and a 404.
	tokenRefusal = regexp.MustCompile(`(HTTP|returned error:) 40[134]|could not read Username|Authentication failed|repository '.*' not found`)
	// progressLine matches what a server says while it prepares a pack, which would crowd out the reason for a failure.
	progressLine = regexp.MustCompile(`remote: (\w+ objects:|Finding sources:|Total) +\d[^\r\n]*[\r\n]*`)
)

// Remote is a repository on a server. The token is never written to disk or put in a URL.
type Remote struct {
	URL   string
	Token secret.Key
	// SilenceLimit is how long the server may be silent during a transfer. Zero means stall.DefaultLimit.
	SilenceLimit time.Duration
}

// host names the server in a message.
func (r Remote) host() string {
	if address, err := url.Parse(r.URL); err == nil && address.Host != "" {
		return address.Host
	}
	return "the git server"
}

// Authorization is the value of the header that carries the token.
func (r Remote) Authorization() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(TokenUser+":"+r.Token.Reveal()))
}

// Fetch brings in a ref or a commit and returns the commit's ID. A depth above
// zero is how many commits of its history to fetch, and makes the repository shallow.
// A short outage and the first refusals of a new token are waited out.
// A silent server ends the fetch with a *stall.Error, and is not asked again.
func (g Git) Fetch(ctx context.Context, remote Remote, ref string, depth int) (string, error) {
	if !remote.Token.IsZero() {
		g = g.With("http."+remote.URL+".extraHeader", "Authorization: "+remote.Authorization())
	}
	// With --progress, a server that is preparing a large pack keeps talking.
	args := []string{"fetch", "--quiet", "--progress", "--no-tags", "--no-recurse-submodules"}
	if depth > 0 {
		args = append(args, fmt.Sprintf("--depth=%d", depth))
	}
	args = append(args, "--", remote.URL, ref)
	pauses := &backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: backoff.DefaultMaxInterval}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		var err error
		ctxErr := newtoken.Retry(ctx, remote.Token, time.Second, func() (refused bool) {
			err = g.runWatched(ctx, remote, args...)
			return failedWith(err, tokenRefusal)
		})
		if failedWith(err, transientFailure) {
			return struct{}{}, err
		}
		return struct{}{}, backoff.Permanent(cmp.Or(ctxErr, err))
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(fetchAttempts), backoff.WithMaxElapsedTime(0))
	// The last try's error is still wrapped as permanent, which would also stop a caller's retries.
	if permanent, ok := errors.AsType[*backoff.PermanentError](err); ok {
		err = permanent.Err
	}
	if err != nil {
		return "", fmt.Errorf("fetching %s: %w", ref, err)
	}
	return g.Run(ctx, "rev-parse", "--verify", "FETCH_HEAD^{commit}")
}

// failedWith reports whether err is a failure of git's in these words.
func failedWith(err error, words *regexp.Regexp) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && words.MatchString(failure.Stderr)
}

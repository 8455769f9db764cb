package git

import (
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"time"

	"github.com/glovebox/glovebox/internal/wire/secret"
)

// TokenUser is the user name that GitHub expects beside a token.
const TokenUser = "x-access-token"

// passing matches git's words for trouble that may be over in a moment.
var passing = regexp.MustCompile(`(HTTP|returned error:) (5\d\d|429)|early EOF|Connection reset|unexpected disconnect`)

// Remote is a repository on a server. The token is never written to disk or put in a URL.
type Remote struct {
	URL   string
	Token secret.Key
}

// Authorization is the value of the header that carries the token.
func (r Remote) Authorization() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(TokenUser+":"+r.Token.Reveal()))
}

// Fetch brings in a ref or a commit and returns the commit's ID. A depth above
// zero is how many commits of its history to fetch, and makes the repository shallow.
func (g Git) Fetch(ctx context.Context, remote Remote, ref string, depth int) (string, error) {
	if !remote.Token.IsZero() {
		g = g.With("http."+remote.URL+".extraHeader", "Authorization: "+remote.Authorization())
	}
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}
	if depth > 0 {
		args = append(args, fmt.Sprintf("--depth=%d", depth))
	}
	for pause := time.Second; ; pause *= 2 {
		_, err := g.Run(ctx, append(args, "--", remote.URL, ref)...)
		if err == nil {
			break
		}
		if pause > 8*time.Second || !passing.MatchString(err.Error()) {
			return "", fmt.Errorf("fetching %s: %w", ref, err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	return g.Run(ctx, "rev-parse", "--verify", "FETCH_HEAD^{commit}")
}

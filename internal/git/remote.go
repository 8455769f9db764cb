package git

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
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

// Fetch brings in a ref or a commit and returns the commit's ID. A shallow
// repository gets only that commit; a full one stays full.
func (g Git) Fetch(ctx context.Context, remote Remote, ref string) (string, error) {
	if _, err := os.Stat(g.Path("shallow")); err == nil {
		return g.FetchTip(ctx, remote, ref)
	}
	return g.fetch(ctx, remote, ref)
}

// FetchTip is Fetch without history. It makes the repository shallow.
func (g Git) FetchTip(ctx context.Context, remote Remote, ref string) (string, error) {
	return g.fetch(ctx, remote, ref, "--depth=1")
}

func (g Git) fetch(ctx context.Context, remote Remote, ref string, options ...string) (string, error) {
	if !remote.Token.IsZero() {
		basic := base64.StdEncoding.EncodeToString([]byte(TokenUser + ":" + remote.Token.Reveal()))
		g = g.with("http."+remote.URL+".extraHeader", "Authorization: Basic "+basic)
	}
	args := append([]string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}, options...)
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

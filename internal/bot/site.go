package bot

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/glovebox/glovebox/internal/bot/app"
	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/bot/pages"
	"github.com/glovebox/glovebox/internal/bot/setup"
	"github.com/glovebox/glovebox/internal/bot/signin"
	"github.com/glovebox/glovebox/internal/bot/store"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/event"
	"github.com/glovebox/glovebox/internal/pipeline"
)

// accessRecheck is how long someone who has lost a repository on GitHub may still see its runs.
const accessRecheck = time.Minute

// newGate returns nil if people cannot sign in.
func newGate(c config, credentials app.Credentials) (*signin.Gate, error) {
	if c.publicURL == "" || credentials.ClientID == "" || credentials.ClientSecret == "" {
		return nil, nil
	}
	return signin.New(signin.Config{
		ClientID: credentials.ClientID, ClientSecret: credentials.ClientSecret, CallbackURL: c.publicURL + setup.SignInPath,
		GitHubURL: c.githubURL, APIURL: c.apiURL, Owners: c.owners, Recheck: accessRecheck,
	})
}

func (s *service) site(closing <-chan struct{}) http.Handler {
	return pages.New(pages.Config{
		Store: s.store, Bot: desk{s}, Gate: s.gate, Prefix: s.pathPrefix(), GitHubURL: s.githubURL, Closing: closing, Log: s.log,
	})
}

func (s *service) pathPrefix() string {
	public, _ := url.Parse(s.publicURL) // it was checked at the start
	return public.EscapedPath()
}

// pageURL is a run's page, or "" if nobody could open it.
func (s *service) pageURL(run string) string {
	if s.gate == nil {
		return ""
	}
	return s.publicURL + pages.Path + "/" + run
}

// desk does what people ask for on the pages.
type desk struct{ *service }

func (d desk) Locate(ctx context.Context, repo installed.Repo) (installed.Repo, error) {
	repo, err := d.locate(ctx, repo)
	if errors.Is(err, app.ErrNoAccess) {
		return repo, store.ErrGone
	}
	return repo, err
}

func (d desk) Role(ctx context.Context, repo installed.Repo, login string) (github.Role, error) {
	return d.role(ctx, repo, login)
}

func (d desk) Retry(ctx context.Context, earlier store.Run, by event.Actor) (string, error) {
	if err := d.allow(ctx, earlier.Origin, by); err != nil {
		return "", err
	}
	return d.store.Retry(ctx, earlier, pipeline.NewID(), by)
}

func (d desk) allow(ctx context.Context, o store.Origin, by event.Actor) error {
	refusal, err := d.mayAsk(ctx, o, by, d.logFor(o))
	if err == nil && refusal != "" {
		return pages.Refusal(refusal)
	}
	return err
}

// Package app makes the requests that the bot sends as a GitHub App: for its installations and their
// tokens, its webhook's deliveries, and its check runs.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strconv"

	gh "github.com/google/go-github/v62/github"

	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/appauth"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// Credentials are what GitHub hands out when an App is registered.
type Credentials struct {
	AppID         int64
	PrivateKey    []byte // PEM
	WebhookSecret string
	ClientID      string
	ClientSecret  string
	Slug          string // the App's name in addresses; it acts as SLUG[bot]
}

// LogValue keeps the secrets out of logs.
func (c Credentials) LogValue() slog.Value {
	return slog.GroupValue(slog.Int64("id", c.AppID), slog.String("slug", c.Slug))
}

// App acts as a GitHub App. It is safe for concurrent use. Like a [github.Client], it waits out rate
// limits and short outages.
type App struct {
	id      int64
	api     *gh.Client // signs as the App itself
	apiURL  string
	options []github.Option // has no spare capacity, so that each append makes a copy
	tokens  tokenCache
}

// New returns the App that has these credentials. It checks their form, and makes no request.
func New(apiURL string, c Credentials, options ...github.Option) (*App, error) {
	if c.AppID <= 0 {
		return nil, errors.New("the App has no ID: copy the number beside \"App ID\" on its settings page")
	}
	api, err := appauth.NewAPI(apiURL, strconv.FormatInt(c.AppID, 10), secret.New(string(c.PrivateKey)), options...)
	if err != nil {
		return nil, err
	}
	return &App{id: c.AppID, api: api, apiURL: apiURL, options: slices.Clip(options)}, nil
}

// Slug asks GitHub for the App's name in addresses, and so proves the credentials.
func (a *App) Slug(ctx context.Context) (string, error) {
	found, _, err := a.api.Apps.Get(ctx, "")
	if err != nil {
		return "", fmt.Errorf("reading App %d: %w", a.id, appauth.Explain(err))
	}
	return found.GetSlug(), nil
}

// Client returns a client for one repository, which uses tokens of one scope and renews them as they age.
// Its requests use the name in repo, so call [App.Locate] first if the repository may have been renamed.
func (a *App) Client(repo installed.Repo, scope Scope) (*github.Client, error) {
	return github.New(a.apiURL, secret.Key{}, repo.FullName(), a.optionsFor(repo, scope)...)
}

func (a *App) optionsFor(repo installed.Repo, scope Scope) []github.Option {
	source := func(ctx context.Context) (secret.Key, error) { return a.Token(ctx, repo, scope) }
	return append(a.options, github.WithTokenSource(source))
}

// apiWithToken returns a client that signs every request with the same token.
func (a *App) apiWithToken(token secret.Key) (*gh.Client, error) {
	source := func(context.Context) (secret.Key, error) { return token, nil }
	return github.NewAPI(a.apiURL, append(a.options, github.WithTokenSource(source))...)
}

// Registration is an App that has just been made.
type Registration struct {
	Credentials
	// PageURL is the App's page on GitHub. It is empty if GitHub did not say.
	PageURL string
}

// Register ends GitHub's manifest flow: it trades the code, which works once, for the new App's credentials.
func Register(ctx context.Context, apiURL, code string) (Registration, error) {
	api, err := github.NewAPI(apiURL)
	if err != nil {
		return Registration{}, err
	}
	made, _, err := api.Apps.CompleteAppManifest(ctx, url.PathEscape(code))
	if err != nil {
		return Registration{}, fmt.Errorf("fetching the new App's credentials: %w", appauth.Explain(err))
	}
	if made.GetID() == 0 || made.GetPEM() == "" || made.GetWebhookSecret() == "" {
		return Registration{}, errors.New("fetching the new App's credentials: the answer lacks an ID, a private key or a webhook secret")
	}
	credentials := Credentials{
		AppID:         made.GetID(),
		PrivateKey:    []byte(made.GetPEM()),
		WebhookSecret: made.GetWebhookSecret(),
		ClientID:      made.GetClientID(),
		ClientSecret:  made.GetClientSecret(),
		Slug:          made.GetSlug(),
	}
	return Registration{Credentials: credentials, PageURL: made.GetHTMLURL()}, nil
}

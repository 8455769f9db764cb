// Package app is GitHub as the bot's App sees it: tokens for its installations, its webhook's
// deliveries, and its check runs.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"

	"github.com/bradleyfalzon/ghinstallation/v2"
	gh "github.com/google/go-github/v62/github"

	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/github"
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
	options []github.Option
	tokens  tokenCache
}

// New checks the form of the credentials. It makes no request.
func New(apiURL string, c Credentials, options ...github.Option) (*App, error) {
	if c.AppID <= 0 {
		return nil, errors.New("the App has no ID: copy the number beside \"App ID\" on its settings page")
	}
	// Only ghinstallation's signer is used: its installation transport cannot narrow a token with this
	// version of go-github, and hands out tokens with a minute left.
	signer, err := ghinstallation.NewAppsTransport(http.DefaultTransport, c.AppID, c.PrivateKey)
	if err != nil {
		return nil, fmt.Errorf("reading the App's private key: %w: use the .pem file from its settings page", err)
	}
	api, err := github.NewAPI(apiURL, append(slices.Clip(options), github.WithSigner(signer))...)
	if err != nil {
		return nil, err
	}
	return &App{id: c.AppID, api: api, apiURL: apiURL, options: slices.Clip(options)}, nil
}

// Slug asks GitHub for the App's name in addresses, and so proves the credentials.
func (a *App) Slug(ctx context.Context) (string, error) {
	found, _, err := a.api.Apps.Get(ctx, "")
	if err != nil {
		return "", fmt.Errorf("reading App %d: %w", a.id, explain(err))
	}
	return found.GetSlug(), nil
}

// Client acts on one repository with tokens of one scope, renewed as they age. Its requests go to the
// name that repo has, so call [App.Locate] first unless that name is fresh.
func (a *App) Client(repo installed.Repo, scope Scope) (*github.Client, error) {
	source := func(ctx context.Context) (secret.Key, error) { return a.Token(ctx, repo, scope) }
	return github.New(a.apiURL, secret.Key{}, repo.FullName(), append(a.options, github.WithTokenSource(source))...)
}

// Register ends GitHub's manifest flow: it trades the code, which works once, for the new App's credentials.
func Register(ctx context.Context, apiURL, code string) (Credentials, error) {
	api, err := github.NewAPI(apiURL)
	if err != nil {
		return Credentials{}, err
	}
	made, _, err := api.Apps.CompleteAppManifest(ctx, url.PathEscape(code))
	if err != nil {
		return Credentials{}, fmt.Errorf("fetching the new App's credentials: %w", explain(err))
	}
	if made.GetID() == 0 || made.GetPEM() == "" || made.GetWebhookSecret() == "" {
		return Credentials{}, errors.New("fetching the new App's credentials: the answer lacks an ID, a private key or a webhook secret")
	}
	return Credentials{
		AppID: made.GetID(), PrivateKey: []byte(made.GetPEM()), WebhookSecret: made.GetWebhookSecret(),
		ClientID: made.GetClientID(), ClientSecret: made.GetClientSecret(), Slug: made.GetSlug(),
	}, nil
}

func explain(err error) error {
	status, err := github.Explain(err)
	if status == http.StatusUnauthorized {
		return fmt.Errorf("%w: check that the private key belongs to this App ID, and that this machine's clock is right", err)
	}
	return err
}

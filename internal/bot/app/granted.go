package app

import (
	"context"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v62/github"

	"github.com/glovebox/glovebox/internal/github/appauth"
)

// Grant lists the events that an App or one of its installations receives, and the permissions that it has.
type Grant struct {
	Events []string `json:"events"`
	// Permissions has "read", "write" or "admin" under each of GitHub's names, such as pull_requests.
	Permissions map[string]string `json:"permissions"`
}

// Accepted is what the owner of an installation has agreed to. It can lag behind what the App asks for.
type Accepted struct {
	Grant
	Account struct {
		Login string `json:"login"`
	} `json:"account"`
	// SettingsURL is the page on which the owner accepts further permissions.
	SettingsURL string `json:"html_url"`
}

// Requested returns what the App's settings ask for.
func (a *App) Requested(ctx context.Context) (grant Grant, err error) {
	if _, err := a.getJSON(ctx, "app", &grant); err != nil {
		return Grant{}, fmt.Errorf("reading App %d: %w", a.id, appauth.Explain(err))
	}
	return grant, nil
}

// AcceptedByInstallations returns what each installation has accepted.
func (a *App) AcceptedByInstallations(ctx context.Context) (all []Accepted, err error) {
	err = eachPage(func(options *gh.ListOptions) (*gh.Response, error) {
		var page []Accepted
		resp, err := a.getJSON(ctx, fmt.Sprintf("app/installations?per_page=%d&page=%d", options.PerPage, max(options.Page, 1)), &page)
		all = append(all, page...)
		return resp, err
	})
	if err != nil {
		return nil, fmt.Errorf("listing the App's installations: %w", appauth.Explain(err))
	}
	return all, nil
}

// getJSON decodes an answer into one of this file's types. go-github's own have a field for each permission, so none can be looked up by name.
func (a *App) getJSON(ctx context.Context, path string, into any) (*gh.Response, error) {
	req, err := a.api.NewRequest(http.MethodGet, path, nil)
	if err != nil {
		return nil, err
	}
	return a.api.Do(ctx, req, into)
}

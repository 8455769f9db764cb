package app

import (
	"context"
	"fmt"

	gh "github.com/google/go-github/v62/github"

	"github.com/glovebox/glovebox/internal/github/appauth"
)

// Installation is the App on one account.
type Installation struct {
	ID    int64
	Owner string
}

// Installations returns the App's installations that are not suspended.
func (a *App) Installations(ctx context.Context) ([]Installation, error) {
	var all []Installation
	err := eachPage(func(options *gh.ListOptions) (*gh.Response, error) {
		page, resp, err := a.api.Apps.ListInstallations(ctx, options)
		for _, i := range page {
			if i.SuspendedAt == nil {
				all = append(all, Installation{ID: i.GetID(), Owner: i.GetAccount().GetLogin()})
			}
		}
		return resp, err
	})
	if err != nil {
		return nil, fmt.Errorf("listing the App's installations: %w", appauth.Explain(err))
	}
	return all, nil
}

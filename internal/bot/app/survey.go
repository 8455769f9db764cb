package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/appauth"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// Survey reads all of an installation's repositories, for up to an hour. Its token is the only one
// that covers more than one repository, so it can do nothing but read, and never leaves this type.
type Survey struct {
	app          *App
	installation int64
	api          *gh.Client
}

// Survey starts a survey of an installation. Its error is [ErrNoAccess] if the installation is gone or suspended.
func (a *App) Survey(ctx context.Context, installation int64) (*Survey, error) {
	request := gh.InstallationTokenOptions{Permissions: ScopeRead.Permissions()}
	made, _, err := a.api.Apps.CreateInstallationToken(github.Repeatable(ctx), installation, &request)
	if status, explained := github.Explain(err); status == http.StatusForbidden || status == http.StatusNotFound {
		return nil, fmt.Errorf("%w (%w)", ErrNoAccess, explained)
	}
	if err != nil {
		return nil, fmt.Errorf("getting a token for installation %d: %w", installation, appauth.Explain(err))
	}
	api, err := a.apiWithToken(secret.NewIssued(made.GetToken()))
	if err != nil {
		return nil, err
	}
	return &Survey{app: a, installation: installation, api: api}, nil
}

// Nodes returns the GraphQL node ID of each repository that is not archived. The owner's .github repository
// is not among them: its node ID is ownerNode, which is empty if the installation does not cover such a repository.
func (s *Survey) Nodes(ctx context.Context) (nodes []string, ownerNode string, err error) {
	total := 0
	err = eachPage(func(options *gh.ListOptions) (*gh.Response, error) {
		page, resp, err := s.api.Apps.ListRepos(ctx, options)
		if err != nil {
			return nil, err
		}
		// Pages go by position, so a removal between two requests would hide a repository that is still there.
		if page.GetTotalCount() < total {
			return nil, errors.New("one was removed meanwhile")
		}
		total = page.GetTotalCount()
		for _, r := range page.Repositories {
			if strings.EqualFold(r.GetName(), settings.OwnerRepository) {
				ownerNode = r.GetNodeID()
			} else if !r.GetArchived() {
				nodes = append(nodes, r.GetNodeID())
			}
		}
		return resp, nil
	})
	if err != nil {
		_, explained := github.Explain(err)
		return nil, "", fmt.Errorf("listing the installation's repositories: %w", explained)
	}
	return nodes, ownerNode, nil
}

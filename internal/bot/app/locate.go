package app

import (
	"context"
	"fmt"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// Locate returns a repository under the name that it has now. The error is [ErrNoAccess] if the
// repository is no longer in its installation.
func (a *App) Locate(ctx context.Context, repo installed.Repo) (installed.Repo, error) {
	if current, ok := a.confirmCached(ctx, keyOf(repo, ScopeRead)); ok {
		return current, nil
	}
	minted, err := a.mintByID(ctx, repo, ScopeRead)
	return minted.repo, err
}

// Find returns the repository that has a name now. It is for what refers to a repository by name
// alone, such as a submodule. The error is [ErrNoAccess] if the installation has none of that name.
func (a *App) Find(ctx context.Context, installation int64, name github.Repo) (installed.Repo, error) {
	key := tokenKey{installation: installation, repoName: strings.ToLower(name.String()), scope: ScopeRead}
	if current, ok := a.confirmCached(ctx, key); ok {
		return current, nil
	}
	minted, err := a.mint(ctx, installation, ScopeRead, gh.InstallationTokenOptions{Repositories: []string{name.Name}})
	if err != nil {
		return installed.Repo{}, fmt.Errorf("getting a token for %s: %w", name, err)
	}
	// The request names a repository without its owner, who could be another than the installation's.
	if !strings.EqualFold(minted.repo.String(), name.String()) {
		return installed.Repo{}, fmt.Errorf("%w: installation %d does not belong to %s", ErrNoAccess, installation, name.Owner)
	}
	a.tokens.put(key, minted)
	return minted.repo, nil
}

// confirmCached returns the repository of a cached token, if GitHub confirms that the token still covers
// it under the same name. This spares a new token for each webhook.
func (a *App) confirmCached(ctx context.Context, key tokenKey) (installed.Repo, bool) {
	cached, ok := a.tokens.get(key)
	if !ok {
		return installed.Repo{}, false
	}
	covered, err := a.repositoryOf(ctx, cached.token)
	return cached.repo, err == nil && covered.GetFullName() == cached.repo.String()
}

// repositoryOf asks GitHub for the one repository that a token is for.
func (a *App) repositoryOf(ctx context.Context, token secret.Key) (*gh.Repository, error) {
	api, err := a.apiWithToken(token)
	if err != nil {
		return nil, err
	}
	list, _, err := api.Apps.ListRepos(ctx, nil)
	if err != nil {
		_, explained := github.Explain(err)
		return nil, fmt.Errorf("asking which repository a token is for: %w", explained)
	}
	if len(list.Repositories) != 1 {
		return nil, fmt.Errorf("%w: the token covers %d repositories", ErrNoAccess, len(list.Repositories))
	}
	return list.Repositories[0], nil
}

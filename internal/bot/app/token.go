package app

import (
	"context"
	"fmt"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/github/appauth"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// ErrNoAccess means that GitHub gives the App no token for a repository or an installation.
var ErrNoAccess = appauth.ErrNoAccess

// Scope is what a token is for.
type Scope = appauth.Scope

// The scopes, which package appauth describes.
const (
	ScopeRead    = appauth.ScopeRead
	ScopeTalk    = appauth.ScopeTalk
	ScopePublish = appauth.ScopePublish
	ScopeChecks  = appauth.ScopeChecks
)

// maxTokenReuse bounds how long a token that GitHub has revoked early keeps being handed out.
const maxTokenReuse = 10 * time.Minute

// Token returns a token for the one repository with repo's ID, whatever its name is by now, and with no
// permission beyond the scope. The token has at least ten minutes left. A token for ScopePublish is
// never reused, so it reflects the installation as it is now.
func (a *App) Token(ctx context.Context, repo installed.Repo, scope Scope) (secret.Key, error) {
	if cached, ok := a.tokens.get(keyOf(repo, scope)); ok {
		return cached.token, nil
	}
	minted, err := a.mintByID(ctx, repo, scope)
	return minted.token, err
}

func (a *App) mintByID(ctx context.Context, repo installed.Repo, scope Scope) (cachedToken, error) {
	if repo.ID == 0 { // GitHub does not document what a token for the ID 0 would cover.
		return cachedToken{}, fmt.Errorf("%w: the ID of %s is not known", ErrNoAccess, repo)
	}
	minted, err := a.mint(ctx, repo.Installation, scope, gh.InstallationTokenOptions{RepositoryIDs: []int64{repo.ID}})
	if err != nil {
		return cachedToken{}, fmt.Errorf("getting a token for %s: %w", repo, err)
	}
	return minted, nil
}

// mint gets a new token for the one repository that the request selects.
// Unless the token is for ScopePublish, it is cached under that repository's ID.
func (a *App) mint(ctx context.Context, installation int64, scope Scope, request gh.InstallationTokenOptions) (cachedToken, error) {
	request.Permissions = scope.Permissions()
	token, err := appauth.Mint(ctx, a.api, installation, request)
	if err != nil {
		return cachedToken{}, err
	}
	minted := cachedToken{
		token:      token.Key,
		repo:       installed.NewRepo(token.RepoID, installation, token.Repo),
		reuseUntil: time.Now().Add(min(time.Until(token.RenewAt), maxTokenReuse)),
	}
	if scope != ScopePublish {
		a.tokens.put(keyOf(minted.repo, scope), minted)
	}
	return minted, nil
}

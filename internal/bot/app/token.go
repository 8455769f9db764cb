package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// ErrNoAccess means that the installation is gone or suspended, does not cover the repository, or
// lacks a permission. Trying again will not help.
var ErrNoAccess = errors.New("the App has no such access")

// Scope is what a token is for.
type Scope int

// The scopes.
const (
	ScopeRead    Scope = iota // clone and fetch
	ScopeTalk                 // read files, threads, roles and CI logs; comment, react and review
	ScopePublish              // push, and open pull requests
	ScopeChecks               // keep a check run
)

func (s Scope) permissions() *gh.InstallationPermissions {
	read, write := new("read"), new("write")
	switch s {
	case ScopeTalk:
		return &gh.InstallationPermissions{Contents: read, Actions: read, Issues: write, PullRequests: write}
	case ScopePublish:
		return &gh.InstallationPermissions{Contents: write, PullRequests: write}
	case ScopeChecks:
		return &gh.InstallationPermissions{Checks: write}
	default: // never none, which GitHub takes for all
		return &gh.InstallationPermissions{Contents: read}
	}
}

const (
	// minTokenLife is the least time that a token from the cache has left.
	minTokenLife = 10 * time.Minute
	// maxTokenReuse bounds how long a token that GitHub has revoked early keeps being handed out.
	maxTokenReuse = 10 * time.Minute
)

// Token returns a token for the one repository with repo's ID, whatever its name is by now, and with no
// permission beyond the scope. It has at least ten minutes left. One for ScopePublish is always new, so
// it reflects the installation as it is now.
func (a *App) Token(ctx context.Context, repo installed.Repo, scope Scope) (secret.Key, error) {
	if cached, ok := a.tokens.get(keyOf(repo, scope)); ok {
		return cached.token, nil
	}
	minted, err := a.mintByID(ctx, repo, scope)
	return minted.token, err
}

func (a *App) mintByID(ctx context.Context, repo installed.Repo, scope Scope) (cachedToken, error) {
	if repo.ID == 0 { // which repository GitHub would take that for is not documented
		return cachedToken{}, fmt.Errorf("%w: the ID of %s is not known", ErrNoAccess, repo)
	}
	minted, err := a.mint(ctx, repo.Installation, scope, gh.InstallationTokenOptions{RepositoryIDs: []int64{repo.ID}})
	if err != nil {
		return cachedToken{}, fmt.Errorf("getting a token for %s: %w", repo, err)
	}
	return minted, nil
}

// mint gets a new token for the one repository that the request selects, and caches it under that repository's ID.
func (a *App) mint(ctx context.Context, installation int64, scope Scope, request gh.InstallationTokenOptions) (cachedToken, error) {
	request.Permissions = scope.permissions()
	asked := time.Now()
	made, resp, err := a.api.Apps.CreateInstallationToken(github.Repeatable(ctx), installation, &request)
	switch status, explained := github.Explain(err); {
	case status == http.StatusForbidden, status == http.StatusNotFound, status == http.StatusUnprocessableEntity:
		return cachedToken{}, fmt.Errorf("%w (%w): check in the owner's settings that it is installed on the repository, "+
			"with the permissions that it asks for", ErrNoAccess, explained)
	case err != nil:
		return cachedToken{}, explain(err)
	case len(made.Repositories) != 1:
		return cachedToken{}, fmt.Errorf("%w: GitHub made a token for %d repositories, not for one", ErrNoAccess, len(made.Repositories))
	}
	name, err := github.ParseRepo(made.Repositories[0].GetFullName())
	if err != nil {
		return cachedToken{}, err
	}
	// The expiry is by GitHub's clock, which need not agree with ours.
	now, err := http.ParseTime(resp.Header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	life := made.GetExpiresAt().Sub(now)
	minted := cachedToken{
		token: secret.New(made.GetToken()),
		repo:  installed.NewRepo(made.Repositories[0].GetID(), installation, name),
		until: asked.Add(min(life-minTokenLife, maxTokenReuse)),
	}
	if scope != ScopePublish {
		a.tokens.put(keyOf(minted.repo, scope), minted)
	}
	return minted, nil
}

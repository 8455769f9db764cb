package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/glovebox/glovebox/internal/github"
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
	// leastLife is what a token from the cache has left.
	leastLife = 10 * time.Minute
	// longestReuse bounds how long a token that GitHub has revoked early keeps being handed out.
	longestReuse = 10 * time.Minute
)

// Token returns a token for one repository, with no permission beyond the scope. It has at least ten
// minutes left. One for ScopePublish is always new, so it reflects the installation as it is now.
func (a *App) Token(ctx context.Context, installation int64, repo github.Repo, scope Scope) (string, error) {
	key := tokenKey{installation, strings.ToLower(repo.String()), scope}
	if token, ok := a.tokens.get(key); ok {
		return token, nil
	}
	asked := time.Now()
	token, life, err := a.mint(ctx, installation, repo, scope)
	if err != nil {
		return "", fmt.Errorf("getting a token for %s: %w", repo, err)
	}
	if scope != ScopePublish {
		a.tokens.put(key, token, asked.Add(min(life-leastLife, longestReuse)))
	}
	return token, nil
}

func (a *App) mint(ctx context.Context, installation int64, repo github.Repo, scope Scope) (token string, life time.Duration, err error) {
	made, resp, err := a.api.Apps.CreateInstallationToken(github.Repeatable(ctx), installation,
		&gh.InstallationTokenOptions{Repositories: []string{repo.Name}, Permissions: scope.permissions()})
	switch status, explained := github.Explain(err); {
	case status == http.StatusForbidden, status == http.StatusNotFound, status == http.StatusUnprocessableEntity:
		return "", 0, fmt.Errorf("%w (%w): check in the owner's settings that it is installed on the repository, "+
			"with the permissions that it asks for", ErrNoAccess, explained)
	case err != nil:
		return "", 0, explain(err)
	}
	// The request names a repository without its owner, who could be another than the installation's.
	if !slices.ContainsFunc(made.Repositories, func(r *gh.Repository) bool { return strings.EqualFold(r.GetFullName(), repo.String()) }) {
		return "", 0, fmt.Errorf("%w: installation %d does not belong to %s", ErrNoAccess, installation, repo.Owner)
	}
	// The expiry is by GitHub's clock, which need not agree with ours.
	now, err := http.ParseTime(resp.Header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return made.GetToken(), made.GetExpiresAt().Sub(now), nil
}

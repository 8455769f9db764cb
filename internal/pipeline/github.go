package pipeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/publish"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// ErrInterrupted is the cause of a context's end when another try will take the
// run over. The run then records no result, and leaves its comment open.
var ErrInterrupted = errors.New("the run was interrupted")

// GitHub is the server that changes are published to, and the door's access to it.
type GitHub struct {
	ServerURL string
	APIURL    string
	Author    publish.Author
	// Token, if set, stands in for the `github-token` setting. It is called
	// before each use, and must return a token that has minutes left.
	Token func(context.Context, Access) (secret.Key, error)
	// SubmoduleToken, if set, stands in for that setting when a submodule is fetched from another repository.
	SubmoduleToken func(context.Context, github.Repo) (secret.Key, error)
	// LacksWorkflows is true if the tokens are known to lack the `workflows` permission.
	LacksWorkflows bool
	// Fence, if set, is asked before each write that publishes. An error interrupts the run.
	Fence func(context.Context) error
}

// Access is what a token is wanted for.
type Access int

// The kinds of access.
const (
	AccessRead    Access = iota // fetching
	AccessTalk                  // reading threads, roles and logs; commenting and reviewing
	AccessPublish               // pushing, and opening pull requests
)

func (r Request) token(ctx context.Context, access Access) (secret.Key, error) {
	if r.GitHub.Token == nil {
		return r.keys().GitHub(), nil
	}
	return r.GitHub.Token(ctx, access)
}

// Client returns an API client for the trigger's repository.
func (r Request) Client(access Access) (*github.Client, error) {
	tokens := func(ctx context.Context) (secret.Key, error) { return r.token(ctx, access) }
	return github.New(r.GitHub.APIURL, secret.Key{}, r.Trigger.Repo, github.WithTokenSource(tokens), github.WithWriteGrace(r.savingGrace()))
}

// remote returns a repository to fetch from.
func (r Request) remote(ctx context.Context, repo github.Repo) (git.Remote, error) {
	token, err := r.token(ctx, AccessRead)
	return git.Remote{URL: r.GitHub.ServerURL + "/" + repo.String(), Token: token}, err
}

// repository is the one that was checked out. A workflow may have chosen another than its event's.
func (r Request) repository(ctx context.Context) (github.Repo, error) {
	if r.event().Thread != nil {
		return r.Trigger.Repo, nil
	}
	repo, err := github.RepoAt(r.GitHub.ServerURL, r.Folder.Checkout.Origin(ctx))
	if err == nil || r.Trigger == nil {
		return repo, err
	}
	return r.Trigger.Repo, nil
}

func (r Request) fence(ctx context.Context) error {
	if r.GitHub.Fence == nil {
		return nil
	}
	if err := r.GitHub.Fence(ctx); err != nil {
		return fmt.Errorf("%w: %w", ErrInterrupted, err)
	}
	return nil
}

package pipeline

import (
	"context"
	"sync"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// complete fetches what the checkout lacks of the commit under work. In a terminal the
// folder is the user's to arrange, and is taken as it is unless a commit is to be made of it.
func (j *job) complete(ctx context.Context) error {
	if j.checkout.Head == "" || j.Trigger == nil && j.publisher == nil {
		return nil
	}
	repo, err := j.repository(ctx)
	if err != nil {
		return err
	}
	token, err := j.token(ctx, AccessRead)
	if err != nil {
		return err
	}
	api, err := github.New(j.GitHub.APIURL, token, repo)
	if err != nil {
		return err
	}
	isPrivate := sync.OnceValues(func() (bool, error) { return api.IsPrivate(ctx) })
	with := checkout.Completion{
		Remote:         git.Remote{URL: j.GitHub.ServerURL + "/" + repo.String(), Token: token},
		TrustedCommit:  j.checkout.Head,
		KeepSubmodules: j.settings.Publish == settings.PublishWorkspace,
		Exclude:        j.settings.Exclude,
		SubmoduleToken: func(ctx context.Context, name string, checkedOut bool) secret.Key {
			// What the agent reads can end up in a comment, which for a public repository anybody reads.
			if private, _ := isPrivate(); !private && !checkedOut {
				return secret.Key{}
			}
			return j.submoduleToken(ctx, name)
		},
	}
	if j.Trigger != nil {
		with.TrustedCommit = j.policy.Commit
	}
	if j.gaps, err = j.checkout.Complete(ctx, with); err != nil {
		return err
	}
	for _, note := range j.gaps.Notes {
		j.note("%s", note)
	}
	return nil
}

// submoduleToken returns "" if there is no token with which the run may read that repository.
func (j *job) submoduleToken(ctx context.Context, name string) secret.Key {
	if j.GitHub.SubmoduleToken == nil {
		return j.keys().GitHub()
	}
	repo, err := github.ParseRepo(name)
	if err != nil {
		return secret.Key{}
	}
	token, err := j.GitHub.SubmoduleToken(ctx, repo)
	if err != nil {
		j.Log.Detail("The submodule %s is fetched without a token: %v", name, err)
	}
	return token
}

package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/glovebox/glovebox/internal/brief/thread"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/command"
	"github.com/glovebox/glovebox/internal/publish"
	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// publishMode is the `publish` setting, with `auto` worked out.
func (a Admission) publishMode() settings.Publish {
	switch s := a.Settings; {
	case s.Mode != settings.ModeChange, s.Filesystem != settings.FilesystemCopy:
		return settings.PublishSummary
	case s.Publish != settings.PublishAuto:
		return s.Publish
	case a.Trigger == nil:
		return settings.PublishSummary
	case a.onPull():
		return settings.PublishCommit
	default:
		return settings.PublishPullRequest
	}
}

func pushes(mode settings.Publish) bool {
	return mode == settings.PublishCommit || mode == settings.PublishPullRequest
}

func (a Admission) postsReview() bool {
	return a.onPull() && a.Settings.Mode == settings.ModeReview && a.Settings.Publish != settings.PublishSummary
}

func (a Admission) destination(pull *github.Pull, base pullBase, publisher *publish.Publisher, thread thread.Context) (publish.Destination, error) {
	switch {
	case a.postsReview():
		resolver, err := a.Client(AccessPublish) // It asks for a token only if there is a thread to resolve.
		return publish.Review{
			API: a.api, Resolver: resolver, Pull: pull.Number, Commit: pull.HeadSHA, DiffFile: base.diffFile,
			Topic: a.reviewTopic(), Asked: a.Asked, Past: pastReviews(thread), Fence: a.fence, Log: a.Log,
		}, err
	case publisher != nil:
		server, err := url.Parse(a.GitHub.ServerURL)
		if err != nil {
			return nil, err
		}
		branch := publish.Branch{Publisher: publisher, ServerHost: server.Hostname()}
		if base.merge != nil {
			branch.Merged = base.merge.Base
			branch.Title = fmt.Sprintf("Merge branch '%s' into %s", pull.BaseRef, pull.HeadRef)
		}
		if thread := a.event().Thread; thread != nil && !thread.IsPull {
			branch.DefaultTitle = thread.Title // That says more than "Do what this issue asks".
		}
		return branch, nil
	case a.publishMode() == settings.PublishWorkspace:
		return publish.Workspace{}, nil
	default:
		return publish.Summary{}, nil
	}
}

// preparePublisher checks that the change can be pushed, and finds out where to. It returns nil if nothing is to be pushed.
func (a Admission) preparePublisher(ctx context.Context, c *checkout.Checkout, pull *github.Pull) (*publish.Publisher, error) {
	if !pushes(a.publishMode()) {
		return nil, nil
	}
	p, err := a.newPublisher(ctx, c)
	if err != nil {
		return nil, err
	}
	if a.Stored != nil && a.Stored.Start.Route != nil { // By now the branch and the pull request may be the run's own.
		p.Route = *a.Stored.Start.Route
		return p, nil
	}
	if p.Target, err = a.resolveTarget(pull); err != nil {
		return nil, err
	}
	if err := a.requireClean(ctx); err != nil {
		return nil, err
	}
	if err := p.Prepare(ctx); err != nil {
		return nil, err
	}
	if a.Folder.Personal && !p.OnRemote { // The user's own commits are theirs to publish.
		return nil, fmt.Errorf("%s has commits that are not on GitHub, and publishing would push them too: push them first", cmp.Or(c.Branch, "HEAD"))
	}
	return p, nil
}

func (a Admission) newPublisher(ctx context.Context, c *checkout.Checkout) (*publish.Publisher, error) {
	if c.Head == "" {
		return nil, fmt.Errorf("`publish: %s` needs a git repository with a commit, and %s is none; set `publish: summary` or `workspace`", a.publishMode(), c.Root)
	}
	if a.keys().GitHub().IsZero() && a.GitHub.Token == nil && a.GitHub.App == nil {
		return nil, fmt.Errorf("`publish: %s` needs a token: give `github-token`, or set GITHUB_TOKEN in a terminal", a.publishMode())
	}
	repo, err := a.repository(ctx)
	if err != nil {
		return nil, err
	}
	author, err := a.author(ctx, repo)
	if err != nil {
		return nil, err
	}
	p := &publish.Publisher{
		Checkout: c, URL: a.GitHub.ServerURL + "/" + repo.String(), Author: author,
		Sign: a.Settings.SignCommits, SignOff: a.Settings.SignOff, Merges: a.Command.Kind == command.Resolve, Grace: a.savingGrace(), Log: a.Log,
		Authorise: func(ctx context.Context) (secret.Key, error) {
			if err := a.fence(ctx); err != nil {
				return secret.Key{}, err
			}
			return a.token(ctx, repo, AccessPublish)
		},
	}
	if origin, err := github.RepoAt(a.GitHub.ServerURL, c.Origin(ctx)); err == nil && !strings.EqualFold(origin.String(), repo.String()) {
		p.OtherOrigin = origin.String()
	}
	p.API, err = a.clientFor(repo, p.Token)
	return p, err
}

func (a Admission) resolveTarget(pull *github.Pull) (publish.Target, error) {
	s := a.Settings
	checkedOut := a.Folder.Checkout.Branch
	t := publish.Target{Branch: s.Branch, Draft: s.Draft, Labels: s.Labels, Reviewers: s.Reviewers}
	if pull != nil {
		return targetOnPull(t, pull, a.publishMode())
	}
	if a.publishMode() == settings.PublishCommit {
		if t.Branch = cmp.Or(s.Branch, checkedOut); t.Branch == "" {
			return t, errors.New("`publish: commit` needs a branch, and none is checked out: set `branch`")
		}
		return t, nil
	}
	if issue := a.event().Thread; issue != nil {
		t.Issue = issue.Number
	}
	t.Task = a.taskName()
	t.Self = a.task.self()
	t.MaxOpen = s.MaxOpenPullRequests
	if t.Base = cmp.Or(s.Base, checkedOut, a.Folder.DefaultBranch); t.Base == "" {
		return t, errors.New("a pull request needs a branch to go into, and none is checked out: set `base`")
	}
	return t, nil
}

// targetOnPull is the pull request's own branch, or a pull request on top of it.
func targetOnPull(t publish.Target, pull *github.Pull, mode settings.Publish) (publish.Target, error) {
	t.Pull = pull.Number
	t.Pinned = pull.HeadSHA
	switch {
	case !pull.Open:
		return t, errors.New("this pull request is closed, so nothing can be pushed to it: reopen it, or open an issue")
	case mode == settings.PublishCommit:
		t.Branch = pull.HeadRef
		t.InFork = pull.FromFork
		if pull.MaintainerCanModify {
			t.ForkURL = pull.ForkURL
		}
	case pull.FromFork:
		t.Base = pull.BaseRef
	default:
		t.Base = pull.HeadRef
	}
	return t, nil
}

// requireClean refuses a personal folder with uncommitted work, since the agent would build on what the commit will lack.
func (a Admission) requireClean(ctx context.Context) error {
	if !a.Folder.Personal {
		return nil
	}
	paths, err := a.Folder.Checkout.Uncommitted(ctx)
	if err != nil || len(paths) == 0 {
		return err
	}
	return fmt.Errorf("`publish: %s` needs a clean tree, and there are uncommitted changes to %q: commit or stash them, or use `--publish workspace`",
		a.publishMode(), paths[:min(len(paths), 5)])
}

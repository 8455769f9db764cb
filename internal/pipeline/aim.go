package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/command"
	"github.com/glovebox/glovebox/internal/publish"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// aim settles where the change will go and which commit the run starts from,
// and refuses what could never be published before anything is spent on it.
func (j *job) aim(ctx context.Context) error {
	if err := cmp.Or(j.limit(ctx), j.findDir()); err != nil {
		return err
	}
	if err := j.planSteps(); err != nil {
		return err
	}
	if j.Trigger != nil {
		if err := j.checkWorkspace(); err != nil {
			return err
		}
	}
	j.reviews = j.onPull() && j.settings.Mode == settings.ModeReview && j.settings.Publish != settings.PublishSummary
	j.settings.Publish = j.publishMode()
	if err := cmp.Or(j.checkCommand(), j.checkApproval()); err != nil {
		return err
	}
	if j.onPull() {
		if err := j.pin(ctx); err != nil {
			return err
		}
	}
	if pushes(j.settings.Publish) {
		err := j.preparePublisher(ctx)
		if crowded, ok := errors.AsType[*publish.TooManyOpenPRs](err); ok {
			return skip(crowded.Error())
		} else if err != nil {
			return contract.Failf(contract.CausePublish, "%w", err)
		}
	}
	if err := j.start(ctx); err != nil {
		return err
	}
	return j.complete(ctx)
}

// start moves the checkout to the commit that the run is pinned to, if it is.
func (j *job) start(ctx context.Context) error {
	if j.pull == nil && j.saved == nil {
		return nil
	}
	origin, err := j.origin(ctx)
	if err != nil {
		return err
	}
	if j.pull != nil {
		return j.startFromPull(ctx, origin)
	}
	return j.checkout.MoveTo(ctx, origin, j.saved.Start, "")
}

func pushes(mode settings.Publish) bool {
	return mode == settings.PublishCommit || mode == settings.PublishPullRequest
}

func (j *job) checkCommand() error {
	switch kind := j.command.Kind; {
	case (kind == command.Review || kind == command.Resolve) && !j.onPull():
		return contract.Failf(contract.CauseSettings, "`%s` is for a pull request, and this is an issue", kind)
	case kind == command.Resolve && j.settings.Publish != settings.PublishCommit:
		return contract.Failf(contract.CauseSettings, "`resolve` pushes a commit to the pull request, which `mode` or `publish` rules out here")
	default:
		return nil
	}
}

func (j *job) checkWorkspace() error {
	if j.settings.Filesystem == settings.FilesystemReadWrite {
		return contract.Failf(contract.CauseSettings, "`filesystem: read-write` is for a terminal; in a workflow, `publish: workspace` changes the checkout")
	}
	if j.Host != nil && j.settings.Publish == settings.PublishWorkspace {
		return contract.Failf(contract.CauseSettings, "`publish: workspace` is for a workflow or a terminal: the bot's checkout goes with the run")
	}
	if entries, _ := os.ReadDir(j.checkout.Root); len(entries) == 0 {
		return contract.Failf(contract.CauseSettings, "the workspace is empty: put a step that uses actions/checkout before this one")
	}
	return nil
}

func (j *job) publishMode() settings.Publish {
	switch s := j.settings; {
	case s.Mode != settings.ModeChange, s.Filesystem != settings.FilesystemCopy:
		return settings.PublishSummary
	case s.Publish != settings.PublishAuto:
		return s.Publish
	case j.Trigger == nil:
		return settings.PublishSummary
	case j.onPull():
		return settings.PublishCommit
	default:
		return settings.PublishPullRequest
	}
}

func (j *job) preparePublisher(ctx context.Context) error {
	mode := j.settings.Publish
	if j.checkout.Head == "" {
		return fmt.Errorf("`publish: %s` needs a git repository with a commit, and %s is none; set `publish: summary` or `workspace`", mode, j.checkout.Root)
	}
	if j.keys().GitHub().IsZero() && j.GitHub.Token == nil {
		return fmt.Errorf("`publish: %s` needs a token: give `github-token`, or set GITHUB_TOKEN in a terminal", mode)
	}
	repo, err := j.repository(ctx)
	if err != nil {
		return err
	}
	p := &publish.Publisher{
		Checkout: j.checkout, URL: j.GitHub.ServerURL + "/" + repo.String(), Author: j.GitHub.Author, Log: j.Log, Sign: j.settings.SignCommits,
		Grace: j.Grace * 4 / 5,
		Authorise: func(ctx context.Context) (secret.Key, error) {
			if err := j.fence(ctx); err != nil {
				return secret.Key{}, err
			}
			return j.token(ctx, AccessPublish)
		},
	}
	if p.API, err = github.New(j.GitHub.APIURL, secret.Key{}, repo, github.WithTokenSource(p.Token), github.WithWriteGrace(p.Grace)); err != nil {
		return err
	}
	if j.saved != nil && j.saved.Aim != nil { // by now the branch and the pull request may be our own
		p.Route, j.publisher = *j.saved.Aim, p
		return nil
	}
	if p.Target, err = j.target(); err != nil {
		return err
	}
	if j.Trigger == nil {
		if err := j.requireClean(ctx); err != nil {
			return err
		}
	}
	if err := p.Prepare(ctx); err != nil {
		return err
	}
	if j.Trigger == nil && !p.OnRemote { // the user's own commits are theirs to publish
		return fmt.Errorf("%s has commits that are not on GitHub, and publishing would push them too: push them first", cmp.Or(j.checkout.Branch, "HEAD"))
	}
	j.publisher = p
	return nil
}

// repository is the one that was checked out, which a workflow may have chosen.
func (j *job) repository(ctx context.Context) (github.Repo, error) {
	repo, err := github.RepoAt(j.GitHub.ServerURL, j.checkout.Origin(ctx))
	if t := j.Trigger; t != nil && (err != nil || t.Thread != nil) {
		repo, err = t.Repo, nil
	}
	return repo, err
}

func (j *job) target() (publish.Target, error) {
	s := j.settings
	t := publish.Target{Branch: s.Branch, Draft: s.Draft, Labels: s.Labels, Reviewers: s.Reviewers}
	if j.pull != nil {
		return j.pullTarget(t)
	}
	if j.Trigger != nil && j.Trigger.Thread != nil && s.Publish == settings.PublishPullRequest {
		t.Issue = j.Trigger.Thread.Number
	}
	if s.Publish == settings.PublishCommit {
		if t.Branch = cmp.Or(s.Branch, j.checkout.Branch); t.Branch == "" {
			return t, errors.New("`publish: commit` needs a branch, and none is checked out: set `branch`")
		}
		return t, nil
	}
	t.Task, t.Self, t.MaxOpen = j.taskName(), j.self, s.MaxOpenPullRequests
	if t.Base = cmp.Or(s.Base, j.checkout.Branch); t.Base == "" && j.Trigger != nil {
		t.Base = j.Trigger.DefaultBranch
	}
	if t.Base == "" {
		return t, errors.New("a pull request needs a branch to go into, and none is checked out: set `base`")
	}
	return t, nil
}

// pullTarget is the pull request's own branch, or a pull request on top of it.
func (j *job) pullTarget(t publish.Target) (publish.Target, error) {
	pull := j.pull
	t.Pull, t.Pinned = pull.Number, pull.HeadSHA
	switch {
	case !pull.Open:
		return t, errors.New("this pull request is closed, so nothing can be pushed to it: reopen it, or open an issue")
	case j.settings.Publish == settings.PublishCommit:
		if t.Branch, t.InFork = pull.HeadRef, pull.FromFork; pull.MaintainerCanModify {
			t.ForkURL = pull.ForkURL
		}
	case pull.FromFork:
		t.Base = pull.BaseRef
	default:
		t.Base = pull.HeadRef
	}
	return t, nil
}

// requireClean is for a terminal: the agent would build on work that the commit will lack.
func (j *job) requireClean(ctx context.Context) error {
	paths, err := j.checkout.Uncommitted(ctx)
	if err != nil || len(paths) == 0 {
		return err
	}
	return fmt.Errorf("`publish: %s` needs a clean tree, and there are uncommitted changes to %q: commit or stash them, or use `--publish workspace`",
		j.settings.Publish, paths[:min(len(paths), 5)])
}

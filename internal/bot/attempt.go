package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/glovebox/glovebox/internal/bot/app"
	"github.com/glovebox/glovebox/internal/bot/clones"
	"github.com/glovebox/glovebox/internal/bot/journal"
	"github.com/glovebox/glovebox/internal/bot/store"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/pipeline"
	"github.com/glovebox/glovebox/internal/publish"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/scratch"
	"github.com/glovebox/glovebox/internal/report/results"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// carryOut prepares what the pipeline needs, and calls it. An error means that there is no outcome yet.
func (a *attempt) carryOut(ctx context.Context) (store.Outcome, error) {
	var checking sync.WaitGroup
	defer checking.Wait()
	// Even a run that ends here starts its check, since an earlier attempt may have made one and not recorded it.
	checking.Go(func() { a.startCheck(ctx) })
	if a.Attempt > 1 {
		a.cleanUp(func() error { return a.backend.RemoveRun(ctx, a.ID) })
	}
	switch {
	case a.CancelledBy != "":
		return a.failed(cancelledBy(a.CancelledBy)), nil
	case a.Tries() > maxAttempts:
		return a.failed(fmt.Errorf("the run was begun %d times, and its worker stopped each time: "+
			"ask the bot's operator to look in its log for run %s", maxAttempts, a.ID)), nil
	case a.locateErr != nil:
		return store.Outcome{}, a.locateErr
	}
	req, err := a.request(ctx)
	if err != nil {
		return store.Outcome{}, err
	}
	// These two requests to GitHub are made while the repository is cloned.
	author := inBackground(func() (publish.Author, error) { return a.author(ctx) })
	defaults := inBackground(func() ([]*settings.File, error) { return a.defaults(ctx, a.Origin) })

	dir, err := scratch.New(os.TempDir())
	if err != nil {
		return store.Outcome{}, err
	}
	defer a.cleanUp(dir.Remove)
	req.Dir = filepath.Join(dir.Path, "repository")
	req.Log.Step("Checking out the repository")
	clone, err := a.clone(ctx, req.Trigger, req.Dir)
	if err != nil {
		return store.Outcome{}, err
	}
	defer a.cleanUp(clone.Close)
	if req.GitHub.Author, err = author(); err != nil {
		return store.Outcome{}, err
	}
	a.self = req.GitHub.Author.Name
	checking.Wait()
	req.Trigger.Ref = "refs/heads/" + req.Trigger.DefaultBranch
	req.Trigger.SHA = clone.Commit
	req.GitHub.SubmoduleToken = a.submoduleToken
	a.record.Commit = cmp.Or(a.record.Commit, clone.Commit) // The outcome may name another.

	files, err := defaults()
	a.shown, err = a.openAndRun(ctx, req, files, err)
	if err = cmp.Or(err, a.shown.Interrupted); err != nil {
		return store.Outcome{}, err
	}
	return a.outcomeOf(a.shown), nil
}

// openAndRun takes the request through the pipeline, once the clone is there.
func (a *attempt) openAndRun(ctx context.Context, req pipeline.Request, defaults []*settings.File, defaultsErr error) (_ pipeline.Outcome, err error) {
	if req.Folder, err = pipeline.OpenFolder(ctx, req); err != nil {
		return pipeline.Refuse(ctx, req, err), nil
	}
	defer a.cleanUp(req.Folder.Close)
	if req.Config, err = repositoryConfig(req.Folder.Policy, defaults, defaultsErr); err != nil {
		return pipeline.Outcome{}, err
	}
	return a.runStages(ctx, req), nil
}

// inBackground starts do, and returns a function that waits for its answer.
func inBackground[T any](do func() (T, error)) func() (T, error) {
	answer := sync.OnceValues(do)
	go func() { _, _ = answer() }()
	return answer
}

// cleanUp logs a failure of do, which is no reason to fail the run.
func (a *attempt) cleanUp(do func() error) {
	if err := do(); err != nil {
		a.log.Warn("cleaning up", "error", err)
	}
}

// request returns the pipeline's request for this attempt, with any work that an earlier attempt has stored.
func (a *attempt) request(ctx context.Context) (req pipeline.Request, err error) {
	if req, err = a.service.request(a.Origin, a.ID, a.log); err != nil {
		return req, err
	}
	askedBy(req.Trigger, a.Actor)
	ignoreCommand(req.Trigger, a.Origin)
	req.Trigger.LogURL = a.pageURL(a.ID)
	req.Log = progress.New(a.write)
	req.ResultDir = filepath.Join(a.resultsDir(), a.ID)
	req.PathForUser = a.pathForUser
	req.Backend = a.backend
	req.Credentials = a.registryCredentials
	req.DownloadsDir = filepath.Join(a.dataDir, "downloads")
	req.Again = a.Attempt > 1
	req.GitHub.Fence = a.fence

	earlier, err := a.loadCheckpoint(ctx)
	if err != nil || earlier == nil {
		return req, err
	}
	var elapsed time.Duration
	if req.Stored, elapsed, err = earlier.Decode(); err != nil {
		return req, err
	}
	req.Started = req.Started.Add(-elapsed)
	a.resumed = true
	a.record.Evidence = cmp.Or(req.Stored.Candidate.Evidence, a.record.Evidence) // for the page, should the pipeline not get that far
	return req, nil
}

// pathForUser names a kept file without showing how the operator's machine is laid out.
// Whoever asked cannot reach that machine, so the patch is named by its download, if there is one.
func (a *attempt) pathForUser(path string) string {
	switch page, name := a.pageURL(a.ID), filepath.Base(path); {
	case page == "":
	case name == results.PatchName:
		return page + "/" + journal.PatchArtifact
	case results.IsAttemptPatch(name):
		return page + "/attempts/" + name
	}
	return filepath.Join("$GLOVEBOX_DATA_DIR", strings.TrimPrefix(path, a.dataDir))
}

// clone checks out the default branch, as it is named now: a run may be repeated long after its event.
func (a *attempt) clone(ctx context.Context, t *pipeline.Trigger, into string) (clone clones.Clone, err error) {
	api, err := a.app.Client(a.Repo, app.ScopeRead)
	if err != nil {
		return clone, err
	}
	if t.DefaultBranch, err = api.DefaultBranch(ctx); err != nil {
		return clone, err
	}
	remote := git.Remote{URL: a.githubURL + "/" + a.Repo.String()}
	if remote.Token, err = a.app.Token(ctx, a.Repo, app.ScopeRead); err != nil {
		return clone, err
	}
	return a.clones.Checkout(ctx, a.Repo.ID, remote, t.DefaultBranch, into)
}

// submoduleToken opens only what the asker can read. Otherwise a line in
// .gitmodules would give one repository's writers every other in the installation.
func (a *attempt) submoduleToken(ctx context.Context, name github.Repo) (secret.Key, error) {
	if a.Actor.Login == "" {
		return secret.Key{}, errors.New("a scheduled run or a follow-up acts for nobody, so it reads no other private repository")
	}
	repo, err := a.app.Find(ctx, a.Repo.Installation, name)
	if err != nil {
		return secret.Key{}, err
	}
	role, err := a.role(ctx, repo, a.Actor.Login)
	if err != nil {
		return secret.Key{}, err
	}
	if role < github.RoleRead {
		return secret.Key{}, fmt.Errorf("%s cannot read %s", a.Actor.Login, repo)
	}
	return a.sourceToken(ctx, repo)
}

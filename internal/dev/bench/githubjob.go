package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// commandTimeout limits the run that one command starts.
const commandTimeout = 5 * time.Minute

// githubJob is what the sections that need the fake GitHub share: a repository, an App, and a bot that serves them.
type githubJob struct {
	dir, checkout, modelURL string
	github                  *fakegithub.Server
	app                     *fakegithub.App
	repo                    *fakegithub.Repo
	bot                     *runningBot

	firstRequest atomic.Pointer[moment] // when the round's first model request came
	fakeError    atomic.Pointer[error]  // the latest error that the fake GitHub has reported
}

type moment struct {
	at          time.Time
	githubCalls int // so far
}

func (j *githubJob) now() *moment { return &moment{time.Now(), len(j.github.Calls())} }

// Errorf records a request that GitHub would not have understood.
func (j *githubJob) Errorf(format string, args ...any) {
	j.fakeError.Store(new(fmt.Errorf(format, args...)))
}

// watch wraps a model, and records the moment of its first request.
func (j *githubJob) watch(model http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			j.firstRequest.CompareAndSwap(nil, j.now())
		}
		model.ServeHTTP(w, r)
	}
}

// install puts the repository on GitHub, and starts a bot that serves it. The variables in env override the bot's defaults.
func (j *githubJob) install(ctx context.Context, env ...string) error {
	if err := j.createRepository(ctx); err != nil {
		return err
	}
	return j.serve(ctx, env...)
}

func (j *githubJob) createRepository(ctx context.Context) error {
	if err := makeRepository(ctx, j.checkout, agentFiles); err != nil {
		return err
	}
	j.repo = j.github.CreateRepoFromDir("acme/app", j.checkout)
	j.app = j.github.CreateApp("glovebox", fakegithub.Permissions{
		Contents: fakegithub.Write, PullRequests: fakegithub.Write, Issues: fakegithub.Write, Checks: fakegithub.Write, Actions: fakegithub.Read,
	})
	j.app.Install(j.repo)
	return nil
}

func (j *githubJob) serve(ctx context.Context, env ...string) (err error) {
	key, config := filepath.Join(j.dir, "app.pem"), filepath.Join(j.dir, "operator.yml")
	if err := errors.Join(os.WriteFile(key, j.app.PrivateKey, 0o600), os.WriteFile(config, []byte("defaults: {model-url: '"+j.modelURL+"'}\n"), 0o600)); err != nil {
		return err
	}
	own := []string{
		"GLOVEBOX_GITHUB_URL=" + j.github.URL, "GLOVEBOX_CONFIG=" + config, "ANTHROPIC_API_KEY=" + modelKey, "XDG_CACHE_HOME=" + j.dir,
		"GLOVEBOX_APP_ID=" + strconv.FormatInt(j.app.ID, 10), "GLOVEBOX_PRIVATE_KEY_FILE=" + key, "GLOVEBOX_WEBHOOK_SECRET=" + j.app.WebhookSecret,
	}
	j.bot, err = startBot(ctx, j.dir, append(own, env...)...)
	return err
}

// untilModel does a whole run, and times the part before its first model request.
func (j *githubJob) untilModel(run func() error) (s sample, githubCalls int, err error) {
	j.firstRequest.Store(nil)
	start := j.now()
	if err := run(); err != nil {
		return s, 0, err
	}
	if fakeError := j.fakeError.Load(); fakeError != nil {
		return s, 0, *fakeError
	}
	first := j.firstRequest.Load()
	if first == nil {
		return s, 0, errors.New("the model was never asked")
	}
	return sample{time: first.at.Sub(start.at)}, first.githubCalls - start.githubCalls, nil
}

// prepareCommand writes a command on a new issue. The function that it returns
// delivers the command, and fails unless that leads to a pull request with the year.
func (j *githubJob) prepareCommand(ctx context.Context, text string) func() error {
	before := len(j.repo.Pulls())
	issue := j.repo.OpenIssue(fakegithub.Issue{Title: "The year is missing", Author: "acme"})
	comment := j.repo.Comment(issue.Number, "acme", text)
	return func() error {
		ctx, cancel := context.WithTimeout(ctx, commandTimeout)
		defer cancel()
		if err := j.deliver(comment); err != nil {
			return err
		}
		select {
		case status := <-j.bot.reported:
			pulls := j.repo.Pulls()[before:]
			if status != contract.StatusSuccess || len(pulls) != 1 || !j.addsYear(pulls[0]) {
				return fmt.Errorf("the run ended in %s with no pull request for its change: %+v", status, j.repo.Comments(issue.Number))
			}
			return nil
		case <-ctx.Done():
			return fmt.Errorf("waiting for the run to end: %w", ctx.Err())
		}
	}
}

func (j *githubJob) deliver(e fakegithub.Event) error {
	if d := j.app.Deliver(j.bot.url+"/webhook", e, fakegithub.DeliverOptions{}); d.Status != http.StatusAccepted {
		return fmt.Errorf("the webhook's answer is %d", d.Status)
	}
	return nil
}

func (j *githubJob) addsYear(pull fakegithub.Pull) bool {
	return strings.Contains(j.repo.Diff(pull.Base, pull.HeadCommit), "\n+"+strings.TrimSpace(year))
}

package pipeline_test

import (
	"context"
	"errors"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/dev/expect"
	fakebackend "github.com/glovebox/glovebox/internal/dev/fake/backend"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/event"
	"github.com/glovebox/glovebox/internal/pipeline"
	"github.com/glovebox/glovebox/internal/publish"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const modelKey = "sk-test-7c1e94d0b25f4a68b3d9"

type (
	files  = fakegithub.Files
	inputs = map[string]string
)

// fixture is a repository on a fake GitHub, and an agent that does one thing in each round.
type fixture struct {
	t      *testing.T
	github *fakegithub.Server
	repo   *fakegithub.Repo

	mu      sync.Mutex
	rounds  []fakebackend.Agent
	prompts []string // what the agent was told in each round so far
}

func newFixture(t *testing.T, content files) *fixture {
	t.Helper()
	t.Parallel()
	server, err := fakegithub.Start(t)
	expect.NoError(t, err)
	t.Cleanup(server.Close)
	return &fixture{t: t, github: server, repo: server.CreateRepo("acme/app", content)}
}

// plays gives the agent its rounds for the next run.
func (f *fixture) plays(rounds ...fakebackend.Agent) {
	f.rounds = rounds
	f.prompts = nil
}

func (f *fixture) nextRound(ctx context.Context, call *fakebackend.Call) (string, error) {
	f.mu.Lock()
	round := len(f.prompts)
	f.prompts = append(f.prompts, call.Task.Prompt)
	f.mu.Unlock()
	if round >= len(f.rounds) {
		return "", errors.New("the test has no script for this round")
	}
	return f.rounds[round](ctx, call)
}

// does is a round that runs a script, spends one turn and says "Done.". It writes the answer file unless answer is empty.
func does(script, answer string) fakebackend.Agent {
	return func(ctx context.Context, call *fakebackend.Call) (string, error) {
		if _, err := call.Run(ctx, script); err != nil {
			return "", err
		}
		if answer != "" {
			if err := call.WriteAnswer(answer); err != nil {
				return "", err
			}
		}
		return "Done.", call.AskModel(ctx)
	}
}

// request is a scheduled run in a fresh checkout.
func (f *fixture) request(given inputs) pipeline.Request {
	t := f.t
	t.Helper()
	model := httptest.NewServer(fakemodel.New(modelKey, fakemodel.Step{Say: "Go on."}))
	t.Cleanup(model.Close)
	token := f.repo.Token(fakegithub.Permissions{Contents: fakegithub.Write, PullRequests: fakegithub.Write, Issues: fakegithub.Write})
	all := inputs{"github-token": token, "anthropic-api-key": modelKey, "model-url": model.URL}
	maps.Copy(all, given)
	var environ []string
	for name, value := range all {
		environ = append(environ, "INPUT_"+strings.ToUpper(name)+"="+value)
	}
	layer, err := settings.FromInputs(environ)
	expect.NoError(t, err)
	dir := filepath.Join(t.TempDir(), "app")
	head := f.repo.Checkout(dir, fakegithub.CheckoutOptions{Token: token})
	return pipeline.Request{
		ID: pipeline.NewID(), Started: time.Now(), Dir: dir, Given: []settings.Layer{layer},
		GitHub: pipeline.GitHub{ServerURL: f.github.URL, APIURL: f.github.APIURL, Author: publish.Author{Name: "Glovebox", Email: "glovebox@example.com"}},
		Trigger: &pipeline.Trigger{
			Event: event.Event{Name: "schedule", DefaultBranch: "main"}, Repo: github.Repo{Owner: "acme", Name: "app"},
			Ref: "refs/heads/main", SHA: head, Scheduled: true,
		},
		Can:     pipeline.Abilities{ChangeFolder: true, HoldRuns: true},
		Backend: fakebackend.New(t, f.nextRound), ResultDir: t.TempDir(), PathForUser: func(path string) string { return path },
		Grace: time.Minute, Log: progress.New(func(_ progress.Kind, line string) { t.Log(line) }),
	}
}

func (f *fixture) run(ctx context.Context, given inputs) (outcome pipeline.Outcome) {
	f.t.Helper()
	expect.NoError(f.t, pipeline.Run(ctx, f.request(given), func(o pipeline.Outcome) { outcome = o }))
	return outcome
}

// plan takes a request through Admit and Plan.
func (f *fixture) plan(req pipeline.Request) pipeline.Job {
	t := f.t
	t.Helper()
	folder, err := pipeline.OpenFolder(t.Context(), req)
	expect.NoError(t, err)
	t.Cleanup(func() { expect.NoError(t, folder.Close()) })
	req.Folder = folder
	req.Config = pipeline.ReadConfig(folder.Policy)
	admission, err := pipeline.Admit(t.Context(), req)
	expect.NoError(t, err)
	job, err := pipeline.Plan(t.Context(), admission)
	expect.NoError(t, err)
	return job
}

func (f *fixture) onlyPull() fakegithub.Pull {
	f.t.Helper()
	return expect.OnlyPull(f.t, f.repo)
}

// wantFiles checks that a commit is main with exactly these files written.
func (f *fixture) wantFiles(commit string, written files) {
	f.t.Helper()
	expect.Tree(f.t, f.repo, commit, "main", fakegithub.Change{Write: written})
}

func wantCause(t *testing.T, o pipeline.Outcome, cause contract.Cause) {
	t.Helper()
	if o.Result.Cause != cause || o.Result.Status == "" {
		t.Fatalf("the run ended with %q (%s: %s), want the cause %q", o.Result.Status, o.Result.Cause, o.Result.Error, cause)
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(file)
	expect.NoError(t, err)
	return string(content)
}

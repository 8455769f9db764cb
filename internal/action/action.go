// Package action is the door for a workflow's step. It makes a request of what
// the runner provides, and shows the outcome as a log, a summary and outputs.
package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/event"
	"github.com/glovebox/glovebox/internal/pipeline"
	"github.com/glovebox/glovebox/internal/publish"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/sandbox/docker"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/progress"
)

const (
	// The runner follows its SIGINT with SIGTERM after 7.5 seconds.
	grace = 6500 * time.Millisecond
	// runState is the name under which the step leaves its run's ID for the post step.
	runState = "glovebox_run"
	// endedState tells the post step that the run has reported its outcome.
	endedState = "glovebox_ended"
	// postStep is the name that action.yml runs this program by afterwards. State cannot tell the
	// two steps apart, since one that is cancelled at once saves none.
	postStep = "glovebox-post"
)

// Main runs the step, or its post step, and returns the exit code.
func Main(ctx context.Context) int {
	if filepath.Base(os.Args[0]) == postStep {
		if id := os.Getenv("STATE_" + runState); id != "" {
			cleanUp(ctx, id)
		}
		return 0
	}
	// HOME is a folder of the runner's, which could not delete a cache that root left there.
	_ = os.Setenv("XDG_CACHE_HOME", cmp.Or(os.Getenv("XDG_CACHE_HOME"), os.TempDir()))
	id := pipeline.NewID()
	if err := stateFile.set(runState, id); err != nil {
		failure.issue(os.Stdout, report.Sentence(err.Error()))
		return 1
	}

	req := request(id)
	for _, secret := range req.Given[0].Secrets() {
		mask.issue(os.Stdout, secret)
	}
	log := newLog(os.Stdout)
	defer log.close()
	req.Log = progress.New(log.line)
	backend := docker.NewBackend(req.Log)
	defer backend.Close()
	req.Backend = backend

	code := 0
	err := pipeline.Run(ctx, req, func(outcome pipeline.Outcome) {
		code = show(log, outcome)
	})
	if err != nil {
		req.Log.Warn("Cleaning up: %v", err)
	}
	return code
}

// cleanUp is the post step. A cancelled step's container can outlive it, and its sandbox with it.
func cleanUp(ctx context.Context, id string) {
	if os.Getenv("STATE_"+endedState) == "" {
		if err := pipeline.Abandon(ctx, request(id)); err != nil {
			warning.issue(os.Stdout, "Ending the run's comment: "+err.Error())
		}
	}
	backend := docker.NewBackend(nil)
	defer backend.Close()
	if backend.Connect(ctx) != nil {
		return // the step has already said so, and started nothing
	}
	if err := backend.RemoveRun(ctx, id); err != nil {
		warning.issue(os.Stdout, "Cleaning up: "+err.Error())
	}
}

func request(id string) pipeline.Request {
	workspace := os.Getenv("GITHUB_WORKSPACE")
	inputs, invalid := settings.FromInputs(os.Environ())
	req := pipeline.Request{
		ID: id, Started: time.Now(), Dir: workspace, Given: []settings.Layer{inputs}, Grace: grace, Environ: os.Environ(),
		Can:     pipeline.Abilities{ChangeFolder: true},
		Secrets: []string{os.Getenv("ACTIONS_RUNTIME_TOKEN"), os.Getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN")},
		GitHub: pipeline.GitHub{
			ServerURL: strings.TrimSuffix(os.Getenv("GITHUB_SERVER_URL"), "/"), APIURL: os.Getenv("GITHUB_API_URL"),
			Author: publish.Author{Name: "github-actions[bot]", Email: "41898282+github-actions[bot]@users.noreply.github.com"},
		},
		// Only the workspace has a path that this container and later steps can both name.
		ResultDir:   filepath.Join(workspace, "glovebox-"+id),
		PathForUser: func(path string) string { return fromWorkspace(workspace, path) },
	}
	var err error
	req.Trigger, err = trigger(req.GitHub.ServerURL)
	if err == nil {
		var api *github.Client
		api, err = req.Client(pipeline.AccessTalk)
		req.Trigger.Controls = controls{api: api, workflowRun: req.Trigger.WorkflowRunID}
	}
	req.Invalid = errors.Join(invalid, err)
	return req
}

func trigger(serverURL string) (*pipeline.Trigger, error) {
	for _, name := range []string{"GITHUB_WORKSPACE", "GITHUB_REPOSITORY", "GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH", "GITHUB_SERVER_URL", "GITHUB_API_URL"} {
		if os.Getenv(name) == "" {
			return nil, fmt.Errorf("%s is not set, so this is no workflow step; for the terminal commands, see `glovebox --help`", name)
		}
	}
	t := &pipeline.Trigger{Ref: os.Getenv("GITHUB_REF"), SHA: os.Getenv("GITHUB_SHA")}
	payload, err := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH"))
	if err != nil {
		return nil, fmt.Errorf("reading the event: %w", err)
	}
	if t.Event, err = event.Parse(os.Getenv("GITHUB_EVENT_NAME"), payload); err != nil {
		return nil, err
	}
	t.Scheduled = t.Name == "schedule"
	t.Powerless = t.FromFork && slices.Contains([]string{"pull_request", "pull_request_review", "pull_request_review_comment"}, t.Name)
	if t.Actor.Login == "" && !t.Scheduled {
		t.Actor.Login = os.Getenv("GITHUB_ACTOR")
	}
	if t.Repo, err = github.ParseRepo(os.Getenv("GITHUB_REPOSITORY")); err != nil {
		return nil, err
	}
	if t.WorkflowRunID, _ = strconv.ParseInt(os.Getenv("GITHUB_RUN_ID"), 10, 64); t.WorkflowRunID != 0 {
		t.LogURL = fmt.Sprintf("%s/%s/actions/runs/%d", serverURL, t.Repo, t.WorkflowRunID)
	}
	return t, nil
}

// fromWorkspace makes a path relative, since later steps have the workspace at another place.
func fromWorkspace(workspace, path string) string {
	// The runner rewrites RUNNER_TEMP in inputs to this. It keeps that folder two levels above the workspace.
	if rest, ok := strings.CutPrefix(path, "/github/runner_temp/"); ok {
		return filepath.Join("../../_temp", rest)
	}
	if name, err := filepath.Rel(workspace, path); err == nil && filepath.IsLocal(name) {
		return name
	}
	return path
}

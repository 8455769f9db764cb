package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/glovebox/glovebox/internal/dev/cluster"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/settings"
)

const (
	runsAtOnce    = 20
	workerTimeout = 10 * time.Minute
	// workerOperatorFile takes the runner image, the gate's address and the number of runs. The pods are small, so that one node has room for all.
	workerOperatorFile = `
defaults:
  backend: kubernetes
  runner-image: %q
  forward: ["9000:%s"]
  cpus: 1
  memory: 256MiB
limits: {runs-per-repository: %d}
`
	workerTasks = "version: 1\ntasks: {wait: {agent: command, prompt: 'curl --silent localhost:9000 && date > year.txt'}}\n"
)

// workerJob is one worker with many runs, whose agents all wait at a gate until the worker has been measured.
type workerJob struct {
	githubJob
	arrived chan struct{}
	open    chan struct{}
}

func (j *workerJob) gate(_ http.ResponseWriter, _ *http.Request) {
	j.arrived <- struct{}{}
	<-j.open
}

func measureWorker(ctx context.Context, dir string, node *cluster.Cluster, image string) (err error) {
	ctx, cancel := context.WithTimeout(ctx, workerTimeout)
	defer cancel()
	j := &workerJob{arrived: make(chan struct{}, runsAtOnce), open: make(chan struct{})}
	j.dir = dir
	j.checkout = filepath.Join(dir, "repo")
	if j.github, err = fakegithub.Start(j); err != nil {
		return err
	}
	defer j.github.Close()
	gate := httptest.NewServer(http.HandlerFunc(j.gate))
	defer gate.Close()
	openGate := sync.OnceFunc(func() { close(j.open) })
	defer openGate()
	config := filepath.Join(dir, "cluster.yml")
	if err := os.WriteFile(config, fmt.Appendf(nil, workerOperatorFile, image, gate.Listener.Addr(), runsAtOnce), 0o600); err != nil {
		return err
	}
	if err := j.install(ctx, "GLOVEBOX_CONFIG="+config, "KUBECONFIG="+node.Kubeconfig, "GLOVEBOX_WORKERS="+strconv.Itoa(runsAtOnce), "GLOVEBOX_LEASE=2m"); err != nil {
		return err
	}
	defer j.bot.stop()
	defer openGate() // A worker that is stopped waits for its runs.

	j.repo.Commit("main", fakegithub.Change{Write: fakegithub.Files{settings.FilePath: workerTasks}})
	idle, err := j.bot.resident(ctx)
	if err != nil {
		return err
	}
	earlier := len(j.github.Calls())
	if err := j.startRuns(ctx); err != nil {
		return err
	}
	busy, err := j.bot.resident(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("\nOne worker with %d runs at once on %d files, with the command agent (the aim is under 20 MB for each)\n", runsAtOnce, agentFiles)
	fmt.Printf("  %.0f MB idle, %.0f MB with the runs: %.1f MB for each\n", idle/1e6, busy/1e6, (busy-idle)/1e6/runsAtOnce)
	openGate()
	if err := j.awaitPulls(ctx); err != nil {
		return err
	}
	printCallsPerRun(j.github.Calls()[earlier:])
	return nil
}

// startRuns returns once every run's agent is at the gate.
func (j *workerJob) startRuns(ctx context.Context) error {
	for range runsAtOnce {
		issue := j.repo.OpenIssue(fakegithub.Issue{Title: "The year is missing", Author: "acme"})
		comment := j.repo.Comment(issue.Number, "acme", "/agent run wait")
		if err := j.deliver(comment); err != nil {
			return err
		}
	}
	for range runsAtOnce {
		select {
		case <-j.arrived:
		case status := <-j.bot.reported:
			return fmt.Errorf("a run ended early, in %s: %q", status, j.comments())
		case <-ctx.Done():
			return fmt.Errorf("waiting for the agents: %w", ctx.Err())
		}
	}
	return nil
}

// comments returns what the bot has written on the issues.
func (j *workerJob) comments() (texts []string) {
	for number := 1; number <= runsAtOnce; number++ {
		for _, comment := range j.repo.Comments(number) {
			if comment.Author == j.app.Login {
				texts = append(texts, comment.Body)
			}
		}
	}
	return texts
}

func (j *workerJob) awaitPulls(ctx context.Context) error {
	for len(j.repo.Pulls()) < runsAtOnce {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return errors.New("not every run has opened a pull request")
		}
	}
	j.bot.stop() // It lets the runs finish their reports.
	return nil
}

func printCallsPerRun(calls []fakegithub.Call) {
	counts := map[fakegithub.Operation]int{}
	for _, call := range calls {
		counts[call.Operation]++
	}
	fmt.Printf("  Each run made %.1f requests to GitHub. For all the runs: %v\n", float64(len(calls))/runsAtOnce, counts)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
)

const (
	packageCount   = 300
	packagesRounds = 3

	install = "npm ci --no-audit --no-fund"
	// The test passes unless the file "state" says "broken".
	breakTest = "echo broken > state"
	fixTest   = "echo mended > state"
)

// benchPackages times a whole run with a repair round, on a project that has many dependencies.
func benchPackages(ctx context.Context, dir string) (err error) {
	registry := newNPMRegistry(packageCount)
	defer registry.Close()
	model := httptest.NewServer(fakemodel.New("",
		fakemodel.Step{Shell: fmt.Sprintf("if test -e state; then %s; else %s; fi", fixTest, breakTest)}, fakemodel.Step{Say: "Done."}))
	defer model.Close()
	job := packagesJob{repo: filepath.Join(dir, "repo"), dir: dir, registry: registry, modelURL: model.URL}
	if err := errors.Join(registry.writeProject(job.repo), makeRepository(ctx, job.repo, 1)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, removeSnapshot(context.WithoutCancel(ctx), job.repo)) }()

	fmt.Printf("\nA project with %d packages: install, change, fail, repair, pass (the aim is at most 1.25 ×)\n", packageCount)
	for _, run := range []string{"first", "next"} {
		if _, err := job.glovebox(ctx); err != nil {
			return err
		}
		fmt.Printf("  The %s run downloads %d packages.\n", run, registry.downloads.Swap(0))
	}
	ours := contender{"glovebox run", job.glovebox}
	failing := "if npm test; then exit 1; fi"
	if err := compare(ctx, packagesRounds, job.plain(install, breakTest, failing, fixTest, "npm test"), ours); err != nil {
		return err
	}
	fmt.Println("The same, beside a container that installs afresh before each test, and also tests without the change, as verification does")
	return compare(ctx, packagesRounds, job.plain(breakTest, install, failing, "rm state", install, "npm test", fixTest, install, "npm test"), ours)
}

type packagesJob struct {
	repo, dir, modelURL string
	registry            *npmRegistry
}

func (j packagesJob) glovebox(ctx context.Context) (sample, error) {
	mirror := []string{"NPM_CONFIG_REGISTRY=" + j.registry.URL}
	o, err := gloveboxRunWith(ctx, j.repo, j.dir, mirror, "--model-url", j.modelURL, "--setup", install, "--verify", "npm test", "Change the state.")
	verified := o.result.Verified != nil && *o.result.Verified
	if err == nil && (o.result.Turns != 4 || !verified) {
		err = fmt.Errorf("%d turns made this patch, which was to be verified after one repair:\n%s", o.result.Turns, o.patch)
	}
	return o.times(), err
}

// plain runs the commands in one container, with no agent. Its home outlasts it, so the first round warms npm's cache.
func (j packagesJob) plain(commands ...string) contender {
	script := "cp -r /repo/. .\n" + strings.Join(commands, "\n")
	return contender{"docker run --rm", func(ctx context.Context) (sample, error) { return j.runScript(ctx, script) }}
}

func (j packagesJob) runScript(ctx context.Context, script string) (sample, error) {
	home := filepath.Join(j.dir, "home")
	if err := os.MkdirAll(home, 0o755); err != nil {
		return sample{}, err
	}
	s, _, err := timed(command(ctx, "docker", "run", "--rm", "--pull", "never", "--network", "host", "--user", currentUser(),
		"--volume", j.repo+":/repo:ro", "--volume", home+":/home/agent", "--env", "NPM_CONFIG_REGISTRY="+j.registry.URL,
		"--entrypoint", "sh", runnerImage, "-ec", script))
	return s, err
}

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
)

// benchCold times a step on an engine that is as empty as a hosted runner's. The run of `@main` builds
// the Action's image and the runner image, and those two then stand in for a release's.
func benchCold(ctx context.Context, dir string) (err error) {
	fmt.Println("\nFrom the start of a step to Claude Code's first model request, on an empty engine, for a project that needs Node 24")
	if os.Geteuid() != 0 {
		fmt.Println("  This was not measured, since a second engine takes root.")
		return nil
	}
	j := &coldJob{githubJob: githubJob{dir: dir}}
	var stopRegistry func()
	if j.registry, stopRegistry, err = startImageRegistry(ctx, filepath.Join(dir, "registry")); err != nil {
		return err
	}
	defer stopRegistry()
	if err := j.publishBases(ctx); err != nil {
		return err
	}
	if j.github, err = fakegithub.Start(j); err != nil {
		return err
	}
	defer j.github.Close()
	model := httptest.NewServer(j.watch(fakemodel.New("", fakemodel.Step{Say: "There is nothing to change."})))
	defer model.Close()
	j.modelURL = model.URL
	j.repo = j.github.CreateRepo("acme/app", map[string]string{"package.json": "{}\n", ".nvmrc": "24\n"})

	if err := j.onEmptyEngine(ctx, "main", j.fromMain); err != nil {
		return err
	}
	return j.onEmptyEngine(ctx, "released", j.fromRelease)
}

type coldJob struct {
	githubJob
	// registry is the host that the images are pulled from.
	registry string
	// buildArgs name the base images there. They are empty if the official ones can be reached.
	buildArgs []string
}

func (j *coldJob) actionImage() string { return j.registry + "/glovebox" }
func (j *coldJob) runnerImage() string { return j.registry + "/glovebox-runner" }

// publishBases pushes the base images that `make setup` has made locally, if it has made any.
func (j *coldJob) publishBases(ctx context.Context) error {
	local, err := trimmedOutput(command(ctx, "runner/setup.sh", "local-bases"))
	if err != nil || local == "" {
		return err
	}
	for _, name := range []string{"debian", "go", "node", "uv", "micromamba"} {
		const push = `docker tag "$0" "$1" && docker push "$1"; status=$?; docker rmi "$1"; exit $status`
		if _, _, err := timed(command(ctx, "sh", "-c", push, "glovebox-base/"+name, j.registry+"/glovebox-base/"+name)); err != nil {
			return err
		}
	}
	bases := j.registry + "/glovebox-base/"
	j.buildArgs = []string{
		"--build-arg=DEBIAN_BASE=" + bases + "debian",
		"--build-arg=GO_BASE=" + bases + "go",
		"--build-arg=BASE_IMAGES=" + strings.ReplaceAll(local, "glovebox-base/", bases),
	}
	return nil
}

func (j *coldJob) onEmptyEngine(ctx context.Context, name string, do func(context.Context, *emptyEngine) error) error {
	dir := filepath.Join(j.dir, name)
	e, err := startEmptyEngine(ctx, dir)
	if err != nil {
		return err
	}
	err = do(ctx, e)
	e.stop()
	return errors.Join(err, os.RemoveAll(dir))
}

// fromMain measures a step that builds its images, and then pushes those images for fromRelease.
func (j *coldJob) fromMain(ctx context.Context, e *emptyEngine) error {
	build := append([]string{"build", "--network", "host", "--tag", j.actionImage(), "."}, j.buildArgs...)
	if err := j.measure(ctx, e, "@main", build); err != nil {
		return err
	}
	built, err := e.docker(ctx, "images", "--quiet", "glovebox-runner")
	if err != nil {
		return err
	}
	for _, args := range [][]string{{"tag", built, j.runnerImage()}, {"push", j.runnerImage()}, {"push", j.actionImage()}} {
		if _, err := e.docker(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func (j *coldJob) fromRelease(ctx context.Context, e *emptyEngine) error {
	return j.measure(ctx, e, "released images", []string{"pull", j.actionImage()}, "GLOVEBOX_RELEASED_RUNNER="+j.runnerImage())
}

// measure gets the Action's image with a docker command, as GitHub does before a job's first step, and then runs the step.
func (j *coldJob) measure(ctx context.Context, e *emptyEngine, name string, getImage []string, env ...string) error {
	started := time.Now()
	if _, err := e.docker(ctx, getImage...); err != nil {
		return err
	}
	imageTime := time.Since(started)

	dir, err := os.MkdirTemp(j.dir, "job-")
	if err != nil {
		return err
	}
	token := j.repo.Token(fakegithub.Permissions{Contents: fakegithub.Write, PullRequests: fakegithub.Write})
	step := &fakerunner.Step{
		GitHub: j.github, Repo: j.repo, Workspace: filepath.Join(dir, "workspace"), Temp: filepath.Join(dir, "temp"),
		Inputs: map[string]string{"prompt": prompt, "github-token": token, "anthropic-api-key": modelKey, "model-url": j.modelURL},
		Env:    append(env, "DOCKER_HOST=unix:///engine.sock"),
	}
	step.SHA = j.repo.Checkout(step.Workspace, fakegithub.CheckoutOptions{Token: token})
	cmd, err := step.Docker(j.actionImage(), "--volume", e.socket+":/engine.sock")
	if err != nil {
		return err
	}
	s, _, err := j.untilModel(func() error {
		_, _, err := timed(e.target(cmd))
		return err
	})
	if err == nil {
		fmt.Printf("  %-18s %6.1f s, after %.1f s for the `docker %s` of the Action's image\n", name, s.time.Seconds(), imageTime.Seconds(), getImage[0])
	}
	return err
}

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/glovebox/glovebox/entrypoint/agent"
	"github.com/glovebox/glovebox/internal/contract"
	fakemodel "github.com/glovebox/glovebox/internal/fake/model"
)

const (
	agentRounds = 11
	agentFiles  = 100
	runnerImage = "glovebox-runner:dev"
	modelKey    = "sk-bench-5d1f7a20c94e"

	prompt  = "Write down the year."
	newFile = "year.txt"
	year    = "2026\n"
)

// benchAgent shows what the sandbox, the gateway and the guard add to a short
// run. The model answers at once, so none of that hides behind its thinking.
func benchAgent(ctx context.Context, dir string) error {
	model := httptest.NewServer(fakemodel.New("", fakemodel.Step{Shell: fmt.Sprintf("printf %q > %s", year, newFile)}, fakemodel.Step{Say: "Done."}))
	defer model.Close()
	driver, _ := agent.Find("claude-code")
	job := agentJob{driver: driver, repo: filepath.Join(dir, "repo"), dir: dir, modelURL: model.URL}
	fmt.Printf("\nA warm two-turn run of Claude Code %s on %d files, with a scripted model (the aim is at most 1.25 ×)\n", driver.Info().Version, agentFiles)
	if err := makeRepository(ctx, job.repo, agentFiles); err != nil {
		return err
	}
	return compare(ctx, agentRounds, contender{"docker run --rm", job.plain}, contender{"glovebox run", job.glovebox})
}

type agentJob struct {
	driver              agent.Driver
	repo, dir, modelURL string
}

func (j agentJob) glovebox(ctx context.Context) (sample, error) {
	o, err := gloveboxRun(ctx, j.repo, j.dir, "--model-url", j.modelURL, prompt)
	if err == nil && (o.result.Turns != 2 || !strings.Contains(o.patch, "\n+"+year)) {
		err = fmt.Errorf("%d turns made this patch:\n%s", o.result.Turns, o.patch)
	}
	return sample{time: o.time, shown: o.shown}, err
}

// plain starts the CLI as Glovebox does, from a fresh home, but with the
// repository mounted and the machine's network.
func (j agentJob) plain(ctx context.Context) (sample, error) {
	info := j.driver.Info()
	launch, err := j.driver.Launch(contract.Task{Dir: contract.WorkDir, Prompt: prompt}, agent.Site{
		Install: contract.BuiltinAgentsDir + "/" + info.Name + "-" + info.Version, Home: contract.HomeDir, ModelURL: j.modelURL,
	})
	if err != nil {
		return sample{}, err
	}
	home := filepath.Join(j.dir, "home")
	for _, file := range launch.Files {
		if err := writeFile(filepath.Join(home, file.Path), file.Content); err != nil {
			return sample{}, err
		}
	}
	cmd := command(ctx, "docker", j.dockerArgs(launch, home)...)
	cmd.Stdin = strings.NewReader(launch.Stdin)
	s, output, err := timed(cmd)
	if err != nil {
		return s, err
	}
	file := filepath.Join(j.repo, newFile)
	if made, _ := os.ReadFile(file); string(made) != year || !bytes.Contains(output, []byte(`"num_turns":2,`)) {
		return s, fmt.Errorf("%s holds %q after:\n%s", newFile, made, output)
	}
	return s, errors.Join(os.Remove(file), os.RemoveAll(home))
}

func (j agentJob) dockerArgs(launch agent.Launch, home string) []string {
	args := []string{
		"run", "--rm", "--interactive", "--pull", "never", "--network", "host", "--user", fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()),
		"--volume", j.repo + ":" + contract.WorkDir, "--volume", home + ":" + contract.HomeDir, "--entrypoint", launch.Argv[0],
	}
	for _, variable := range launch.Env {
		args = append(args, "--env", variable)
	}
	return append(append(args, runnerImage), launch.Argv[1:]...)
}

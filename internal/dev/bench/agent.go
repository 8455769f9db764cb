package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"

	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
	"github.com/glovebox/glovebox/internal/wire/agents"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	agentRounds = 11
	agentFiles  = 100
	runnerImage = "glovebox-runner:dev"
	modelKey    = "sk-bench-5d1f7a20c94e"

	prompt  = "Write down the year."
	newFile = "year.txt"
	year    = "2026\n"
	// writeYear is the shell command that does what the prompt asks.
	writeYear = `printf "2026\n" > ` + newFile
)

// benchAgent shows what the sandbox, the gateway and the guard add to a short
// run. The model answers at once, so none of that hides behind its thinking.
func benchAgent(ctx context.Context, dir string) error {
	model := httptest.NewServer(fakemodel.New("", fakemodel.Step{Shell: writeYear}, fakemodel.Step{Say: "Done."}))
	defer model.Close()
	agent, _ := agents.Find(agents.ClaudeCode)
	job := agentJob{agent: agent, repo: filepath.Join(dir, "repo"), dir: dir, modelURL: model.URL}
	fmt.Printf("\nA warm two-turn run of Claude Code %s on %d files, with a scripted model (the aim is at most 1.25 ×)\n", agent.Version, agentFiles)
	if err := makeRepository(ctx, job.repo, agentFiles); err != nil {
		return err
	}
	return compare(ctx, agentRounds, contender{"docker run --rm", job.plain}, contender{"glovebox run", job.glovebox})
}

type agentJob struct {
	agent               agents.Agent
	repo, dir, modelURL string
}

func (j agentJob) glovebox(ctx context.Context) (sample, error) {
	o, err := gloveboxRun(ctx, j.repo, j.dir, "--model-url", j.modelURL, prompt)
	if err != nil {
		return sample{}, err
	}
	return o.times(), checkYearWritten(o, 2)
}

// checkYearWritten fails unless the run added the year, in that many turns.
func checkYearWritten(o finishedRun, turns int) error {
	if o.result.Turns != turns || !strings.Contains(o.patch, "\n+"+year) {
		return fmt.Errorf("%d turns made this patch:\n%s", o.result.Turns, o.patch)
	}
	return nil
}

// plain runs the same CLI from a fresh home, but with the repository mounted and the machine's network.
func (j agentJob) plain(ctx context.Context) (sample, error) {
	home := filepath.Join(j.dir, "home")
	if err := os.Mkdir(home, 0o755); err != nil {
		return sample{}, err
	}
	cmd := command(ctx, "docker", j.dockerArgs(home)...)
	cmd.Stdin = strings.NewReader(prompt)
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

// dockerArgs starts the CLI without a terminal. It passes those of Glovebox's
// flags and variables that decide how much the CLI does at start-up.
func (j agentJob) dockerArgs(home string) []string {
	program := path.Join(contract.BuiltinAgentsDir, j.agent.Name+"-"+j.agent.Version, "node_modules/.bin/claude")
	return []string{
		"run", "--rm", "--interactive", "--pull", "never", "--network", "host", "--user", currentUser(),
		"--volume", j.repo + ":" + contract.WorkDir, "--volume", home + ":" + contract.HomeDir,
		"--env", "ANTHROPIC_API_KEY=" + modelKey,
		"--env", "ANTHROPIC_BASE_URL=" + j.modelURL,
		"--env", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"--env", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		"--env", "CLAUDE_CODE_DISABLE_CRON=1",
		"--env", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
		"--env", "IS_SANDBOX=1",
		"--entrypoint", program, runnerImage,
		"--print", "--output-format", "stream-json", "--verbose", "--dangerously-skip-permissions",
		"--setting-sources", "user", "--strict-mcp-config", "--model", j.agent.DefaultModel,
	}
}

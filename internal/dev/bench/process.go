package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// command returns a command that is interrupted, not killed, when ctx ends, so that it can clean up.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

// timed runs a program from its start to its exit, and returns its output too.
func timed(cmd *exec.Cmd) (sample, []byte, error) {
	start := time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil {
		return sample{}, nil, fmt.Errorf("%w; it ended with:\n%s", err, output[max(0, len(output)-4000):])
	}
	return sample{time: time.Since(start)}, output, nil
}

// trimmedOutput runs a program, and returns its output without the space around it.
func trimmedOutput(cmd *exec.Cmd) (string, error) {
	_, output, err := timed(cmd)
	return strings.TrimSpace(string(output)), err
}

// currentUser returns this process's user and group, as `docker run --user` takes them.
func currentUser() string { return fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()) }

// peakMemory returns the most bytes that a finished program, or any one of its children, had resident.
func peakMemory(cmd *exec.Cmd) int64 {
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10 // Linux counts in KiB.
}

// finishedRun is a successful `glovebox run`.
type finishedRun struct {
	sample
	result contract.Result
	patch  string
}

// times returns the run's sample without its memory, for a comparison whose other side has no such figure.
func (o finishedRun) times() sample { return sample{time: o.time, untilResult: o.untilResult} }

// gloveboxRun runs bin/glovebox on a repository, and keeps all that it writes in state.
func gloveboxRun(ctx context.Context, repo, state string, args ...string) (finishedRun, error) {
	return gloveboxRunWith(ctx, repo, state, nil, args...)
}

// gloveboxRunWith is gloveboxRun with more variables in its environment.
func gloveboxRunWith(ctx context.Context, repo, state string, env []string, args ...string) (finishedRun, error) {
	binary, err := filepath.Abs("bin/glovebox")
	if err != nil {
		return finishedRun{}, err
	}
	resultFile := filepath.Join(state, "result.json")
	cmd := command(ctx, binary, append([]string{"run", "--result-file", resultFile}, args...)...)
	cmd.Dir = repo
	cmd.Env = append(engineEnv(), "XDG_STATE_HOME="+state, "XDG_CACHE_HOME="+state, "ANTHROPIC_API_KEY="+modelKey)
	cmd.Env = append(cmd.Env, env...)
	var o finishedRun
	if o.sample, _, err = timed(cmd); err != nil {
		return o, err
	}
	o.memory = peakMemory(cmd)
	data, err := os.ReadFile(resultFile)
	if err != nil {
		return o, err
	}
	if err := json.Unmarshal(data, &o.result); err != nil {
		return o, fmt.Errorf("reading the result: %w", err)
	}
	o.untilResult = time.Duration(o.result.DurationSeconds * float64(time.Second))
	patch, err := os.ReadFile(o.result.PatchFile)
	if err != nil {
		return o, fmt.Errorf("reading the patch: %w", err)
	}
	o.patch = string(patch)
	return o, nil
}

// engineEnv returns the variables that are needed to reach Docker and to install an agent. No key is among them.
func engineEnv() []string {
	var env []string
	for _, name := range []string{"PATH", "HOME", "TMPDIR", "DOCKER_HOST", "DOCKER_CONTEXT", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "NPM_CONFIG_REGISTRY"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

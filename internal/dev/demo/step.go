package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
)

const (
	actionImage = "glovebox:dev"
	// stopTimeout is how long GitHub's runner waits for a cancelled step.
	stopTimeout = 10 * time.Second
	// dockerFailed is the exit code of a `docker run` that started nothing.
	dockerFailed = 125
)

// runStep runs the step and then its post step, as GitHub's runner does, and
// shows each line of their logs. Ending ctx cancels the step.
func runStep(ctx context.Context, step *fakerunner.Step, show func(line string)) error {
	if err := checkReach(step.GitHub.URL); err != nil {
		return err
	}
	failure := runContainer(ctx, step, show)
	state, err := step.PostEnv()
	if err != nil || len(state) == 0 { // the step never began
		return errors.Join(failure, err)
	}
	post := *step
	post.Env = state
	return errors.Join(failure, runContainer(context.WithoutCancel(ctx), &post, show, "--entrypoint", "glovebox-post"))
}

// checkReach makes sure that the Action's container can connect to a server on this machine's loopback.
func checkReach(serverURL string) error {
	server, err := url.Parse(serverURL)
	if err != nil {
		return err
	}
	connect := fmt.Sprintf(": <>/dev/tcp/%s/%s", server.Hostname(), server.Port())
	cmd := exec.Command("docker", "run", "--rm", "--pull", "never", "--network", "host", "--entrypoint", "bash", actionImage, "-c", connect)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so brief that Ctrl-C can wait for it
	output, err := cmd.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case cmd.ProcessState == nil || cmd.ProcessState.ExitCode() == dockerFailed:
		return fmt.Errorf("starting %s: %w; `make demo` sets up Docker and builds that image\n%s", actionImage, err, output)
	default:
		return errors.New("a container cannot reach this machine's loopback, where the model and GitHub are played. " +
			"The engine must be a local one; in Docker Desktop, turn on Settings > Resources > Network > Enable host networking")
	}
}

func runContainer(ctx context.Context, step *fakerunner.Step, show func(line string), options ...string) error {
	name := "glovebox-demo-" + strings.ToLower(rand.Text()[:8])
	plan, err := step.Docker(actionImage, append(options, "--name", name)...)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, plan.Path, plan.Args[1:]...)
	// Ctrl-C must arrive once, from us: a second signal would end the step before it has cleaned up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, stopTimeout
	log, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return err
	}
	eachLine(log, show)
	if err := cmd.Wait(); err != nil {
		_ = exec.Command("docker", "rm", "--force", name).Run() // it is there only if it has outlived the docker command
		return fmt.Errorf("the step failed: %w", err)
	}
	return nil
}

func eachLine(r io.Reader, show func(line string)) {
	for lines := bufio.NewReader(r); ; {
		line, err := lines.ReadString('\n')
		if line != "" {
			show(strings.TrimSuffix(line, "\n"))
		}
		if err != nil {
			return
		}
	}
}

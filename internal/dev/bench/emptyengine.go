package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

// emptyEngine is a second Docker engine, with no image and no volume. It shares the machine's network.
type emptyEngine struct {
	socket string
	stop   func()
}

func startEmptyEngine(ctx context.Context, dir string) (*emptyEngine, error) {
	config := filepath.Join(dir, "daemon.json")
	if err := writeFile(config, []byte("{}")); err != nil {
		return nil, err
	}
	e := &emptyEngine{socket: filepath.Join(dir, "socket")}
	// The engine's mounts end with its mount namespace. It keeps the other engine's bridge, which `--bridge none` would delete.
	_, stop, err := startServer(ctx, `API listen on (.)`, "unshare", "--mount",
		"dockerd", "--config-file", config, "--host", "unix://"+e.socket,
		"--pidfile", filepath.Join(dir, "pid"), "--data-root", filepath.Join(dir, "data"), "--exec-root", filepath.Join(dir, "run"),
		"--iptables=false", "--ip-masq=false", "--ip-forward=false",
		"--containerd-namespace", "glovebox-bench", "--containerd-plugins-namespace", "glovebox-bench-plugins")
	e.stop = stop
	return e, err
}

// target makes a docker command use this engine.
func (e *emptyEngine) target(cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = append(os.Environ(), "DOCKER_HOST=unix://"+e.socket, "DOCKER_BUILDKIT=0")
	return cmd
}

// docker runs a command on this engine, and returns its output.
func (e *emptyEngine) docker(ctx context.Context, args ...string) (string, error) {
	return trimmedOutput(e.target(command(ctx, "docker", args...)))
}

// startImageRegistry starts Debian's docker-registry on loopback, and returns its host.
func startImageRegistry(ctx context.Context, dir string) (host string, stop func(), err error) {
	config := filepath.Join(dir, "config.yml")
	text := fmt.Sprintf("{version: 0.1, storage: {filesystem: {rootdirectory: %q}}, http: {addr: '127.0.0.1:0'}}", dir)
	if err := writeFile(config, []byte(text)); err != nil {
		return "", nil, err
	}
	return startServer(ctx, `listening on ([\d.:]+)`, "docker-registry", "serve", config)
}

// startServer starts a program, and waits until a line of its log matches the pattern ready.
// It returns the pattern's first group, and a function that stops the program.
func startServer(ctx context.Context, ready, name string, args ...string) (group string, stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	cmd := command(ctx, name, args...)
	stop = func() {
		cancel()
		_ = cmd.Wait()
	}
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stop()
		return "", nil, err
	}
	pattern := regexp.MustCompile(ready)
	var last string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		last = lines.Text()
		if match := pattern.FindStringSubmatch(last); match != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return match[1], stop, nil
		}
	}
	stop()
	return "", nil, fmt.Errorf("%s ended with: %s", name, last)
}

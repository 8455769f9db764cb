package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

const (
	execRounds = 15
	execBatch  = 200
	execURL    = "http://127.0.0.1:3000"
)

// benchExec shows what the exec service adds to the shortest task. Both sides
// run inside its container, as the same user with the same home.
func benchExec(ctx context.Context, dir string) error {
	fmt.Printf("\n%d runs of `true` in a login shell, one after another (the aim is at most 1.5 ×)\n", execBatch)
	timer := filepath.Join(dir, "exectimer")
	build := command(ctx, "go", "build", "-trimpath", "-o", timer, "./internal/dev/bench/exectimer")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux")
	if _, _, err := timed(build); err != nil {
		return err
	}
	docker := func(ctx context.Context, args ...string) (string, error) {
		return trimmedOutput(command(ctx, "docker", args...))
	}
	name := filepath.Base(dir)
	defer docker(context.WithoutCancel(ctx), "rm", "--force", name) //nolint:errcheck // it may never have started
	for _, step := range [][]string{
		{"run", "--detach", "--name", name, "--pull=never", "--network=none", "--user=0", "-e", "SANDBOX_API_TOKEN=", runnerImage, "serve"},
		{"cp", timer, name + ":/"},
		{"exec", name, "curl", "--silent", "--retry", "6", "--retry-connrefused", execURL + "/healthz"},
	} {
		if _, err := docker(ctx, step...); err != nil {
			return err
		}
	}
	batch := func(url string) func(context.Context) (sample, error) {
		return func(ctx context.Context) (sample, error) {
			output, err := docker(ctx, "exec", "--user=agent", name, "/exectimer", "-times", strconv.Itoa(execBatch), "-url", url)
			if err != nil {
				return sample{}, err
			}
			took, err := time.ParseDuration(output)
			return sample{time: took}, err
		}
	}
	return compare(ctx, execRounds, contender{"bash -lc true", batch("")}, contender{"POST /exec", batch(execURL + "/exec")})
}

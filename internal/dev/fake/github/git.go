package fakegithub

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// gitRunner runs git in one folder, untouched by the machine's configuration.
type gitRunner struct {
	server *Server
	dir    string
	env    []string
	stdin  string
}

// PathWithTools is PATH with the tools that `make setup` installs, such as git-lfs, at its end.
func PathWithTools() string {
	_, file, _, _ := runtime.Caller(0)
	root, _, _ := strings.Cut(file, "/internal/")
	return os.Getenv("PATH") + string(os.PathListSeparator) + filepath.Join(root, ".cache", "bin")
}

func gitEnv() []string {
	env := []string{"PATH=" + PathWithTools(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_TERMINAL_PROMPT=0"}
	config := [][2]string{
		{"uploadpack.allowFilter", "true"},
		{"uploadpack.allowAnySHA1InWant", "true"},
		{"http.receivepack", "true"},
		{"receive.autogc", "false"},
		{"maintenance.auto", "false"},
	}
	for i, entry := range config {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, entry[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, entry[1]))
	}
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", len(config)))
}

func (g gitRunner) with(env ...string) gitRunner {
	g.env = slices.Concat(g.env, env)
	return g
}

// as makes login the author and committer.
func (g gitRunner) as(login string) gitRunner {
	email := login + "@users.noreply.github.com"
	return g.with("GIT_AUTHOR_NAME="+login, "GIT_AUTHOR_EMAIL="+email, "GIT_COMMITTER_NAME="+login, "GIT_COMMITTER_EMAIL="+email)
}

func (g gitRunner) reading(stdin string) gitRunner {
	g.stdin = stdin
	return g
}

// try returns git's exact output, for a command that may well fail.
func (g gitRunner) try(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command(g.server.gitPath, args...)
	cmd.Dir = g.dir
	cmd.Env = append(gitEnv(), g.env...)
	cmd.Stdin = strings.NewReader(g.stdin)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("running git %s: %w: %s", strings.Join(args, " "), err, strings.TrimSpace(stderr.String()))
	}
	return string(out), nil
}

// exact returns git's exact output, and reports a failure to the Reporter.
func (g gitRunner) exact(args ...string) string {
	out, err := g.try(args...)
	if err != nil {
		g.server.report("%v", err)
	}
	return out
}

// run is like exact, but removes the final newline.
func (g gitRunner) run(args ...string) string {
	return strings.TrimSuffix(g.exact(args...), "\n")
}

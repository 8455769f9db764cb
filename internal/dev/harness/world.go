// Package harness holds what the tests of packages e2e and scenarios share: a test's own GitHub, model and checkout,
// and the checks on a run. The two packages differ only in how they start a run.
package harness

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/dev/expect"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
)

const (
	// Owner is the account that owns a world's repository.
	Owner = "acme"
	// ModelKey is the key that a world's model takes.
	ModelKey = "sk-test-7c1e94d0b25f4a68b3d9"
)

// Options are what a package of tests decides for its worlds. R is that package's type for a run.
type Options[R any] struct {
	// StartAction starts the Action's step, and does not wait for it.
	StartAction func(*fakerunner.Step) R
	// GitEnv is the environment in which World.Git runs git.
	GitEnv []string
	// OnScript, if it is set, is called with each new script for the model.
	OnScript func([]fakemodel.Step)
}

// World is one test's own GitHub, model and checkout. A test may replace any of the fields.
type World[R any] struct {
	T      *testing.T
	GitHub *fakegithub.Server
	Repo   *fakegithub.Repo
	Token  string // the workflow's GITHUB_TOKEN
	Dir    string // the workspace, or a terminal's folder
	Head   string // the commit that is checked out there

	Model    *fakemodel.Server
	ModelURL string

	options Options[R]
}

// NewWorld checks out a new repository with that content, as actions/checkout does.
// The model refuses every request until the test gives it a script. The servers stop when the test ends.
func NewWorld[R any](t *testing.T, content fakegithub.Files, options Options[R]) World[R] {
	t.Helper()
	github, err := fakegithub.Start(t)
	expect.NoError(t, err)
	t.Cleanup(github.Close)
	w := World[R]{T: t, GitHub: github, Repo: github.CreateRepo(Owner+"/app", content), options: options}
	w.Token = w.Repo.Token(fakegithub.Permissions{
		Contents: fakegithub.Write, PullRequests: fakegithub.Write, Issues: fakegithub.Write, Actions: fakegithub.Write,
	})
	w.CheckOut(fakegithub.CheckoutOptions{})
	w.Script(fakemodel.Step{Status: 400, Message: "this test has no script for the model"})
	return w
}

// Script replaces the model with one that plays these steps.
func (w *World[R]) Script(steps ...fakemodel.Step) { w.ScriptWithKey(ModelKey, steps...) }

// ScriptWithKey is Script for a model that takes another key than ModelKey.
func (w *World[R]) ScriptWithKey(key string, steps ...fakemodel.Step) {
	w.Model = fakemodel.New(key, steps...)
	server := httptest.NewServer(w.Model)
	w.T.Cleanup(server.Close)
	w.ModelURL = server.URL
	if w.options.OnScript != nil {
		w.options.OnScript(steps)
	}
}

// Answers makes the model run a command, write the answer file, and finish.
func (w *World[R]) Answers(shell, answer string) {
	command := fmt.Sprintf("%s\ncat > ~/.glovebox/answer.json <<'END'\n%s\nEND", shell, answer)
	w.Script(fakemodel.Step{Shell: command}, fakemodel.Step{Say: "Done."})
}

// CheckOut replaces the workspace with a fresh one.
func (w *World[R]) CheckOut(options fakegithub.CheckoutOptions) {
	options.Token = w.Token
	w.Dir = filepath.Join(w.T.TempDir(), "app")
	w.Head = w.Repo.Checkout(w.Dir, options)
}

// Write puts files in the checkout, uncommitted.
func (w *World[R]) Write(content fakegithub.Files) {
	w.T.Helper()
	for name, text := range content {
		path := filepath.Join(w.Dir, name)
		expect.NoError(w.T, os.MkdirAll(filepath.Dir(path), 0o755))
		expect.NoError(w.T, os.WriteFile(path, []byte(text), 0o644))
	}
}

// Read returns the text of a file in the checkout, or "(absent)".
func (w *World[R]) Read(name string) string {
	data, err := os.ReadFile(filepath.Join(w.Dir, name))
	if err != nil {
		return "(absent)"
	}
	return string(data)
}

// Git runs git in the checkout as its user would, and returns its output. The command must succeed.
func (w *World[R]) Git(args ...string) string {
	w.T.Helper()
	config := []string{"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "safe.directory=*"}
	cmd := exec.Command("git", append(config, args...)...)
	cmd.Dir = w.Dir
	cmd.Env = append([]string{"GIT_CONFIG_NOSYSTEM=1"}, w.options.GitEnv...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.T.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return strings.TrimSpace(string(out))
}

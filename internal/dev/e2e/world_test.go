package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
	"github.com/glovebox/glovebox/internal/dev/harness"
)

const (
	modelKey   = harness.ModelKey
	owner      = harness.Owner
	configFile = ".github/glovebox.yml"
	// syncTask keeps the file copy equal to the file source.
	syncTask = "version: 1\ntasks:\n  sync:\n    schedule: '0 6 * * 1'\n    agent: command\n    prompt: cp source copy\n"
)

type (
	files  = fakegithub.Files
	change = fakegithub.Change
	step   = fakemodel.Step
	inputs = harness.Inputs
)

// world adds a home folder and the real programs to a test's own GitHub, model and checkout.
type world struct {
	harness.World[*process]
	home string
	env  []string // further variables for the programs that the test starts
}

// newWorld marks the test as parallel, and checks out a new repository as actions/checkout does.
func newWorld(t *testing.T, content files) *world {
	t.Helper()
	t.Parallel()
	w := &world{home: t.TempDir()}
	w.World = harness.NewWorld(t, content, harness.Options[*process]{StartAction: w.action, GitEnv: append(machineEnv(), "HOME="+w.home)})
	if *releaseDir != "" { // The last release's programs cannot read a multi-select property.
		w.GitHub.OmitCustomProperties()
	}
	snapshotOwners.Store(w.GitHub.URL+"/", true)
	snapshotOwners.Store(filepath.Dir(w.home)+"/", true)
	return w
}

// toldModel is the text of every request that the model has had.
func (w *world) toldModel() string {
	var all strings.Builder
	for _, request := range w.Model.Requests() {
		all.Write(request.Body)
	}
	return all.String()
}

// glovebox starts a terminal command in the checkout, with the keys in its environment.
func (w *world) glovebox(args ...string) *process {
	cmd := exec.Command(filepath.Join(binDir, "glovebox"), args...)
	cmd.Dir = w.Dir
	cmd.Env = append(machineEnv(), "HOME="+w.home, "TMPDIR="+w.tempDir(), "GITHUB_SERVER_URL="+w.GitHub.URL, "GITHUB_TOKEN="+w.Token,
		"ANTHROPIC_API_KEY="+modelKey, "OPENAI_API_KEY="+modelKey, "GEMINI_API_KEY="+modelKey)
	cmd.Env = append(cmd.Env, w.env...)
	return start(w.T, cmd)
}

// run starts `glovebox run` against this world's model.
func (w *world) run(args ...string) *process {
	resultFile := filepath.Join(w.T.TempDir(), "result.json")
	p := w.glovebox(append([]string{"run", "--result-file", resultFile, "--model-url", w.ModelURL}, args...)...)
	p.ResultFile = resultFile
	return p
}

// shell starts `glovebox run` with the command agent.
func (w *world) shell(script string, flags ...string) *process {
	return w.run(append(flags, "--agent", "command", "--", script)...)
}

// action starts the Action's binary on this machine, which is quicker than in its image.
func (w *world) action(s *fakerunner.Step) *process { return w.native("glovebox", s) }

// postStep starts, in the same way, what the runner runs after the step.
func (w *world) postStep(s *fakerunner.Step) *process {
	post := *s
	var err error
	post.Env, err = s.PostEnv()
	must(w.T, err)
	return w.native("glovebox-post", &post)
}

func (w *world) native(program string, s *fakerunner.Step) *process {
	cmd, err := s.Native(filepath.Join(binDir, program))
	must(w.T, err)
	cmd.Env = append(append(machineEnv(), "TMPDIR="+w.tempDir()), cmd.Env...)
	p := start(w.T, cmd)
	p.Step = s
	return p
}

// actionInDocker starts the Action's image as GitHub's runner does.
func (w *world) actionInDocker(s *fakerunner.Step, options ...string) *process {
	cmd, err := s.Docker(actionImage, options...)
	must(w.T, err)
	p := start(w.T, cmd)
	p.Step = s
	return p
}

func (w *world) tempDir() string {
	dir := filepath.Join(w.home, "tmp")
	must(w.T, os.MkdirAll(dir, 0o755))
	return dir
}

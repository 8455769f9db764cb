package scenarios

import (
	"os"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
	"github.com/glovebox/glovebox/internal/dev/harness"
)

const (
	modelKey   = harness.ModelKey
	owner      = harness.Owner
	configFile = ".github/glovebox.yml"
)

type (
	files  = fakegithub.Files
	change = fakegithub.Change
	step   = fakemodel.Step
	inputs = harness.Inputs
)

// world adds a scripted agent to a test's own GitHub, model and checkout.
type world struct {
	harness.World[*run]
	// agent plays the same steps as the model, and is replaced with it.
	agent *scriptedAgent
}

// newWorld marks the test as parallel, and checks out a new repository as actions/checkout does.
func newWorld(t *testing.T, content files) *world {
	t.Helper()
	t.Parallel()
	w := &world{}
	w.World = harness.NewWorld(t, content, harness.Options[*run]{
		StartAction: w.action,
		GitEnv:      os.Environ(),
		OnScript:    func(steps []step) { w.agent = &scriptedAgent{steps: steps} },
	})
	return w
}

// duringRun runs hook between the check that the token can push and the push.
func (w *world) duringRun(hook func()) {
	w.GitHub.Before(fakegithub.GitListForPush, func() { w.GitHub.Before(fakegithub.GitListForPush, hook) })
}

// fixDate is a two-turn job for the agent.
func fixDate(w *world) {
	w.Script(
		step{Shell: `sed -i s/2025/2026/ date.txt && printf '%s' '{"title":"Fix the year","description":"The year was **wrong**."}' > ~/.glovebox/answer.json`},
		step{Say: "Done."},
	)
}

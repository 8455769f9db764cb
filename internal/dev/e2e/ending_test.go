package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
	"github.com/glovebox/glovebox/internal/sandbox/docker"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// stubbornAgent does some work, prints "waiting", and then ends only if it is killed.
const stubbornAgent = `trap '' TERM INT; echo 'so far' > work; echo wait''ing; while :; do sleep 1; done`

// failsInBothDoors checks one ending of a script in a terminal and as the Action.
func (w *world) failsInBothDoors(script string, given inputs, cause contract.Cause, parts ...string) []*process {
	w.T.Helper()
	var flags []string
	for name, value := range given {
		flags = append(flags, "--"+name, value)
	}
	terminal, action := w.shell(script, flags...), w.scriptStep(script, given)
	terminal.Fails(cause, parts...).Logs(parts...)
	action.Fails(cause, parts...).Logs("::error::")
	equal(w.T, "the status output", action.Outputs()["status"], string(cause.Status()))
	contains(w.T, "the summary", action.Summary(), parts...)
	w.WantNothingPushed()
	return []*process{terminal, action}
}

func TestEndingsKeepTheWorkSoFar(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		given  inputs
		cause  contract.Cause
		says   []string
	}{
		"agent failure": {"echo it broke; exit 7", nil, contract.CauseAgent, []string{"7"}},
		"silence":       {"sleep 600", inputs{"no-activity-timeout": "2s"}, contract.CauseSilence, []string{"`no-activity-timeout`"}},
		"out of memory": {"head -c 2G /dev/zero | tail", inputs{"memory": "128MiB"}, contract.CauseMemory, []string{"`memory`", "128MiB"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n"})
			for _, p := range w.failsInBothDoors("echo 'so far' > work; "+c.script, c.given, c.cause, c.says...) {
				contains(t, "the patch", p.Patch(), "+so far")
			}
		})
	}
}

func TestTimeout(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	for _, p := range w.failsInBothDoors(stubbornAgent, inputs{"timeout": "5s"}, contract.CauseTimeout, "`timeout` of 5s") {
		if strings.Contains(p.Text(), "│ waiting") { // on a busy machine the time may be up before the agent starts
			contains(t, "the patch", p.Patch(), "+so far")
		}
	}
}

func TestFailingSetup(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	for _, p := range w.failsInBothDoors("echo x > ran", inputs{"setup": "echo no such $((6*7)); exit 3"}, contract.CauseSetup, "`setup`", "exited with 3", "no such 42") {
		equal(t, "files changed", p.Result().FilesChanged, []string{})
	}
}

func TestNoChangesIsASuccess(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	p := w.scriptStep("touch a", nil).Succeeds()
	outputs := p.Outputs()
	equal(t, "outputs", []string{outputs["status"], outputs["changed"], outputs["files-changed"], outputs["patch-file"]}, []string{"success", "false", "[]", ""})
	equal(t, "status", p.Result().Status, contract.StatusSuccess)
	w.WantNothingPushed()
	lacks(t, "the log", w.shell("touch a").Succeeds().Text(), "glovebox apply")
}

func TestEndingsBeforeTheSandbox(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.action(w.Step(inputs{"prompt": "Fix it.", "anthropic-api-key": ""})).Fails(contract.CauseAuth, "`anthropic-api-key`")
	w.action(w.Step(inputs{"prompt": "Fix it.", "max_turns": "3"})).Fails(contract.CauseSettings, "max_turns", "max-turns").Logs("::error::")
	w.env = []string{"ANTHROPIC_API_KEY="}
	w.run("Fix it.").Fails(contract.CauseAuth, "ANTHROPIC_API_KEY")

	missing := w.missingEngine()
	w.env = []string{"DOCKER_HOST=" + missing}
	w.run("Fix it.").Fails(contract.CauseEngine, missing, "start Docker")
	s := w.Step(inputs{"prompt": "Fix it."})
	s.Env = w.env
	w.action(s).Fails(contract.CauseEngine, "a Linux runner that has Docker")
	equal(t, "model requests", len(w.Model.Requests()), 0)
	w.WantNothingPushed()
}

func TestCancelKeepsTheWorkSoFar(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	terminal, action := w.shell(stubbornAgent), w.scriptStep(stubbornAgent, nil)
	terminal.Until("│ waiting").signal(os.Interrupt)
	left := leftoversOf(t, action.Until("│ waiting").Step)
	action.signal(os.Interrupt)

	for _, p := range []*process{terminal, action} {
		contains(t, "the patch", p.Fails(contract.CauseCancelled, "cancelled").Patch(), "+so far")
	}
	equal(t, "the status output", action.Outputs()["status"], "cancelled")
	contains(t, "the summary", action.Summary(), "+so far")
	equal(t, "what is left", left(), "")
	equal(t, "temporary folders", w.userDoes("ls ~/tmp"), "")
	w.WantNothingPushed()
}

// runOf is the ID of the run that a step has begun.
func runOf(t *testing.T, s *fakerunner.Step) string {
	t.Helper()
	state, err := s.PostEnv()
	must(t, err)
	for _, variable := range state {
		if run, ok := strings.CutPrefix(variable, "STATE_glovebox_run="); ok {
			return run
		}
	}
	t.Fatalf("the step's state has no run: %q", state)
	return ""
}

// leftoversOf finds a running step's containers and their anonymous volumes.
// The function that it returns lists those that still exist.
func leftoversOf(t *testing.T, s *fakerunner.Step) func() string {
	t.Helper()
	runDocker := func(args ...string) []string {
		out, err := exec.Command("docker", args...).Output()
		must(t, err)
		return strings.Fields(string(out))
	}
	label := "label=" + docker.RunLabel + "=" + runOf(t, s)
	volumes := runDocker(append([]string{"inspect", "--format", "{{range .Mounts}}{{.Name}} {{end}}"}, runDocker("ps", "--quiet", "--filter", label)...)...)
	if volumes = slices.DeleteFunc(volumes, func(name string) bool { return name == docker.AgentsVolume }); len(volumes) == 0 {
		t.Fatal("the run has no volumes to watch")
	}
	return func() string {
		left := slices.DeleteFunc(runDocker("volume", "ls", "--quiet"), func(name string) bool { return !slices.Contains(volumes, name) })
		return strings.Join(append(left, runDocker("ps", "--all", "--quiet", "--filter", label)...), " ")
	}
}

// awaitNoLeftovers polls, since the engine removes a container's volumes after it has announced its end.
func awaitNoLeftovers(t *testing.T, left func() string) {
	t.Helper()
	for deadline := time.Now().Add(patience); left() != ""; time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still there: %s", left())
		}
	}
}

func TestNothingIsLeftAfterKill(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	p := w.scriptStep(stubbornAgent, nil).Until("│ waiting")
	left := leftoversOf(t, p.Step)
	held, err := filepath.Glob(filepath.Join(w.tempDir(), "*"))
	must(t, err)
	w.shell("true").Succeeds()
	equal(t, "a live run's temporary folder", w.userDoes("ls -d ~/tmp/*"), strings.Join(held, "\n"))

	p.signal(syscall.SIGKILL).Exits(-1)

	awaitNoLeftovers(t, left)
	w.shell("true").Succeeds()
	equal(t, "temporary folders", w.userDoes("ls ~/tmp"), "")
}

func TestPostStepRemovesAFrozenStepsSandbox(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	p := w.scriptStep(stubbornAgent, nil).Until("│ waiting")
	left := leftoversOf(t, p.Step)
	p.signal(syscall.SIGSTOP)

	lacks(t, "the post step's log", w.postStep(p.Step).Succeeds().Text(), "::warning")

	awaitNoLeftovers(t, left)
}

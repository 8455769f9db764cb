package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/dev/expect"
	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const patience = expect.Patience

// process is a running or finished glovebox.
type process struct {
	t          *testing.T
	cmd        *exec.Cmd
	done       chan struct{}
	step       *fakerunner.Step // if it is the Action
	resultFile string           // if it is `glovebox run`
	log        *expect.Log      // stdout and stderr
	changed    <-chan struct{}  // receives after the log has grown
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, done: make(chan struct{}), log: expect.NewLog()}
	p.changed = p.log.Changed()
	cmd.Stdout, cmd.Stderr = p, p
	must(t, cmd.Start())
	go func() { _ = cmd.Wait(); close(p.done) }()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-p.done
		if t.Failed() {
			t.Logf("the log of %.300s:\n%.20000s", cmd, p.text())
		}
	})
	return p
}

func (p *process) Write(data []byte) (int, error) { return p.log.Write(data) }

// text is the log so far.
func (p *process) text() string { return p.log.String() }

// until waits for text to appear in the log.
func (p *process) until(text string) *process {
	p.t.Helper()
	p.log.Await(p.t, text, p.done)
	return p
}

func (p *process) signal(signal os.Signal) *process {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(signal))
	return p
}

// exits waits for the process to end with that code.
func (p *process) exits(code int) *process {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		p.t.Fatal("it has not ended")
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("exit code = %d, want %d", got, code)
	}
	return p
}

func (p *process) succeeds() *process {
	p.t.Helper()
	return p.exits(0)
}

// fails waits for a result with that cause, whose message has all the given parts.
func (p *process) fails(cause contract.Cause, parts ...string) *process {
	p.t.Helper()
	expect.Failure(p.t, p.exits(cause.ExitCode()).result(), cause, parts...)
	return p
}

// logs checks that the log has all the given parts.
func (p *process) logs(parts ...string) *process {
	p.t.Helper()
	contains(p.t, "the log", p.text(), parts...)
	return p
}

func (p *process) result() contract.Result {
	p.t.Helper()
	file := p.resultFile
	if p.step != nil {
		file = p.outputs()["result-file"]
	}
	var result contract.Result
	must(p.t, json.Unmarshal([]byte(p.open(file)), &result))
	return result
}

// patch is the patch that the run kept.
func (p *process) patch() string {
	p.t.Helper()
	return p.open(p.result().PatchFile)
}

// open reads a file as a later step would.
func (p *process) open(file string) string {
	p.t.Helper()
	if p.step != nil && !filepath.IsAbs(file) {
		file = filepath.Join(p.step.Workspace, file)
	}
	data, err := os.ReadFile(file)
	must(p.t, err)
	return string(data)
}

func (p *process) outputs() map[string]string {
	p.t.Helper()
	outputs, err := p.step.Outputs()
	must(p.t, err)
	return outputs
}

func (p *process) summary() string {
	p.t.Helper()
	summary, err := p.step.Summary()
	must(p.t, err)
	return summary
}

func must(t *testing.T, err error) {
	t.Helper()
	expect.NoError(t, err)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	expect.Equal(t, what, got, want)
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	expect.Contains(t, what, text, parts...)
}

func lacks(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	expect.Lacks(t, what, text, parts...)
}

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// patience only keeps a broken test from hanging. It allows for a first install on a busy machine.
const patience = 8 * time.Minute

// process is a running or finished glovebox.
type process struct {
	t          *testing.T
	cmd        *exec.Cmd
	done       chan struct{}
	step       *fakerunner.Step // if it is the Action
	resultFile string           // if it is `glovebox run`

	mu      sync.Mutex
	log     strings.Builder // stdout and stderr
	changed chan struct{}
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, done: make(chan struct{}), changed: make(chan struct{}, 1)}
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

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case p.changed <- struct{}{}:
	default:
	}
	return p.log.Write(data)
}

// text is the log so far.
func (p *process) text() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

// until waits for text to appear in the log.
func (p *process) until(text string) *process {
	p.t.Helper()
	for timeout := time.After(patience); !strings.Contains(p.text(), text); {
		select {
		case <-p.changed:
		case <-p.done:
			if !strings.Contains(p.text(), text) {
				p.t.Fatalf("it ended without printing %q", text)
			}
		case <-timeout:
			p.t.Fatalf("it has not printed %q", text)
		}
	}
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
	result := p.exits(cause.ExitCode()).result()
	equal(p.t, "cause", result.Cause, cause)
	equal(p.t, "status", result.Status, cause.Status())
	contains(p.t, "the error", result.Error, parts...)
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
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%.3000s", what, part, text)
		}
	}
}

func lacks(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("%s has %q: …%.400s", what, part, text[max(0, i-200):])
		}
	}
}

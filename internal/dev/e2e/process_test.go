package e2e

import (
	"os"
	"os/exec"
	"testing"

	"github.com/glovebox/glovebox/internal/dev/expect"
	"github.com/glovebox/glovebox/internal/dev/harness"
)

const patience = expect.Patience

// process is a running or finished glovebox.
type process struct {
	*harness.Run[*process]
	cmd *exec.Cmd
}

// start starts cmd, and kills it when the test ends.
func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{cmd: cmd}
	p.Run = harness.NewRun(t, p)
	cmd.Stdout, cmd.Stderr = p.Log, p.Log
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait()
		p.Finish(cmd.ProcessState.ExitCode())
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-p.Done
		if t.Failed() {
			t.Logf("the log of %.300s:\n%.20000s", cmd, p.Text())
		}
	})
	return p
}

func (p *process) signal(signal os.Signal) *process {
	p.T.Helper()
	must(p.T, p.cmd.Process.Signal(signal))
	return p
}

// These are short names for the checks that nearly every test uses.
var (
	must     = expect.NoError
	contains = expect.Contains
	lacks    = expect.Lacks
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	expect.Equal(t, what, got, want)
}

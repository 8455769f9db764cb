package scenarios

import (
	"context"
	"os"
	"testing"

	"github.com/glovebox/glovebox/internal/action"
	"github.com/glovebox/glovebox/internal/dev/expect"
	fakebackend "github.com/glovebox/glovebox/internal/dev/fake/backend"
	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
	"github.com/glovebox/glovebox/internal/dev/harness"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// run is a step of the Action that is running or has ended.
type run struct {
	*harness.Run[*run]
	stop context.CancelCauseFunc
}

// action starts the Action's step in a goroutine, with sandboxes of its own.
func (w *world) action(s *fakerunner.Step) *run {
	w.T.Helper()
	environ, err := s.Environ()
	must(w.T, err)
	backend := fakebackend.New(w.T, w.agent.play)
	ctx, stop := context.WithCancelCause(w.T.Context())
	p := &run{stop: stop}
	p.Run = harness.NewRun(w.T, p)
	p.Step = s
	go func() {
		var code int
		defer func() { p.Finish(code) }()
		started := action.NewStep(append(os.Environ(), environ...), p.Log)
		defer started.Close()
		code = started.Run(ctx, backend)
	}()
	w.T.Cleanup(func() {
		<-p.Done // The test's context has ended by now, which stops the run.
		if w.T.Failed() {
			w.T.Logf("the log of a step:\n%.20000s", p.Text())
		}
	})
	return p
}

// cancel ends the run's context with the cause that cmd/glovebox gives a signal.
func (p *run) cancel() *run {
	p.stop(contract.Failf(contract.CauseCancelled, "the run was cancelled; any work so far is in the patch, and nothing more was published"))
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

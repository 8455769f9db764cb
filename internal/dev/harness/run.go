package harness

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/dev/expect"
	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Run is a program that is running or has ended. A package of tests embeds it in a type of its own, R.
// The methods that check something return that R, so that calls can be chained.
type Run[R any] struct {
	T *testing.T
	// Log takes the program's standard output and standard error.
	Log *expect.Log
	// Done is closed once the program has ended.
	Done chan struct{}

	// Step is set if the program is the Action, and ResultFile if it is `glovebox run`.
	Step       *fakerunner.Step
	ResultFile string

	outer    R
	exitCode int // It may be read once Done is closed.
}

// NewRun returns the Run for outer to embed. The caller starts the program, and calls Finish when it has ended.
func NewRun[R any](t *testing.T, outer R) *Run[R] {
	return &Run[R]{T: t, Log: expect.NewLog(), Done: make(chan struct{}), outer: outer}
}

// Finish records the program's exit code, and closes Done.
func (r *Run[R]) Finish(exitCode int) {
	r.exitCode = exitCode
	close(r.Done)
}

// Text returns the log so far.
func (r *Run[R]) Text() string { return r.Log.String() }

// Until waits for text to appear in the log.
func (r *Run[R]) Until(text string) R {
	r.T.Helper()
	r.Log.Await(r.T, text, r.Done)
	return r.outer
}

// Logs checks that the log so far has all the given parts.
func (r *Run[R]) Logs(parts ...string) R {
	r.T.Helper()
	expect.Contains(r.T, "the log", r.Text(), parts...)
	return r.outer
}

// Exits waits for the program to end with that code.
func (r *Run[R]) Exits(code int) R {
	r.T.Helper()
	select {
	case <-r.Done:
	case <-time.After(expect.Patience):
		r.T.Fatal("it has not ended")
	}
	if r.exitCode != code {
		r.T.Fatalf("exit code = %d, want %d", r.exitCode, code)
	}
	return r.outer
}

// Succeeds waits for the program to end with the code 0.
func (r *Run[R]) Succeeds() R {
	r.T.Helper()
	return r.Exits(0)
}

// Fails waits for a result with that cause, whose message has all the given parts.
func (r *Run[R]) Fails(cause contract.Cause, parts ...string) R {
	r.T.Helper()
	r.Exits(cause.ExitCode())
	expect.Failure(r.T, r.Result(), cause, parts...)
	return r.outer
}

// Result reads the result file. It does not wait for the program to end.
func (r *Run[R]) Result() contract.Result {
	r.T.Helper()
	file := r.ResultFile
	if r.Step != nil {
		file = r.Outputs()["result-file"]
	}
	var result contract.Result
	expect.NoError(r.T, json.Unmarshal([]byte(r.Open(file)), &result))
	return result
}

// Patch returns the patch that the run kept.
func (r *Run[R]) Patch() string {
	r.T.Helper()
	return r.Open(r.Result().PatchFile)
}

// Open reads a file as a later step would, so a relative path starts at the workspace.
func (r *Run[R]) Open(file string) string {
	r.T.Helper()
	if r.Step != nil && !filepath.IsAbs(file) {
		file = filepath.Join(r.Step.Workspace, file)
	}
	data, err := os.ReadFile(file)
	expect.NoError(r.T, err)
	return string(data)
}

// Outputs returns the step's outputs.
func (r *Run[R]) Outputs() map[string]string {
	r.T.Helper()
	outputs, err := r.Step.Outputs()
	expect.NoError(r.T, err)
	return outputs
}

// Summary returns the step's job summary.
func (r *Run[R]) Summary() string {
	r.T.Helper()
	summary, err := r.Step.Summary()
	expect.NoError(r.T, err)
	return summary
}

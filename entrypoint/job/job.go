// Package job runs a script or an agent, and turns its output into events and
// an exit. The packages sealed and standalone both use it.
package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/glovebox/glovebox/entrypoint/agent"
	"github.com/glovebox/glovebox/entrypoint/environ"
	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// scriptTail is how much of a script's last output its Exit carries.
const scriptTail = 32 << 10

// Runner runs jobs. When a job's context ends, its own processes are stopped and
// it still returns its Exit. An error means that it did not start.
type Runner struct {
	Layout
	Processes *process.Supervisor
	Env       environ.Env
	// Grace is the time that a job has between being asked to stop and being killed.
	Grace time.Duration
	// ModelURL is where an agent reaches the gateway's model route.
	ModelURL string
	// Activity must also see the agent's connections, since their traffic shows that it is at work.
	Activity *Activity
	// Volume, if set, is a folder on the disk that a job must not fill.
	Volume string
	// Raw, if set, gets an agent's output as it was printed.
	Raw io.Writer
	// Conversations, if set, lets a task continue an earlier one's conversation.
	Conversations *Conversations
}

// Emit takes one event at a time. While it blocks, so does the job's output.
type Emit func(contract.Event)

// Event emits an event, with its text cut to contract.MaxEventText.
func (emit Emit) Event(kind contract.EventKind, text string) {
	emit(contract.Event{Kind: kind, Text: process.Cut(text, contract.MaxEventText)})
}

// Script runs a script, and leaves running what it started in the background, for as long as the sandbox lasts.
func (r Runner) Script(ctx context.Context, script contract.Script, emit Emit) (contract.Exit, error) {
	dir, err := os.MkdirTemp(environ.StateDir(r.Home), "script-")
	if err != nil {
		return contract.Exit{}, fmt.Errorf("saving the script: %w", err)
	}
	defer os.RemoveAll(dir)
	file := contract.File{Path: "script.sh", Content: []byte(script.Text)}
	if err := writeFile(dir, file); err != nil {
		return contract.Exit{}, fmt.Errorf("saving the script: %w", err)
	}

	tail := process.Tail{Max: scriptTail}
	// One byte more than fits lets Cut see that the line was longer.
	output := &process.Lines{Max: contract.MaxEventText + 1, Each: func(line []byte) {
		tail.Add(string(line))
		emit.Event(contract.EventOutput, string(line))
	}}
	exit, err := r.run(ctx, r.Processes.RunKept, process.Command{
		Argv:   agent.Shell(filepath.Join(dir, file.Path)),
		Env:    r.Env.List(),
		Dir:    script.Dir,
		Stdout: output,
	})
	output.Flush()
	exit.Message = tail.String()
	return exit, err
}

// runFunc is process.Supervisor's Run or RunKept.
type runFunc func(context.Context, process.Command) (int, error)

// run runs c, and stops it if the disk is nearly full.
func (r Runner) run(ctx context.Context, run runFunc, c process.Command) (contract.Exit, error) {
	if _, err := os.Stat(c.Dir); err != nil {
		return contract.Exit{}, fmt.Errorf("finding the folder to run in: %w", err)
	}
	c.Grace = r.Grace
	kills := process.OOMKills()
	disk := newDisk(r.Volume)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(disk.awaitFull(ctx)) }()
	code, err := run(ctx, c)
	stoppedForDisk := errors.Is(context.Cause(ctx), errDiskFull)
	failedOnFullDisk := code != 0 && disk.full() // A job can fill the disk between two looks at it.
	return contract.Exit{Code: code, OutOfMemory: process.OOMKills() > kills, OutOfDisk: stoppedForDisk || failedOnFullDisk}, err
}

// writeFile writes a file below dir, in place of whatever is at its path.
func writeFile(dir string, file contract.File) error {
	if !filepath.IsLocal(file.Path) {
		return fmt.Errorf("the path %q leads out of %s", file.Path, dir)
	}
	path := filepath.Join(dir, file.Path)
	mode := os.FileMode(0o644)
	if file.Executable {
		mode = 0o755
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	_ = os.Remove(path) // An earlier run may have left a link or a FIFO there.
	return os.WriteFile(path, file.Content, mode)
}

package workspace

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/gateway/egress"
	"github.com/glovebox/glovebox/internal/repo/toolchain"
	"github.com/glovebox/glovebox/internal/sandbox/advice"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Result is how one of the environment's commands has ended.
type Result struct {
	toolchain.Command
	ExitCode int
	Duration time.Duration
	// Output is the end of what it printed, with the run's secrets masked.
	Output string
	// OutOfTime is true for a detected command that was stopped, or never started, because its Allowance was used up.
	OutOfTime   bool
	OutOfMemory bool
	// Advice is a clause that names the likely cause of a failure and its cure. It may be empty.
	Advice string
}

// Passed reports whether the command ran to its end and succeeded.
func (r Result) Passed() bool { return r.ExitCode == 0 && !r.OutOfTime }

// Allowance is the time that one sandbox's detected commands share. Nobody asked
// for them, so they must never take the time that the work itself needs.
type Allowance struct{ left time.Duration }

// NewAllowance returns half of the time that ctx has left.
func NewAllowance(ctx context.Context) *Allowance { return &Allowance{left: halfOfTimeLeft(ctx)} }

func halfOfTimeLeft(ctx context.Context) time.Duration {
	if deadline, limited := ctx.Deadline(); limited {
		return time.Until(deadline) / 2
	}
	return math.MaxInt64
}

var errOutOfTime = errors.New("the time for detected commands is used up")

// Run runs one of the environment's commands. The log gets its output once it has ended, folded
// if it has passed. A command that fails is a result, and an error means that the run cannot go on.
func (w *Workspace) Run(ctx context.Context, command toolchain.Command, allowance *Allowance) (Result, error) {
	if !command.Detected() {
		return w.RunToEnd(ctx, command)
	}
	if allowance.left <= 0 {
		w.runner.Log.Detail("It was not tried, since %v.", errOutOfTime)
		return Result{Command: command, OutOfTime: true}, nil
	}
	limited, cancel := context.WithTimeoutCause(ctx, min(allowance.left, halfOfTimeLeft(ctx)), errOutOfTime)
	defer cancel()
	result, err := w.RunToEnd(limited, command)
	allowance.left -= result.Duration
	if errors.Is(err, errOutOfTime) {
		w.runner.Log.Detail("It was stopped, since %v.", errOutOfTime)
		allowance.left = 0
		return Result{Command: command, Duration: result.Duration, Output: result.Output, OutOfTime: true}, context.Cause(ctx)
	}
	return result, err
}

// RunToEnd is Run with no limit but that of ctx, even for a detected command.
func (w *Workspace) RunToEnd(ctx context.Context, command toolchain.Command) (Result, error) {
	r := w.runner
	refusedBefore := r.Refused()
	held := r.Log.Hold()
	start := time.Now()
	exit, err := w.script(ctx, command.Text, held.Event)
	result := Result{
		Command: command, ExitCode: exit.Code, Duration: time.Since(start),
		Output: r.Secrets.String(exit.Message), OutOfMemory: exit.Code != 0 && exit.OutOfMemory,
	}
	if err == nil && exit.Code == 0 {
		held.Fold()
		return result, nil
	}
	held.Show()
	refused := slices.DeleteFunc(r.Refused(), func(d egress.Decision) bool {
		return slices.Contains(refusedBefore, d) && !strings.Contains(exit.Message, d.Host)
	})
	result.Advice = advice.For(advice.Failure{
		Output: result.Output, OutOfMemory: exit.OutOfMemory, Refused: refused, SetupFailed: w.setupFailed,
		Unreachable: r.decisions.unreachableSince(start), OnKubernetes: r.Settings.Backend.OnKubernetes(),
	})
	return result, err
}

// Script runs shell text in the run's folder, showing its output as it comes.
func (w *Workspace) Script(ctx context.Context, text string) (contract.Exit, error) {
	return w.script(ctx, text, w.runner.Log.Event)
}

func (w *Workspace) script(ctx context.Context, text string, show func(contract.Event)) (contract.Exit, error) {
	exit, err := w.box.Script(ctx, w.runner.workDir(), text, show)
	if err == nil && exit.OutOfDisk {
		err = outOfDisk()
	}
	return exit, cmp.Or(err, context.Cause(ctx))
}

// LastLines returns the end of a command's output: at most n lines of 200 bytes, on average.
func LastLines(output string, n int) string {
	output = strings.TrimRight(output[max(0, len(output)-200*n):], "\n")
	lines := strings.Split(strings.ToValidUTF8(output, ""), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

package process

import (
	"context"
	"errors"
	"io"
	"time"

	"golang.org/x/sys/unix"
)

// These are a shell's exit codes for a program that did not start.
const (
	ExitCannotRun = 126
	ExitNotFound  = 127
)

// Interrupt is a cause with which to cancel Run's context. Run then sends this signal in place of SIGTERM.
type Interrupt struct{ Signal unix.Signal }

func (i Interrupt) Error() string { return "received " + unix.SignalName(i.Signal) }

// Run runs c and returns its exit code, or 128 + n after signal n, once all
// that it printed has been written. What it leaves in the background lives on,
// with its output discarded. If ctx ends first, every unkept process is stopped,
// whichever call started it. An error means that c did not start.
func (s *Supervisor) Run(ctx context.Context, c Command) (int, error) {
	session, err := s.Start(c)
	if err != nil {
		return 0, err
	}
	defer session.streams.finish()
	return s.wait(ctx, session.exited, c.Grace), nil
}

// Succeeds runs a program with its output discarded, and reports whether it started and exited with 0.
func (s *Supervisor) Succeeds(ctx context.Context, env []string, argv ...string) bool {
	code, err := s.Run(ctx, Command{Argv: argv, Env: env, Dir: "/", Stdout: io.Discard})
	return err == nil && code == 0
}

// wait returns a child's exit code. If ctx ends first, it stops every unkept process.
func (s *Supervisor) wait(ctx context.Context, exited <-chan unix.WaitStatus, grace time.Duration) int {
	select {
	case status := <-exited:
		return exitCode(status)
	case <-ctx.Done():
		s.stop(ctx, grace)
		return exitCode(<-exited)
	}
}

// stop ends every unkept process. It begins with SIGTERM, or with the signal of the Interrupt that ended ctx.
func (s *Supervisor) stop(ctx context.Context, grace time.Duration) {
	signal := unix.SIGTERM
	if interrupt, ok := errors.AsType[Interrupt](context.Cause(ctx)); ok {
		signal = interrupt.Signal
	}
	s.stopUnkept(signal, grace)
}

// exitCode returns the code that a shell would report for that status.
func exitCode(status unix.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

package process

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"
)

// A keeper is a copy of this program that adopts the orphans of one command. All that the command
// starts therefore stays below its keeper, even a daemon, and no other process can get there.
// That is how a supervisor tells what is meant to last from what an agent has left behind.

// KeepCommand is the program's subcommand that must call Keep.
const KeepCommand = "keep"

const (
	// keeperMargin is how much longer than its command's grace a keeper has to report the end.
	keeperMargin = 500 * time.Millisecond
	// leftoverPatience bounds the wait for what a command left in the background to finish starting.
	leftoverPatience = 3 * time.Second
	// maxKeeperReport is the longest line of a keeper's standard error that is read.
	maxKeeperReport = 8 << 10
)

// keptCommand is what a keeper reads from its standard input. The end of that input stops the command.
type keptCommand struct {
	Argv, Env []string
	Dir       string
	Grace     time.Duration
}

// keeperReport is the line that a keeper writes to its standard error when the command has exited.
type keeperReport struct {
	Code  int
	Error string
}

// StartKeeper starts one of this program's subcommands as a keeper. It reads input, and has
// file as descriptor 3. The channel gets its exit code.
func (s *Supervisor) StartKeeper(subcommand string, input []byte, file *os.File) (<-chan int, error) {
	session, err := s.startKeeper(subcommand, Command{Input: bytes.NewReader(input), Stdout: io.Discard, extraFile: file})
	if err != nil {
		return nil, err
	}
	exited := make(chan int, 1)
	go func() { exited <- exitCode(session.Wait()) }()
	return exited, nil
}

func (s *Supervisor) startKeeper(subcommand string, c Command) (*Session, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding this program: %w", err)
	}
	c.Argv = []string{self, subcommand}
	c.Env = []string{"GOMAXPROCS=2"} // Threads count against the container's limit on processes.
	c.Dir = "/"
	c.isKeeper = true
	return s.Start(c)
}

// RunKept is Run below a keeper, for a command with no input and one output. What the command leaves
// in the background lasts until KillAll. If ctx ends first, only the command's own processes are stopped.
func (s *Supervisor) RunKept(ctx context.Context, c Command) (int, error) {
	input, lifeline := io.Pipe() // Closing the lifeline tells the keeper to stop its command.
	defer lifeline.Close()
	reports := make(chan keeperReport, 1)
	stderr := &Lines{Max: maxKeeperReport, Each: func(line []byte) {
		var report keeperReport
		if json.Unmarshal(line, &report) == nil && len(reports) == 0 {
			reports <- report
		}
	}}
	keeper, err := s.startKeeper(KeepCommand, Command{Input: input, Stdout: c.Stdout, Stderr: stderr})
	if err != nil {
		return 0, err
	}
	go func() {
		kept := keptCommand{Argv: c.Argv, Env: c.Env, Dir: c.Dir, Grace: c.Grace}
		_ = json.NewEncoder(lifeline).Encode(kept) // This fails if the keeper has died, which awaitReport notices.
	}()
	report := s.awaitReport(ctx, keeper, reports, lifeline, c.Grace)
	if report.Error != "" {
		return 0, errors.New(report.Error)
	}
	return report.Code, nil
}

// awaitReport returns how a keeper's command ended, once all that it printed has been written.
// If ctx ends first, it tells the keeper to stop the command, and kills a keeper that does not report in time.
func (s *Supervisor) awaitReport(ctx context.Context, keeper *Session, reports <-chan keeperReport, lifeline io.Closer, grace time.Duration) keeperReport {
	cancelled := ctx.Done()
	var overdue <-chan time.Time
	for {
		select {
		case report := <-reports:
			keeper.streams.finish()
			return report
		case <-cancelled:
			cancelled = nil
			overdue = time.After(grace + keeperMargin)
			_ = lifeline.Close()
		case <-overdue:
			_ = unix.Kill(keeper.id, unix.SIGKILL)
		case status := <-keeper.exited:
			keeper.streams.finish()
			if len(reports) > 0 {
				return <-reports
			}
			s.KillUnkept() // The keeper was killed, so its command's processes are our unkept orphans now.
			return keeperReport{Code: exitCode(status)}
		}
	}
}

// Keep is the keeper's side of RunKept. It returns when the command and all that it started have ended.
func (s *Supervisor) Keep() error {
	signal.Notify(make(chan os.Signal, 1)) // A signal that is meant for the command must not end its keeper.
	var c keptCommand
	if err := json.NewDecoder(os.Stdin).Decode(&c); err != nil {
		return fmt.Errorf("reading the command to keep: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	code, err := s.Run(ctx, Command{Argv: c.Argv, Env: c.Env, Dir: c.Dir, Grace: c.Grace, Stdout: os.Stdout})
	report := keeperReport{Code: code}
	if err != nil {
		report.Error = err.Error()
	}
	// A server that `setup` has started must have made its log file before anyone asks what `setup` wrote.
	starting, cancel := context.WithTimeout(ctx, leftoverPatience)
	defer cancel()
	s.AwaitQuiet(starting)
	_ = json.NewEncoder(os.Stderr).Encode(report) // The leftovers need their keeper even if nobody reads this.
	s.awaitNoChild(context.Background())
	return nil
}

package fakebackend

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// leaderScript holds a process group open, and kills it if the test's own process dies.
const leaderScript = `trap '' TERM; read -r _; kill -KILL 0`

// processGroups are the process groups of one sandbox. Each script and each agent has its own.
type processGroups struct {
	mu     sync.Mutex
	groups []*processGroup
	closed bool
}

// add returns a new, empty group.
func (all *processGroups) add() *processGroup {
	all.mu.Lock()
	defer all.mu.Unlock()
	group := &processGroup{closed: all.closed}
	all.groups = append(all.groups, group)
	return group
}

// close kills every process, and lets no other start.
func (all *processGroups) close() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.closed = true
	for _, group := range all.groups {
		group.close()
	}
}

// processGroup holds the processes of one job. Its leader is not waited for until
// the group is killed, so the group's ID cannot pass to a process that is not ours.
type processGroup struct {
	mu     sync.Mutex
	leader *exec.Cmd // It is nil while the group is empty.
	// leaderStdin must stay open, because the leader kills the group when its input ends.
	leaderStdin io.Closer
	closed      bool
}

// run runs cmd in the group and returns its exit code. When ctx ends, the
// whole group gets SIGTERM, and SIGKILL after contract.StopGrace at the latest.
func (g *processGroup) run(ctx context.Context, cmd *exec.Cmd) (int, error) {
	if err := g.start(cmd); err != nil {
		return 0, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	var err error
	select {
	case err = <-exited:
	case <-ctx.Done():
		g.terminate()
		overdue := time.AfterFunc(contract.StopGrace, g.killAll)
		err = <-exited
		overdue.Stop()
		g.killAll()
	}
	if cmd.ProcessState == nil {
		return 0, err
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return exitCodeAfter(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

func exitCodeAfter(signal syscall.Signal) int { return 128 + int(signal) }

func (g *processGroup) start(cmd *exec.Cmd) (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return errors.New("the sandbox has ended")
	}
	if g.leader == nil {
		leader := exec.Command("sh", "-c", leaderScript)
		leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if g.leaderStdin, err = leader.StdinPipe(); err != nil {
			return err
		}
		if err := leader.Start(); err != nil {
			return err
		}
		g.leader = leader
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
	return cmd.Start()
}

func (g *processGroup) terminate() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.leader != nil {
		_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGTERM)
	}
}

// killAll kills every process in the group. New ones may be started afterwards.
func (g *processGroup) killAll() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.leader == nil {
		return
	}
	_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL)
	_ = g.leaderStdin.Close()
	_ = g.leader.Wait()
	g.leader = nil
}

// close kills every process in the group, and lets no other start.
func (g *processGroup) close() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	g.killAll()
}

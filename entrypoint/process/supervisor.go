// Package process starts, watches and ends the container's processes.
//
// Services, and what a script leaves in the background, run below keepers, which keeper.go describes.
// Every other descendant is called unkept. Stopping an agent ends all the unkept processes.
package process

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// childOOMScore makes the kernel kill any child before the supervisor when memory runs out,
// because the supervisor has to live to report that.
const childOOMScore = "1000"

// Supervisor is the parent of every process in the container. It alone waits
// for children, so a program has one Supervisor and no use for os/exec.
type Supervisor struct {
	// oomScore is this process's oom_score_adj, or nil where /proc has none. It held ownOOMScore at the start.
	oomScore    *os.File
	ownOOMScore []byte

	// mu is held while reaping, and from a fork until its child is in the maps,
	// so that no child is taken for an orphan.
	mu      sync.Mutex
	waiting map[int]chan<- unix.WaitStatus // where to send each child's status, by PID
	keepers map[int]bool                   // the children that are keepers, by PID

	lastOrphanCode atomic.Int64 // the exit code of the orphan that ended last
}

// Supervise makes this process adopt and reap its orphaned descendants for as
// long as it lives, and hides its memory, environment and descriptors from them.
func Supervise() (*Supervisor, error) {
	s := &Supervisor{waiting: map[int]chan<- unix.WaitStatus{}, keepers: map[int]bool{}}
	// This comes first: a process that is not dumpable cannot open the file.
	const scoreFile = "/proc/self/oom_score_adj"
	if score, err := os.ReadFile(scoreFile); err == nil {
		s.ownOOMScore = score
		s.oomScore, _ = os.OpenFile(scoreFile, os.O_WRONLY, 0)
	}
	if err := errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), adoptOrphans()); err != nil {
		return nil, fmt.Errorf("becoming the supervisor: %w", err)
	}
	unix.Umask(0o022)

	deaths := make(chan os.Signal, 1)
	signal.Notify(deaths, unix.SIGCHLD)
	go func() {
		for range deaths {
			s.reap()
		}
	}()
	return s, nil
}

// adoptOrphans makes this process a subreaper. An old gVisor has no subreapers, which is not an error. There, every orphan
// becomes a child of the container's first process, which counts it as unkept and kills it when the agent ends.
func adoptOrphans() error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); !errors.Is(err, unix.EINVAL) {
		return err
	}
	return nil
}

// start runs a program in a session of its own, and so in its own process
// group and away from any terminal but its own. It returns the program's PID, and a
// channel that gets its status.
func (s *Supervisor) start(path string, c Command, files []uintptr, onTerminal bool) (int, <-chan unix.WaitStatus, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A child inherits the score, so ours is raised for the fork. Setting the child's afterwards would miss a quick grandchild.
	if s.oomScore != nil {
		_, _ = s.oomScore.WriteString(childOOMScore)
		defer func() { _, _ = s.oomScore.Write(s.ownOOMScore) }()
	}
	if c.extraFile != nil {
		files = append(files, c.extraFile.Fd())
	}
	pid, err := syscall.ForkExec(path, c.Argv, &syscall.ProcAttr{
		Dir:   c.Dir,
		Env:   c.Env,
		Files: files,
		Sys:   &syscall.SysProcAttr{Setsid: true, Setctty: onTerminal, Credential: c.User},
	})
	if err != nil {
		return 0, nil, fmt.Errorf("starting %s in %s: %w", path, c.Dir, err)
	}
	exited := make(chan unix.WaitStatus, 1)
	s.waiting[pid] = exited
	if c.isKeeper {
		s.keepers[pid] = true
	}
	return pid, exited, nil
}

// reap collects the children that have died, and reports whether any is left.
func (s *Supervisor) reap() (alive bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG|unix.WALL, nil)
		if pid <= 0 {
			return !errors.Is(err, unix.ECHILD)
		}
		if exited, ok := s.waiting[pid]; ok {
			delete(s.waiting, pid)
			delete(s.keepers, pid)
			exited <- status
		} else {
			s.lastOrphanCode.Store(int64(exitCode(status)))
		}
	}
}

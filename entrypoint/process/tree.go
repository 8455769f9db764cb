package process

import (
	"os"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const (
	// deathPoll is how often to look whether signalled processes have gone.
	deathPoll = 5 * time.Millisecond
	// gracePoll is how often to look during a grace period. It is slower, since many sessions may be stopping at once.
	gracePoll = 20 * time.Millisecond
)

// KillAll kills every descendant of this process and returns when none is
// left. Orphans become our children, so having no child is the proof.
func (s *Supervisor) KillAll() {
	for s.reap() {
		signalAll(unix.SIGKILL)
		time.Sleep(deathPoll)
	}
}

// KillUnkept kills every unkept process, and returns when none is left.
func (s *Supervisor) KillUnkept() {
	if os.Getpid() == 1 {
		defer signalAll(unix.SIGCONT)
	}
	for len(s.unkept()) > 0 {
		if os.Getpid() == 1 {
			s.freezeAll()
		}
		for _, p := range s.unkept() {
			_ = unix.Kill(p.PID, unix.SIGKILL)
			if p.PGRP > 1 { // To kill(2), a lower number means other processes.
				_ = unix.Kill(-p.PGRP, unix.SIGKILL)
			}
		}
		time.Sleep(deathPoll)
	}
}

// freezeAll stops every process until SIGCONT, so that none can escape a list of them by forking.
func (s *Supervisor) freezeAll() {
	// A child of ours that was stopped between its fork and its exec would leave start holding the lock for ever.
	s.mu.Lock()
	defer s.mu.Unlock()
	signalAll(unix.SIGSTOP)
}

// stopUnkept is KillUnkept after a signal and a grace period.
func (s *Supervisor) stopUnkept(signal unix.Signal, grace time.Duration) {
	for _, p := range s.unkept() {
		_ = unix.Kill(p.PID, signal)
		_ = unix.Kill(p.PID, unix.SIGCONT) // A stopped process cannot act on a signal until it continues.
	}
	deadline := time.Now().Add(grace)
	for len(s.unkept()) > 0 && time.Now().Before(deadline) {
		time.Sleep(gracePoll)
	}
	s.KillUnkept()
}

// unkept returns the descendants that are neither a keeper nor below one. An empty list proves that
// there are none: each is below a child of ours, and while the lock is held no child can be reaped.
func (s *Supervisor) unkept() []procfs.ProcStat {
	s.reap()
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := map[int]bool{}
	var unkept []procfs.ProcStat
	for _, p := range descendants() {
		if s.keepers[p.PID] || kept[p.PPID] {
			kept[p.PID] = true
		} else {
			unkept = append(unkept, p)
		}
	}
	return unkept
}

// ShutDown may be called only in PID 1. It asks every other process in the container to end,
// including those that the engine started, and waits up to grace for them.
func (s *Supervisor) ShutDown(grace time.Duration) {
	signalAll(unix.SIGTERM)
	signalAll(unix.SIGCONT)
	deadline := time.Now().Add(grace)
	for unix.Kill(-1, 0) == nil && time.Now().Before(deadline) { // Signal 0 only asks whether any process is left.
		time.Sleep(deathPoll)
	}
}

// signalAll signals every descendant of this process.
func signalAll(signal unix.Signal) {
	if os.Getpid() == 1 {
		// No fork can outrun this, but only for PID 1 does it mean "my descendants".
		_ = unix.Kill(-1, signal)
		return
	}
	for _, p := range descendants() {
		_ = unix.Kill(p.PID, signal)
	}
}

// descendants returns the processes below this one, each after its parent.
func descendants() []procfs.ProcStat {
	all, _ := procfs.AllProcs() // Without /proc there is nothing to find.
	children := map[int][]procfs.ProcStat{}
	for _, p := range all {
		// A process may have ended since the list was made.
		if stat, err := p.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}

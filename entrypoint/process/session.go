package process

import (
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// killPatience bounds the wait for a process that is stuck in the kernel, or that we may not kill.
const killPatience = 5 * time.Second

// Session is a running program with all that it starts. Unlike what Run
// starts, it can be stopped while other programs go on.
type Session struct {
	// id is the program's PID, which is also the ID of its session.
	id      int
	grace   time.Duration
	streams *streams
	exited  <-chan unix.WaitStatus
	ended   atomic.Bool
}

// Start starts c. The caller owes one call of Wait.
func (s *Supervisor) Start(c Command) (*Session, error) {
	path, err := c.program()
	if err != nil {
		return nil, err
	}
	streams, err := openStreams(c)
	if err != nil {
		return nil, fmt.Errorf("making pipes for %s: %w", path, err)
	}
	if c.User != nil {
		// The program can reopen a pipe as /dev/stdout only if it owns that pipe. Its descriptors work either way.
		for _, end := range streams.childEnds {
			_ = end.Chown(int(c.User.Uid), int(c.User.Gid))
		}
	}
	pid, exited, err := s.start(path, c, streams.childFiles(), false)
	streams.closeChildEnds()
	if err != nil {
		streams.finish()
		return nil, err
	}
	return &Session{id: pid, grace: c.Grace, streams: streams, exited: exited}, nil
}

// Wait returns how the program ended, once all that it printed has been
// written. What it leaves in the background lives on, with its output discarded.
func (s *Session) Wait() unix.WaitStatus {
	defer s.streams.finish()
	defer s.ended.Store(true)
	return <-s.exited
}

// Stop sends SIGTERM to the session's processes and their descendants, kills
// those that outlast the grace, and returns when they are gone. It misses only
// a daemon, which has left both the session and its parent. After Wait, it
// stops what the program left in the background.
func (s *Session) Stop() {
	if s.ended.Load() && unix.Kill(s.id, 0) == nil {
		return // Another process has the ID by now, which the kernel allows only once the session is empty.
	}
	sessions := map[int]bool{s.id: true}
	deadline := time.Now().Add(s.grace)
	alive := signalSessions(sessions, unix.SIGTERM, unix.SIGCONT)
	for alive && time.Now().Before(deadline) {
		time.Sleep(gracePoll)
		alive = signalSessions(sessions)
	}
	for alive && time.Since(deadline) < killPatience {
		alive = signalSessions(sessions, unix.SIGKILL)
		time.Sleep(gracePoll)
	}
}

// signalSessions sends the signals to the sessions' processes, and reports whether there are any. If a member has started
// a session of its own, that is added to the set, because nothing would lead to it once the member has died.
func signalSessions(sessions map[int]bool, signals ...unix.Signal) bool {
	members := map[int]bool{}
	groups := map[int]bool{}
	for _, p := range descendants() { // Parents come first.
		if p.PGRP <= 0 {
			continue // The process is being reaped, and to kill(2) such a number means other processes.
		}
		if sessions[p.Session] || members[p.PPID] {
			sessions[p.Session] = true
			members[p.PID] = true
			groups[p.PGRP] = true
		}
	}
	for group := range groups { // No fork can outrun a signal to a group.
		for _, signal := range signals {
			_ = unix.Kill(-group, signal)
		}
	}
	return len(members) > 0
}

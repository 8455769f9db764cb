package process

import (
	"slices"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// clockTick is the unit of times in /proc, the same on every Linux.
const clockTick = 10 * time.Millisecond

// These are states of a process or a thread, as /proc gives them.
const (
	stateRunnable = "R"
	stateDiskWait = "D"
	stateZombie   = "Z"
)

// AnyRunning reports whether a descendant other than a keeper is alive.
func (s *Supervisor) AnyRunning() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(descendants(), func(p procfs.ProcStat) bool {
		// A process shows as a zombie once its main thread has ended, even if other threads go on.
		isAlive := p.State != stateZombie || p.NumThreads > 1
		return isAlive && !s.keepers[p.PID]
	})
}

// AnyRunnable reports whether a thread of an unkept process is on a processor, or is queuing for one.
func (s *Supervisor) AnyRunnable() bool {
	for _, p := range s.unkept() {
		threads, _ := procfs.AllThreads(p.PID) // The process may have ended by now, and so may any of its threads.
		for _, thread := range threads {
			if stat, err := thread.Stat(); err == nil && stat.State == stateRunnable {
				return true
			}
		}
	}
	return false
}

// CPUTime is the processor time of the unkept processes that are alive, and of all children that have ended.
func (s *Supervisor) CPUTime() time.Duration {
	living := s.unkept()
	var reaped unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &reaped) // This fails only for a wrong argument.
	total := time.Duration(reaped.Utime.Nano() + reaped.Stime.Nano())
	for _, p := range living {
		own := time.Duration(p.UTime + p.STime)
		ofReapedChildren := time.Duration(p.CUTime + p.CSTime)
		total += (own + ofReapedChildren) * clockTick
	}
	return total
}

package process

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// clockTick is the unit of times in /proc, the same on every Linux.
	clockTick = 10 * time.Millisecond
	// deathPoll is how often to look whether signalled processes have gone.
	deathPoll = 5 * time.Millisecond
)

// KillAll kills every descendant of this process and returns when none is
// left. Orphans become our children, so having no child is the proof.
func (s *Supervisor) KillAll() {
	for s.reap() {
		signalAll(unix.SIGKILL)
		time.Sleep(deathPoll)
	}
}

func (s *Supervisor) stopAll(signal unix.Signal, grace time.Duration) {
	signalAll(signal)
	signalAll(unix.SIGCONT) // a stopped process cannot act on the other
	for deadline := time.Now().Add(grace); s.reap() && time.Now().Before(deadline); {
		time.Sleep(deathPoll)
	}
	s.KillAll()
}

// ShutDown is for PID 1. It asks every other process in the container to end,
// also those that the engine started, and waits for them up to grace.
func (s *Supervisor) ShutDown(grace time.Duration) {
	signalAll(unix.SIGTERM)
	signalAll(unix.SIGCONT)
	for deadline := time.Now().Add(grace); unix.Kill(-1, 0) == nil && time.Now().Before(deadline); {
		time.Sleep(deathPoll)
	}
}

func signalAll(signal unix.Signal) {
	if os.Getpid() == 1 {
		// No fork can outrun this, but only for PID 1 does it mean "my descendants".
		_ = unix.Kill(-1, signal)
		return
	}
	for _, p := range descendants() {
		_ = unix.Kill(p.pid, signal)
	}
}

// CPUTime is the processor time that all descendants have used, dead or alive.
func (s *Supervisor) CPUTime() time.Duration {
	var reaped unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &reaped) // fails only for a wrong argument
	total := time.Duration(reaped.Utime.Nano() + reaped.Stime.Nano())
	for _, p := range descendants() {
		total += p.cpu
	}
	return total
}

// status is what /proc/PID/stat says of a process.
type status struct {
	pid, parent int
	cpu         time.Duration // with that of the children it has reaped
}

func descendants() []status {
	entries, _ := os.ReadDir("/proc")
	children := map[int][]status{}
	for _, entry := range entries {
		if p, ok := readStatus(entry.Name()); ok {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
	}
	return found
}

func readStatus(name string) (status, bool) {
	pid, err := strconv.Atoi(name)
	if err != nil {
		return status{}, false
	}
	stat, err := os.ReadFile("/proc/" + name + "/stat")
	// The program's name comes before these fields, and may hold anything.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	const parent, firstTime, lastTime = 1, 11, 14
	if err != nil || len(fields) <= lastTime {
		return status{}, false
	}
	p := status{pid: pid}
	p.parent, _ = strconv.Atoi(fields[parent])
	for _, field := range fields[firstTime : lastTime+1] {
		ticks, _ := strconv.Atoi(field)
		p.cpu += time.Duration(ticks) * clockTick
	}
	return p, true
}

package process

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

const (
	// samplePeriod is the time between two looks at whether processes are at work.
	samplePeriod = 50 * time.Millisecond
	// quietSamples is how many idle samples in a row show that a program has finished starting.
	quietSamples = 4
	// listenerPatience is how long to wait for a server to become idle once it listens.
	// A database opens its port before it has finished recovering.
	listenerPatience = 5 * time.Second
	// A program that does not listen has settled if at most maxBusySamples of the last settleSamples
	// were busy. That takes five seconds, since it may only be pausing before it listens.
	settleSamples  = 100
	maxBusySamples = 20

	// tcpListening and unixListening mark a socket in /proc/net that accepts connections.
	tcpListening  = 10
	unixListening = 1 << 16
)

// AwaitReady returns true once this process's descendants listen on a socket, or have settled
// without doing so. It returns false if ctx ends first.
func (s *Supervisor) AwaitReady(ctx context.Context) bool {
	var recent []bool // the last settleSamples samples
	busyCount := 0    // how many of those were busy
	for busy := range s.samples(ctx) {
		if listening() {
			opening, cancel := context.WithTimeout(ctx, listenerPatience)
			s.AwaitQuiet(opening)
			cancel()
			if listening() {
				return true
			}
		}
		recent = append(recent, busy)
		if busy {
			busyCount++
		}
		if len(recent) < settleSamples {
			continue
		}
		if busyCount <= maxBusySamples {
			return true
		}
		if recent[0] {
			busyCount--
		}
		recent = recent[1:]
	}
	return false
}

// AwaitQuiet returns once this process's descendants are idle or gone, or ctx ends.
func (s *Supervisor) AwaitQuiet(ctx context.Context) {
	if !s.reap() {
		return
	}
	idle := 0
	for busy := range s.samples(ctx) {
		idle++
		if busy {
			idle = 0
		}
		if idle == quietSamples {
			return
		}
	}
}

// samples yields a sample in each samplePeriod until ctx ends. A sample is true, or busy, if a descendant
// has used a processor, or is waiting for a processor or the disk.
func (s *Supervisor) samples(ctx context.Context) iter.Seq[bool] {
	atWork := func(p procfs.ProcStat) bool { return p.State == stateRunnable || p.State == stateDiskWait }
	return func(yield func(bool) bool) {
		before := s.CPUTime()
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(samplePeriod):
			}
			now := s.CPUTime()
			busy := now-before >= clockTick || slices.ContainsFunc(descendants(), atWork)
			if !yield(busy) {
				return
			}
			before = now
		}
	}
}

// listening reports whether a descendant of this process holds a socket that accepts connections.
func listening() bool {
	sockets := listeningSockets()
	for _, stat := range descendants() {
		p, err := procfs.NewProc(stat.PID)
		if err != nil {
			continue // It has ended.
		}
		targets, _ := p.FileDescriptorTargets()
		if slices.ContainsFunc(targets, func(target string) bool { return sockets[target] }) {
			return true
		}
	}
	return false
}

// listeningSockets returns the container's listening sockets, named as /proc names a descriptor's target.
func listeningSockets() map[string]bool {
	sockets := map[string]bool{}
	add := func(inode uint64) { sockets[fmt.Sprintf("socket:[%d]", inode)] = true }
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return nil
	}
	// A kernel need not have every table, as when it lacks IPv6.
	tcp4, _ := proc.NetTCP()  //nolint:staticcheck // Its successor is a netlink client, which is much more than this needs.
	tcp6, _ := proc.NetTCP6() //nolint:staticcheck // Its successor is a netlink client, which is much more than this needs.
	for _, socket := range slices.Concat(tcp4, tcp6) {
		if socket.St == tcpListening {
			add(socket.Inode)
		}
	}
	if local, err := proc.NetUNIX(); err == nil {
		for _, socket := range local.Rows {
			if socket.Flags&unixListening != 0 {
				add(socket.Inode)
			}
		}
	}
	return sockets
}

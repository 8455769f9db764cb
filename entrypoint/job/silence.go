package job

import (
	"context"
	"errors"
	"time"
)

const (
	// Processes are at work if they average one part in busyShare of a core. An
	// agent that only waits uses a few hundredths.
	busyShare = 10
	// checksPerLimit is how many times in one limit the agent is looked at.
	checksPerLimit = 10
	// On a crowded machine, processes get less than busyShare though they are at work.
	// They count as working once this many checks have found them ready to run.
	busyChecks = checksPerLimit / 2
)

var errSilent = errors.New("no activity")

// awaitSilence returns errSilent after limit without activity or work, or nil
// when ctx ends. CPU time is weighed against the whole limit, so that an idle
// runtime's garbage collection does not pass for work. The time of services, and of
// what scripts left in the background, does not count.
func (r Runner) awaitSilence(ctx context.Context, limit time.Duration) error {
	check := time.NewTicker(max(limit/checksPerLimit, 10*time.Millisecond))
	defer check.Stop()
	lastActive := time.Now()
	cpuWhenLastActive := r.Processes.CPUTime()
	runnableChecks := 0
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-check.C:
		}
		cpu := r.Processes.CPUTime()
		if r.Processes.AnyRunnable() {
			runnableChecks++
		}
		isWorking := cpu-cpuWhenLastActive >= limit/busyShare || runnableChecks >= busyChecks
		if r.Activity.seen.Swap(false) || isWorking {
			lastActive = time.Now()
			cpuWhenLastActive = cpu
			runnableChecks = 0
		} else if time.Since(lastActive) >= limit {
			return errSilent
		}
	}
}

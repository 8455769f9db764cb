package process

import (
	"context"
	"time"
)

// daemonPoll is how often to look whether a daemon is still there.
const daemonPoll = 100 * time.Millisecond

// RunDaemon is Run for a keeper's one command, which may put itself in the background. If c exits
// with 0, RunDaemon goes on until all that c started has ended, and returns the exit code of the
// last of those processes. It leaves nothing running.
func (s *Supervisor) RunDaemon(ctx context.Context, c Command) (int, error) {
	s.lastOrphanCode.Store(0)
	session, err := s.Start(c)
	if err != nil {
		return 0, err
	}
	defer session.streams.finish()
	defer s.stop(ctx, c.Grace)
	if code := s.wait(ctx, session.exited, c.Grace); code != 0 {
		return code, nil
	}
	s.awaitNoChild(ctx)
	return int(s.lastOrphanCode.Load()), nil
}

// awaitNoChild returns when this process has no child left, or ctx ends.
func (s *Supervisor) awaitNoChild(ctx context.Context) {
	ticks := time.Tick(daemonPoll)
	for s.reap() {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

package kubernetes

import (
	"errors"
	"testing"
	"time"
)

func TestEachKindOfObstacleGetsItsOwnPatience(t *testing.T) {
	t.Parallel()
	longAgo := time.Now().Add(-roomPatience / 2)
	wait := startWait{warn: func(string, ...any) {}, began: longAgo, since: longAgo, patience: roomPatience, reason: errors.New("no room")}

	wait.observe(roomPatience, errors.New("still no room"))
	if got, want := wait.deadline(), longAgo.Add(roomPatience); !got.Equal(want) {
		t.Errorf("with the same obstacle, the deadline is %v, want %v", got, want)
	}

	met := time.Now()
	wait.observe(pullPatience, errors.New("no image"))
	if got, earliest := wait.deadline(), met.Add(pullPatience); got.Before(earliest) {
		t.Errorf("with a new obstacle, the deadline is %v, want %v or later", got, earliest)
	}
}

package dirlock

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOnlyOneWriterHasTheLockAtATime(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var holders, turns atomic.Int32
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 500 {
				lock, err := TryWriter(dir)
				if errors.Is(err, unix.EWOULDBLOCK) {
					continue
				}
				if err != nil {
					t.Error(err)
					return
				}
				turns.Add(1)
				if holders.Add(1) != 1 {
					t.Error("two writers have the lock at once")
				}
				_, _ = os.Stat(dir) // A system call lets the other writers run.
				holders.Add(-1)
				if err := lock.Close(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()

	if turns.Load() == 0 {
		t.Error("no writer got the lock")
	}
	if left, _ := os.ReadDir(dir); len(left) != 0 {
		t.Errorf("the folder still holds %v", left)
	}
}

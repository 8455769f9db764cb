package clones

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	shared    = syscall.LOCK_SH
	exclusive = syscall.LOCK_EX

	lockPoll = 20 * time.Millisecond
)

type heldLock struct{ folder *os.File }

// Close unlocks first: a child that is between fork and exec has a copy of the descriptor, which would keep the lock.
func (l *heldLock) Close() error {
	return errors.Join(syscall.Flock(int(l.folder.Fd()), syscall.LOCK_UN), l.folder.Close())
}

// errLocked means that another run holds a lock.
var errLocked = errors.New("another run is still fetching or removing this repository")

// lock makes a folder if need be, and locks it until Close. It gives up after the timeout.
// It polls, because a blocked flock cannot be cancelled.
func lock(ctx context.Context, dir string, how int, timeout time.Duration) (*heldLock, error) {
	held, err := backoff.Retry(ctx, func() (*heldLock, error) {
		if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, backoff.Permanent(err)
		}
		held, err := tryLock(dir, how)
		switch {
		case held != nil:
			return held, nil
		case err == nil, errors.Is(err, fs.ErrNotExist):
			return nil, errLocked
		}
		return nil, backoff.Permanent(err)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(lockPoll)), backoff.WithMaxElapsedTime(timeout))
	if errors.Is(err, errLocked) {
		return nil, fmt.Errorf("%w after %s: try again when that run has ended", err, timeout)
	}
	return held, err
}

// tryLock returns nil if another holds the folder, or it was evicted between opening and locking.
func tryLock(dir string, how int) (*heldLock, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB); err == nil && isAt(f, dir) {
		return &heldLock{f}, nil
	}
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = nil
	}
	return nil, errors.Join(err, f.Close())
}

func isAt(f *os.File, path string) bool {
	opened, _ := f.Stat() // on an error, nil is the same as no file
	now, _ := os.Stat(path)
	return os.SameFile(opened, now)
}

package clones

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

const (
	shared    = syscall.LOCK_SH
	exclusive = syscall.LOCK_EX

	lockPoll = 20 * time.Millisecond
)

// lock makes a folder if need be, and locks it until the file is closed. It polls, because a blocked
// flock cannot be cancelled.
func lock(ctx context.Context, dir string, how int) (*os.File, error) {
	for {
		if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		if held, err := tryLock(dir, how); held != nil || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return held, err
		}
		if err := pause(ctx, lockPoll); err != nil {
			return nil, err
		}
	}
}

// tryLock returns nil if another holds the folder, or it was evicted between opening and locking.
func tryLock(dir string, how int) (*os.File, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB); err == nil && isAt(f, dir) {
		return f, nil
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

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

package clones

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/glovebox/glovebox/internal/github"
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

// lock makes a folder if need be, and locks it until Close. It polls, because a blocked
// flock cannot be cancelled.
func lock(ctx context.Context, dir string, how int) (*heldLock, error) {
	for {
		if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		if held, err := tryLock(dir, how); held != nil || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return held, err
		}
		if err := github.Sleep(ctx, lockPoll); err != nil {
			return nil, err
		}
	}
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

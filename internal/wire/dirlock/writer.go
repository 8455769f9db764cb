package dirlock

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sys/unix"
)

const (
	// writerFileName names the file that is in a folder while a writer has its lock, or after a writer was killed.
	writerFileName = ".lock"
	// writerFileMode lets nobody read that file. Whoever can open a file can lock it, and a sandbox
	// that has the folder read-only must not be able to make other runs wait.
	writerFileMode = 0o200

	pollInterval = 100 * time.Millisecond
)

// writerLock is the open, locked file.
type writerLock struct{ file *os.File }

// Close removes the file while it is still locked, and then releases the lock.
func (l writerLock) Close() error {
	return errors.Join(os.Remove(l.file.Name()), l.file.Close())
}

// TryWriter takes the lock by which those who write to dir take turns, and fails at once if another has it.
// Only a process that may write to dir can take this lock. It is independent of the locks on dir itself.
func TryWriter(dir string) (io.Closer, error) {
	file, err := os.OpenFile(filepath.Join(dir, writerFileName), os.O_WRONLY|os.O_CREATE, writerFileMode)
	if err != nil {
		return nil, err
	}
	if err := lockOrClose(file, unix.LOCK_EX); err != nil {
		return nil, err
	}
	if !hasItsName(file) { // The previous writer removed it between the opening and the locking.
		return nil, errors.Join(unix.EWOULDBLOCK, file.Close())
	}
	return writerLock{file}, nil
}

// hasItsName reports whether an open file is still the one at its path.
func hasItsName(file *os.File) bool {
	opened, openedErr := file.Stat()
	named, namedErr := os.Stat(file.Name())
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}

// WaitForWriter takes the lock of TryWriter as soon as it can, or fails when ctx ends.
// If it has to wait, it calls onWait once.
func WaitForWriter(ctx context.Context, dir string, onWait func()) (io.Closer, error) {
	attempt := func() (io.Closer, error) {
		lock, err := TryWriter(dir)
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, err
		}
		return lock, backoff.Permanent(err)
	}
	announce := sync.OnceFunc(onWait)
	lock, err := backoff.Retry(ctx, attempt,
		backoff.WithBackOff(backoff.NewConstantBackOff(pollInterval)),
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(error, time.Duration) { announce() }))
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	return lock, nil
}

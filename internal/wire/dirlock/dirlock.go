// Package dirlock locks folders between processes, also across containers that share them.
// A lock lasts until it is closed or its process ends.
package dirlock

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// TryShared takes a lock on dir that others may share, and fails at once if there is an exclusive one.
func TryShared(dir string) (io.Closer, error) { return try(dir, unix.LOCK_SH) }

// TryExclusive takes an exclusive lock on dir, and fails at once if there is any other.
// Anyone who can read dir can make it fail, so no work should depend on it.
func TryExclusive(dir string) (io.Closer, error) { return try(dir, unix.LOCK_EX) }

func try(dir string, kind int) (io.Closer, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := lockOrClose(file, kind); err != nil {
		return nil, err
	}
	return file, nil
}

// lockOrClose locks a file without waiting. If that fails, it closes the file.
func lockOrClose(file *os.File, kind int) error {
	if err := unix.Flock(int(file.Fd()), kind|unix.LOCK_NB); err != nil {
		return errors.Join(err, file.Close())
	}
	return nil
}

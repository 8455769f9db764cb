// Package scratch makes temporary folders that do not pile up when their
// process is killed: each is locked while in use, and the next run removes
// those that nobody holds.
package scratch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const pattern = "glovebox-*.held"

// Dir is a private temporary folder.
type Dir struct {
	Path string
	lock *os.File
}

// New makes a folder in parent, after removing any that a dead process left there.
func New(parent string) (*Dir, error) {
	sweep(parent)
	path, err := os.MkdirTemp(parent, "glovebox-*")
	if err != nil {
		return nil, fmt.Errorf("making a temporary folder (set TMPDIR to a writable one): %w", err)
	}
	// It takes the name that sweep looks for only once it is locked.
	held := path + ".held"
	lock, err := hold(path)
	if err == nil {
		err = os.Rename(path, held)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("locking %s: %w", path, err), os.Remove(path))
	}
	return &Dir{Path: held, lock: lock}, nil
}

// Remove deletes the folder and all in it.
func (d *Dir) Remove() error {
	return errors.Join(os.RemoveAll(d.Path), d.lock.Close())
}

func sweep(parent string) {
	paths, _ := filepath.Glob(filepath.Join(parent, pattern))
	for _, path := range paths {
		if lock, err := hold(path); err == nil {
			_ = (&Dir{Path: path, lock: lock}).Remove() // it may be another user's
		}
	}
}

func hold(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Package worktree moves files into and out of a folder, and tells which have
// changed. It reaches each file from its parent's descriptor, so it follows no
// link, takes paths of any length, and spares the kernel repeated look-ups.
package worktree

import (
	"errors"
	"io/fs"
	"slices"

	"golang.org/x/sys/unix"
)

// The owner's permissions that a folder needs.
const (
	toRead  = 0o500
	toWrite = 0o700
)

const permissionBits = 0o7777

// folder is an open directory.
type folder struct {
	fd int
	// restoreMode is true if the folder had to be made readable, so that close must put its mode back.
	restoreMode bool
	mode        uint32
}

func openRoot(dir string, need uint32) (folder, error) {
	// The slash makes the kernel follow dir itself, if it is a link.
	root, err := folder{fd: unix.AT_FDCWD}.enter(dir+"/", need)
	if err != nil {
		return folder{}, &fs.PathError{Op: "opening", Path: dir, Err: err}
	}
	return root, nil
}

// enter opens a folder in f, first granting its owner what is needed. It
// returns ENOTDIR for anything else, a link to a folder included.
func (f folder) enter(name string, need uint32) (folder, error) {
	stat, err := f.stat(name)
	if err != nil {
		return folder{}, err
	}
	if kind(stat) != unix.S_IFDIR {
		return folder{}, unix.ENOTDIR
	}
	child := folder{mode: stat.Mode & permissionBits}
	if child.mode&need != need {
		// If the folder is not ours to change, the open says whether that matters.
		child.restoreMode = unix.Fchmodat(f.fd, name, child.mode|need, 0) == nil && need == toRead
	}
	child.fd, err = f.open(name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	return child, err
}

func (f folder) close() {
	if f.restoreMode {
		_ = unix.Fchmod(f.fd, f.mode)
	}
	_ = unix.Close(f.fd)
}

func (f folder) open(name string, flags int, mode uint32) (int, error) {
	return uninterrupted(func() (int, error) {
		return unix.Openat(f.fd, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, mode)
	})
}

func (f folder) stat(name string) (unix.Stat_t, error) {
	return uninterrupted(func() (stat unix.Stat_t, err error) {
		err = unix.Fstatat(f.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
		return stat, err
	})
}

// names lists a newly opened folder, in order.
func (f folder) names() ([]string, error) {
	var names []string
	buffer := make([]byte, 8<<10)
	for {
		n, err := uninterrupted(func() (int, error) { return unix.ReadDirent(f.fd, buffer) })
		if n <= 0 {
			slices.Sort(names)
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

// remove deletes whatever has that name, with all that is below it.
func (f folder) remove(name string) error {
	switch err := unix.Unlinkat(f.fd, name, 0); {
	case errors.Is(err, unix.ENOENT):
		return nil
	case !errors.Is(err, unix.EISDIR):
		return err
	}
	child, err := f.enter(name, toWrite)
	if err != nil {
		return err
	}
	defer child.close()
	if err := child.clear(); err != nil {
		return err
	}
	return unix.Unlinkat(f.fd, name, unix.AT_REMOVEDIR)
}

func (f folder) clear() error {
	names, err := f.names()
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := f.remove(name); err != nil {
			return err
		}
	}
	return nil
}

// replace calls create, clearing the way for it if the name is taken.
func (f folder) replace(name string, create func() error) error {
	if err := create(); !errors.Is(err, unix.EEXIST) {
		return err
	}
	if err := f.remove(name); err != nil {
		return err
	}
	return create()
}

func kind(stat unix.Stat_t) uint32 { return stat.Mode & unix.S_IFMT }

// isAbsent reports whether err says that a path leads nowhere.
func isAbsent(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) }

// uninterrupted repeats a call that a signal cut short, as happens on the
// network file systems behind some bind mounts.
func uninterrupted[T any](call func() (T, error)) (T, error) {
	for {
		if result, err := call(); !errors.Is(err, unix.EINTR) {
			return result, err
		}
	}
}

package worktree

import (
	"errors"
	"fmt"
	"io/fs"

	"golang.org/x/sys/unix"
)

// entry is something found in a folder.
type entry struct {
	parent     folder
	name, path string
	stat       unix.Stat_t
}

// walk visits all that is below f, parents first, in order of name. The visitor
// may return fs.SkipDir. What vanishes meanwhile is passed over, as is the
// inside of another user's private folder, which the agent cannot reach either.
func (f folder) walk(prefix string, visit func(entry) error) error {
	names, err := f.names()
	if err != nil && !isAbsent(err) {
		return fmt.Errorf("listing %q: %w", prefix, err)
	}
	for _, name := range names {
		e := entry{parent: f, name: name, path: prefix + name}
		e.stat, err = f.stat(name)
		if isUnreachable(err) {
			continue
		}
		if err != nil {
			return fmt.Errorf("looking at %q: %w", e.path, err)
		}
		if err = visit(e); err == nil && e.isFolder() {
			err = e.walk(visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

func (e entry) walk(visit func(entry) error) error {
	f, err := e.parent.enter(e.name, toRead)
	if isUnreachable(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("opening %q: %w", e.path, err)
	}
	defer f.close()
	return f.walk(e.path+"/", visit)
}

func (e entry) isFolder() bool { return kind(e.stat) == unix.S_IFDIR }

func (e entry) isFileOrLink() bool {
	return kind(e.stat) == unix.S_IFREG || kind(e.stat) == unix.S_IFLNK
}

// isUnreachable reports whether err says that a path leads nowhere, or through a folder that may not be entered.
func isUnreachable(err error) bool { return isAbsent(err) || errors.Is(err, unix.EACCES) }

// DiskUsage returns how many bytes of the disk are taken by what can be reached under dir.
func DiskUsage(dir string) (size int64, err error) {
	const blockSize = 512
	root, err := openRoot(dir, toRead)
	if err != nil {
		return 0, err
	}
	defer root.close()
	err = root.walk("", func(e entry) error {
		size += e.stat.Blocks * blockSize
		return nil
	})
	return size, err
}

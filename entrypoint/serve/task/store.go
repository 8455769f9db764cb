package task

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"syscall"
	"time"
)

// completedMarker is a file in a task's folder whose time is that of the task's end.
const completedMarker = ".completed"

var idPattern = regexp.MustCompile(`^t[0-9]+$`)

// Store holds the output that is too long for an answer, in a folder for each task.
type Store struct {
	Dir         string
	InlineLimit int64
	TTL         time.Duration
}

// use works in the folder. It makes it each time, since a task may have emptied
// /tmp, and refuses one that is a task's, which could lead root's writes astray.
func (s Store) use(do func(*os.Root) error) error {
	if err := os.MkdirAll(s.Dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	info, err := root.Stat(".")
	if err != nil {
		return err
	}
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != os.Geteuid() {
		return fmt.Errorf("%s belongs to user %d: set EXEC_OUTPUT_DIR to a new folder, or one of the service's user %d", s.Dir, owner, os.Geteuid())
	}
	return do(root)
}

func (s Store) create(task, name string) (file *os.File, err error) {
	err = s.use(func(root *os.Root) error {
		if err := root.MkdirAll(task, 0o755); err != nil {
			return err
		}
		file, err = root.OpenFile(path.Join(task, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		return err
	})
	return file, err
}

func (s Store) markCompleted(task string) error {
	return s.use(func(root *os.Root) error {
		if err := mark(root, task); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil // the task removed its own output
	})
}

func mark(root *os.Root, task string) error {
	return root.WriteFile(path.Join(task, completedMarker), fmt.Appendln(nil, time.Now().UTC().Format(time.RFC3339)), 0o644)
}

// sweep removes the output that has expired, and starts the clock for any that
// a service left unfinished when it was killed.
func (s Store) sweep(running func(task string) bool) error {
	return s.use(func(root *os.Root) error {
		entries, err := fs.ReadDir(root.FS(), ".")
		for _, entry := range entries {
			task := entry.Name()
			if !entry.IsDir() || !idPattern.MatchString(task) || running(task) {
				continue
			}
			if marker, missing := root.Stat(path.Join(task, completedMarker)); missing != nil {
				err = errors.Join(err, mark(root, task))
			} else if time.Since(marker.ModTime()) > s.TTL {
				err = errors.Join(err, root.RemoveAll(task))
			}
		}
		return err
	})
}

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

// completedMarker is a file in a task's folder. Its modification time says when the task ended.
const completedMarker = ".completed"

var idPattern = regexp.MustCompile(`^t[0-9]+$`)

// Store holds the output that is too long for an answer, in a folder for each task.
type Store struct {
	Dir         string
	InlineLimit int64
	TTL         time.Duration
}

// withRoot calls do with the store's folder. It creates that folder each time, since a task may have emptied /tmp.
// It refuses a folder of another user, who could fill it with links that redirect the service's writes.
func (s Store) withRoot(do func(*os.Root) error) error {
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

func (s Store) create(taskID, name string) (file *os.File, err error) {
	err = s.withRoot(func(root *os.Root) error {
		if err := root.MkdirAll(taskID, 0o755); err != nil {
			return err
		}
		file, err = root.OpenFile(path.Join(taskID, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		return err
	})
	return file, err
}

func (s Store) markCompleted(taskID string) error {
	return s.withRoot(func(root *os.Root) error {
		if err := writeMarker(root, taskID); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil // The task has removed its own output.
	})
}

func writeMarker(root *os.Root, taskID string) error {
	return root.WriteFile(path.Join(taskID, completedMarker), fmt.Appendln(nil, time.Now().UTC().Format(time.RFC3339)), 0o644)
}

// sweep removes the output that has expired. A service that was killed leaves
// folders without a marker. Each of those gets one now, so that it expires too.
func (s Store) sweep(isRunning func(taskID string) bool) error {
	return s.withRoot(func(root *os.Root) error {
		entries, err := fs.ReadDir(root.FS(), ".")
		for _, entry := range entries {
			taskID := entry.Name()
			if !entry.IsDir() || !idPattern.MatchString(taskID) || isRunning(taskID) {
				continue
			}
			if marker, statErr := root.Stat(path.Join(taskID, completedMarker)); statErr != nil {
				err = errors.Join(err, writeMarker(root, taskID))
			} else if time.Since(marker.ModTime()) > s.TTL {
				err = errors.Join(err, root.RemoveAll(taskID))
			}
		}
		return err
	})
}

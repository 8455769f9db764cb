package task

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
)

// output keeps one stream of a task. It stays in memory up to the store's limit. Past that, all of it moves to a file.
type output struct {
	store  Store
	taskID string
	name   string // stdout or stderr

	mu     sync.Mutex
	inline []byte
	file   *os.File
	size   int64 // how many bytes were kept
	err    error // why the rest was lost
}

// Write never fails, so that a full disk does not end the task.
func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err == nil {
		o.err = o.keep(p)
	}
	return len(p), nil
}

func (o *output) keep(p []byte) error {
	if o.file == nil {
		if o.size+int64(len(p)) <= o.store.InlineLimit {
			o.inline = append(o.inline, p...)
			o.size += int64(len(p))
			return nil
		}
		file, err := o.store.create(o.taskID, o.name)
		if err != nil {
			return err
		}
		if _, err := file.Write(o.inline); err != nil {
			return errors.Join(err, file.Close())
		}
		o.file = file
		o.inline = nil
	}
	n, err := o.file.Write(p)
	o.size += int64(n)
	return err
}

// close reports why output was lost, if any was.
func (o *output) close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.file != nil {
		o.err = errors.Join(o.err, o.file.Close(), o.store.markCompleted(o.taskID))
	}
	if o.err != nil {
		return fmt.Errorf("saving %s, of which only the first %d bytes were kept: %w", o.name, o.size, o.err)
	}
	return nil
}

// view describes the stream of a task that ended at completed, which is zero while the task runs.
func (o *output) view(completed time.Time) Stream {
	o.mu.Lock()
	defer o.mu.Unlock()
	expiry := completed.Add(o.store.TTL)
	switch {
	case o.file == nil:
		return Stream{Type: Inline, Content: new(string(o.inline)), Bytes: o.size}
	case completed.IsZero():
		return Stream{Type: InFile, Path: o.file.Name(), Bytes: o.size}
	case time.Now().Before(expiry):
		return Stream{Type: InFile, Path: o.file.Name(), Bytes: o.size, ExpiresAt: expiry}
	default:
		return Stream{Type: Expired, Bytes: o.size, ExpiredAt: expiry}
	}
}

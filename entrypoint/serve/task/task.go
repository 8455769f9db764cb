package task

import (
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/entrypoint/process"
)

// retention is how long a task stays in the table after its end was first seen.
const retention = 10 * time.Minute

// task is one script that was started.
type task struct {
	id      string
	mode    Mode
	cwd     string
	preview string // the script's first characters
	started time.Time

	session        *process.Session
	stdout, stderr *output
	// done is closed once the script has ended and its output is saved.
	done     chan struct{}
	stopping sync.Once

	mu        sync.Mutex
	completed time.Time
	// observed is when a client first saw that the task had completed.
	observed time.Time
	exit     unix.WaitStatus
	killed   bool
	// outputErr says why some of the output was lost.
	outputErr error
}

// watch waits for the script to end, and records how it did.
func (t *task) watch() {
	exit := t.session.Wait()
	outputErr := errors.Join(t.stdout.close(), t.stderr.close())
	t.mu.Lock()
	defer t.mu.Unlock()
	t.completed = time.Now()
	t.exit = exit
	t.outputErr = outputErr
	close(t.done)
}

func (t *task) status() Status {
	select {
	case <-t.done:
		return Completed
	default:
		return Running
	}
}

// kill ends the task's processes and waits until they are gone. It reports whether the task was still running.
func (t *task) kill() bool {
	t.mu.Lock()
	running := t.status() == Running
	t.killed = t.killed || running
	t.mu.Unlock()
	t.stopping.Do(t.session.Stop) // Even a completed task may have left something in the background.
	return running
}

// observe notes that a client has asked for the task, and reports whether it is the first to do so since the task ended.
func (t *task) observe() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	first := t.status() == Completed && t.observed.IsZero()
	if first {
		t.observed = time.Now()
	}
	return first
}

// recordExpiry returns when the task leaves the table, or zero if that is not yet known. The caller must hold the lock.
func (t *task) recordExpiry() time.Time {
	if t.observed.IsZero() {
		return time.Time{}
	}
	return t.observed.Add(retention).UTC()
}

func (t *task) summary() Summary {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Summary{
		Ticket:          Ticket{ID: t.id, Status: t.status()},
		Mode:            t.mode,
		Cwd:             t.cwd,
		ScriptPreview:   t.preview,
		StartedAt:       t.started.UTC(),
		CompletedAt:     t.completed.UTC(),
		RecordExpiresAt: t.recordExpiry(),
	}
}

func (t *task) view() View {
	t.mu.Lock()
	defer t.mu.Unlock()
	v := View{
		ID:              t.id,
		Status:          t.status(),
		Mode:            t.mode,
		Cwd:             t.cwd,
		Killed:          t.killed,
		StartedAt:       t.started.UTC(),
		CompletedAt:     t.completed.UTC(),
		ObservedAt:      t.observed.UTC(),
		RecordExpiresAt: t.recordExpiry(),
		Stdout:          t.stdout.view(t.completed.UTC()),
		Stderr:          t.stderr.view(t.completed.UTC()),
	}
	if v.Status == Running {
		return v
	}
	v.DurationMS = new(t.completed.Sub(t.started).Milliseconds())
	v.ExitCode = new(t.exit.ExitStatus())
	if t.exit.Signaled() {
		v.Signal = t.exit.Signal().String()
	}
	if t.outputErr != nil {
		v.Error = t.outputErr.Error()
	}
	return v
}

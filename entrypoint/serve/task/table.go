// Package task runs the exec service's scripts, and keeps their state and output.
package task

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/glovebox/glovebox/entrypoint/process"
)

// ErrUnknown is the error for an ID that is not in the table.
var ErrUnknown = errors.New("there is no such task")

// Table holds the tasks that are running, and the completed ones that a client may still ask about.
type Table struct {
	processes *process.Supervisor
	user      User
	store     Store
	lastID    atomic.Int64

	mu    sync.Mutex
	tasks map[string]*task
}

// NewTable returns an empty table.
func NewTable(processes *process.Supervisor, user User, store Store) *Table {
	t := &Table{processes: processes, user: user, store: store, tasks: map[string]*task{}}
	// An ID from before a restart must not name another task, or its output folder.
	t.lastID.Store(time.Now().UnixMicro())
	return t
}

// Exec starts a task, and waits for as long as the request says. A task that
// ends by then leaves the table. Any other keeps running, even if ctx ends.
func (t *Table) Exec(ctx context.Context, r Request) (Outcome, error) {
	r, err := r.complete(t.user)
	if err != nil {
		return nil, err
	}
	task, err := t.start(r)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.E2BIG) {
		return nil, invalid("%v", err)
	}
	if err != nil {
		return nil, err
	}
	if r.wait() == 0 {
		return Ticket{task.id, Running}, nil
	}
	select {
	case <-task.done:
		t.remove(task.id)
		view := task.view()
		view.ID = ""
		return view, nil
	case <-time.After(r.wait()):
	case <-ctx.Done():
	}
	return Ticket{task.id, Running}, nil
}

func (t *Table) start(r Request) (*task, error) {
	id := fmt.Sprint("t", t.lastID.Add(1))
	task := &task{
		id:      id,
		mode:    r.Mode,
		cwd:     r.Cwd,
		preview: fmt.Sprintf("%.200s", r.Script),
		started: time.Now(),
		stdout:  &output{store: t.store, taskID: id, name: "stdout"},
		stderr:  &output{store: t.store, taskID: id, name: "stderr"},
		done:    make(chan struct{}),
	}
	command := r.command(t.user)
	command.Stdout = task.stdout
	command.Stderr = task.stderr

	// The lock is taken before the task starts, so that a sweep never finds the output of a task that is not in the table.
	t.mu.Lock()
	defer t.mu.Unlock()
	var err error
	if task.session, err = t.processes.Start(command); err != nil {
		return nil, err
	}
	t.tasks[id] = task
	go task.watch()
	return task, nil
}

// Status returns a task with its output so far. The first call that finds it
// completed starts its last ten minutes in the table.
func (t *Table) Status(id string) (View, error) {
	task, err := t.find(id)
	if err != nil {
		return View{}, err
	}
	if task.observe() {
		time.AfterFunc(retention, func() { t.remove(id) })
	}
	return task.view(), nil
}

// List returns the tasks that have that status, or all tasks if the status is empty.
func (t *Table) List(status Status) (Listing, error) {
	if status != "" && status != Running && status != Completed {
		return Listing{}, invalid("status is %.100q: use running or completed", status)
	}
	list := Listing{Tasks: []Summary{}}
	for _, task := range t.all() {
		if summary := task.summary(); status == "" || summary.Status == status {
			list.Tasks = append(list.Tasks, summary)
		}
	}
	return list, nil
}

// Kill ends a task with its children, and waits for that unless ctx ends.
func (t *Table) Kill(ctx context.Context, id string) (Kill, error) {
	task, err := t.find(id)
	if err != nil {
		return Kill{}, err
	}
	killed := task.kill()
	select {
	case <-task.done:
	case <-ctx.Done():
	}
	view := task.view()
	return Kill{Ticket: Ticket{id, view.Status}, Killed: killed, AlreadyCompleted: !killed, Result: view}, nil
}

// KillAll kills every running task at once.
func (t *Table) KillAll() {
	var killing sync.WaitGroup
	for _, task := range t.all() {
		if task.status() == Running {
			killing.Go(func() { task.kill() })
		}
	}
	killing.Wait()
}

// Sweep removes the output files that have expired, including those from before a restart.
func (t *Table) Sweep() error {
	return t.store.sweep(func(id string) bool {
		task, err := t.find(id)
		return err == nil && task.status() == Running
	})
}

func (t *Table) find(id string) (*task, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if task, ok := t.tasks[id]; ok {
		return task, nil
	}
	return nil, fmt.Errorf("%w as %.100q: a task is forgotten ten minutes after its end was seen, and at a restart", ErrUnknown, id)
}

func (t *Table) all() []*task {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.SortedFunc(maps.Values(t.tasks), func(a, b *task) int { return a.started.Compare(b.started) })
}

func (t *Table) remove(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.tasks, id)
}

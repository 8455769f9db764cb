package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"
)

// ErrHandBack from a handler returns its job to the queue for any worker to take at once.
var ErrHandBack = errors.New("the job was handed back")

// Handler does a job. After an error the job is tried again later. If the
// lease is lost, ctx ends with ErrLeaseLost.
type Handler func(ctx context.Context, turn *Turn) error

// Role is how a process works on a task.
type Role struct {
	Workers int
	Handle  Handler
}

// Crew is a set of workers that stop together.
type Crew struct{ client *river.Client[*sql.Tx] }

// Start puts workers on the given tasks, until Stop.
func (q *Queue) Start(ctx context.Context, roles map[Task]Role) (*Crew, error) {
	config := &river.Config{
		Logger: q.log, Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{},
		JobTimeout: -1, FetchCooldown: cooldown, FetchPollInterval: pollInterval,
		CompletedJobRetentionPeriod: time.Minute, // the store remembers what was done
	}
	river.AddWorker(config.Workers, &worker{queue: q, roles: roles})
	for task, role := range roles {
		config.Queues[string(task)] = river.QueueConfig{MaxWorkers: role.Workers}
	}
	client, err := river.NewClient(q.db.River, config)
	if err == nil {
		err = client.Start(context.WithoutCancel(ctx))
	}
	if err != nil {
		return nil, fmt.Errorf("starting the queue's workers: %w", err)
	}
	return &Crew{client}, nil
}

// Stop takes no more jobs, and waits until those in hand are done or ctx ends.
func (c *Crew) Stop(ctx context.Context) error { return c.client.Stop(ctx) }

type worker struct {
	river.WorkerDefaults[Job]
	queue *Queue
	roles map[Task]Role
}

func (w *worker) Work(ctx context.Context, job *river.Job[Job]) error {
	ctx, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	turn := &Turn{Subject: job.Args.Subject, Failures: job.Attempt - 1, db: w.queue.db, job: job.ID}
	go turn.keepLease(ctx, lose)

	err := w.roles[job.Args.Task].Handle(ctx, turn)
	if errors.Is(err, ErrHandBack) {
		return river.JobSnooze(0)
	}
	return err
}

func (*worker) NextRetry(job *river.Job[Job]) time.Time {
	return time.Now().Add(min(time.Second<<min(job.Attempt-1, 16), longestPause))
}

// Package queue is River with leases. River hands out jobs durably, but learns of
// a worker's death only after the job's timeout, which for a run is hours. Here
// a worker keeps renewing a lease, and a job whose lease runs out is handed out again.
package queue

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"github.com/glovebox/glovebox/internal/bot/database"
)

const (
	// With pauses of up to longestPause, a failing job is tried for about a day.
	maxAttempts  = 300
	longestPause = 5 * time.Minute
	// River tells workers of new jobs at most this often, and they also look every pollInterval.
	cooldown     = 10 * time.Millisecond
	pollInterval = 500 * time.Millisecond
)

// Task is a kind of job. Each has its own workers, so that none waits for another.
type Task string

// Job is a task to do for one row of the database.
type Job struct {
	Task    Task  `json:"task"`
	Subject int64 `json:"subject"`
}

// Kind implements [river.JobArgs].
func (Job) Kind() string { return "glovebox" }

// Queue is safe for concurrent use.
type Queue struct {
	db     *database.DB
	log    *slog.Logger
	client *river.Client[*sql.Tx]
}

// New returns the queue in db. River's own warnings go to log.
func New(db *database.DB, log *slog.Logger) (*Queue, error) {
	client, err := river.NewClient(db.River, &river.Config{Logger: log, MaxAttempts: maxAttempts, FetchCooldown: cooldown})
	if err != nil {
		return nil, fmt.Errorf("opening the queue: %w", err)
	}
	return &Queue{db: db, log: log, client: client}, nil
}

// Add queues jobs if tx commits. Each is done at least once.
func (q *Queue) Add(ctx context.Context, tx database.Tx, jobs ...Job) error {
	if len(jobs) == 0 {
		return nil
	}
	params := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		params[i] = river.InsertManyParams{Args: job, InsertOpts: &river.InsertOpts{Queue: string(job.Task)}}
	}
	if _, err := q.client.InsertManyTx(ctx, tx.SQL, params); err != nil {
		return fmt.Errorf("queueing work: %w", err)
	}
	return nil
}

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
	// With pauses of up to maxRetryDelay, a failing job is tried for about a day.
	maxAttempts   = 300
	maxRetryDelay = 5 * time.Minute
	// fetchCooldown is the shortest time between two of River's notices to the workers that there are new jobs.
	fetchCooldown = 10 * time.Millisecond
	// heartbeatsPerLease is how many times a worker renews its lease within the lease's length.
	heartbeatsPerLease = 10
)

// Config holds the queue's times. Each must be above zero, and the same in all processes that share a database.
type Config struct {
	// Lease is how long a worker may be silent before its job goes to another.
	Lease time.Duration
	// RetryDelay is the pause after a job's first failure. It doubles with each further one, up to five minutes.
	RetryDelay time.Duration
	// PollInterval is how often workers check for jobs that they were not told of, such as those that are due for a retry.
	PollInterval time.Duration
}

// DefaultConfig returns the times that suit a real service.
func DefaultConfig() Config {
	return Config{Lease: 20 * time.Second, RetryDelay: time.Second, PollInterval: 500 * time.Millisecond}
}

// Heartbeat is how often a lease is renewed, and how often Rescue should be called.
func (c Config) Heartbeat() time.Duration { return c.Lease / heartbeatsPerLease }

// Name names the queue for one kind of job. Each has its own workers, so that no kind waits for another.
type Name string

// Job is work to do for one row of the database, which is its subject.
type Job struct {
	Queue   Name  `json:"task"`
	Subject int64 `json:"subject"`
}

// Kind implements [river.JobArgs].
func (Job) Kind() string { return "glovebox" }

// Queue is safe for concurrent use.
type Queue struct {
	db     *database.DB
	config Config
	log    *slog.Logger
	client *river.Client[*sql.Tx]
}

// New returns the queue in db. River's own warnings go to log.
func New(db *database.DB, config Config, log *slog.Logger) (*Queue, error) {
	client, err := river.NewClient(db.River, &river.Config{Logger: log, MaxAttempts: maxAttempts, FetchCooldown: fetchCooldown})
	if err != nil {
		return nil, fmt.Errorf("opening the queue: %w", err)
	}
	return &Queue{db: db, config: config, log: log, client: client}, nil
}

// Add queues jobs if tx commits. Each is done at least once.
func (q *Queue) Add(ctx context.Context, tx database.Tx, jobs ...Job) error {
	if len(jobs) == 0 {
		return nil
	}
	params := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		params[i] = river.InsertManyParams{Args: job, InsertOpts: &river.InsertOpts{Queue: string(job.Queue)}}
	}
	if _, err := q.client.InsertManyTx(ctx, tx.SQL, params); err != nil {
		return fmt.Errorf("queueing work: %w", err)
	}
	return nil
}

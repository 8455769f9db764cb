package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/glovebox/glovebox/internal/bot/database"
)

// ErrLeaseLost means that the job is, or will soon be, another worker's.
var ErrLeaseLost = errors.New("the worker has lost its lease on the job")

// Lease is one worker's hold on a job.
type Lease struct {
	Subject int64
	// Failures counts the errors that earlier attempts ended in, since the job was last rescued.
	Failures int

	queue *Queue
	job   int64
}

// Confirm returns nil if the job is this worker's for a whole lease from now.
func (l *Lease) Confirm(ctx context.Context) error {
	// A lease that has run out stays so, which keeps this from racing with Rescue.
	held, err := l.queue.db.Exec(ctx, `
		INSERT INTO leases (job, held_until) SELECT id, now_ms() + $2 FROM river_job WHERE id = $1 AND state = 'running'
		ON CONFLICT (job) DO UPDATE SET held_until = excluded.held_until WHERE leases.held_until >= now_ms()`,
		l.job, l.queue.config.Lease.Milliseconds())
	if err != nil {
		return fmt.Errorf("renewing a lease: %w", err)
	}
	if held == 0 {
		return ErrLeaseLost
	}
	return nil
}

// keepRenewing renews the lease until ctx ends, and calls cancel if the lease is lost. The first renewal comes
// after one heartbeat, so a quick job costs no write. Rescue starts the lease of a job that has none yet.
func (l *Lease) keepRenewing(ctx context.Context, cancel context.CancelCauseFunc) {
	heartbeat := l.queue.config.Heartbeat()
	// Without the database a worker stops before its lease runs out, and so before another worker begins.
	timeout := l.queue.config.Lease - 2*heartbeat
	watchdog := time.AfterFunc(timeout, func() { cancel(ErrLeaseLost) })
	defer watchdog.Stop()
	for beats := time.Tick(heartbeat); ; {
		select {
		case <-ctx.Done():
			return
		case <-beats:
		}
		asked := time.Now()
		if err := l.Confirm(ctx); err == nil {
			watchdog.Reset(timeout - time.Since(asked))
		} else if errors.Is(err, ErrLeaseLost) {
			cancel(err)
		}
	}
}

// Rescue queues anew the jobs whose leases have run out, and returns them. Each
// gets a new ID in River, so that nothing its last worker still does can touch it.
func (q *Queue) Rescue(ctx context.Context) (jobs []Job, err error) {
	err = q.db.Transact(ctx, func(tx database.Tx) error {
		if err := tx.Lock(ctx, "glovebox rescue"); err != nil {
			return err
		}
		if err := q.matchLeases(ctx, tx); err != nil {
			return err
		}
		expired, err := database.Column[int64](ctx, tx.Conn, `SELECT job FROM leases WHERE held_until < now_ms()`)
		if err != nil {
			return err
		}
		for _, id := range expired {
			job, err := q.withdraw(ctx, tx, id)
			if err != nil {
				return err
			}
			jobs = append(jobs, job)
		}
		return q.Add(ctx, tx, jobs...)
	})
	if err != nil {
		return nil, fmt.Errorf("looking for the jobs of dead workers: %w", err)
	}
	return jobs, nil
}

// matchLeases leaves one lease for each running job.
func (q *Queue) matchLeases(ctx context.Context, tx database.Tx) error {
	if _, err := tx.Exec(ctx, `DELETE FROM leases WHERE job NOT IN (SELECT id FROM river_job WHERE state = 'running')`); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO leases (job, held_until) SELECT id, now_ms() + $1 FROM river_job WHERE state = 'running'
		ON CONFLICT (job) DO NOTHING`, q.config.Lease.Milliseconds())
	return err
}

// withdraw deletes a job and returns it. It uses SQL, since River's client will not delete a running job.
func (q *Queue) withdraw(ctx context.Context, tx database.Tx, id int64) (job Job, err error) {
	row, err := q.client.JobGetTx(ctx, tx.SQL, id)
	if err != nil {
		return job, err
	}
	if err := json.Unmarshal(row.EncodedArgs, &job); err != nil {
		return job, err
	}
	_, err = tx.Exec(ctx, `DELETE FROM river_job WHERE id = $1`, id)
	return job, err
}

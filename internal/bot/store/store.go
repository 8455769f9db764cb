// Package store is what the bot remembers: deliveries, runs and spend. Each
// change of state queues the work that follows from it in the same transaction,
// so a crash can repeat a step but never drop one.
//
//	delivery ─Triage─► waiting ─► ready ─Work─► running ─► ended ─Report─►
//	                      ▲                       │          ▲
//	                      └───── approved ───── held ────────┘
//
// Everything belongs to a repository by its ID, never by its name.
//
// A run waits for its thread and for room in its repository, and is ready while it waits for a worker.
// One that is held for approval takes up neither its thread nor any room.
package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/bot/queue"
)

// The tasks that the store queues.
const (
	Triage queue.Task = "triage" // see what a delivery calls for
	Work   queue.Task = "run"    // carry out a run
	Report queue.Task = "report" // see that GitHub shows how a run ended
)

// ErrGone means that a row does not exist, or has moved past the step that was asked for.
var ErrGone = errors.New("there is no such delivery or run at this step")

// Store is safe for concurrent use, also by several processes.
type Store struct {
	db          *database.DB
	queue       *queue.Queue
	runsPerRepo int
	inbox       inbox
}

// New returns a store that lets each repository have runsPerRepo runs at once.
func New(db *database.DB, q *queue.Queue, runsPerRepo int) *Store {
	return &Store{db: db, queue: q, runsPerRepo: runsPerRepo}
}

// change alters a repository's line of runs, one caller at a time, and then lets through those whose turn has come.
func (s *Store) change(ctx context.Context, repo installed.Repo, alter func(database.Tx) error) error {
	return s.db.TransactBehind(ctx, func(tx database.Tx) error { return s.changeIn(ctx, tx, repo, alter) })
}

func (s *Store) changeIn(ctx context.Context, tx database.Tx, repo installed.Repo, alter func(database.Tx) error) error {
	if err := tx.Lock(ctx, fmt.Sprint("repository ", repo.ID)); err != nil {
		return err
	}
	if err := alter(tx); err != nil {
		return err
	}
	return s.dispatch(ctx, tx, repo)
}

// DispatchAll readies every waiting run whose turn has come. Each change does that for its own
// repository, so this finds only runs that a migration or the operator has moved to another line.
func (s *Store) DispatchAll(ctx context.Context) error {
	ids, err := database.Column[int64](ctx, s.db.Conn, `SELECT DISTINCT repo_id FROM runs WHERE ended_at IS NULL AND state = 'waiting'`)
	for _, id := range ids {
		err = errors.Join(err, s.change(ctx, installed.Repo{ID: id}, func(database.Tx) error { return nil }))
	}
	return err
}

// dispatch readies the oldest runs that are first on their threads, as far as the repository has room.
func (s *Store) dispatch(ctx context.Context, tx database.Tx, repo installed.Repo) error {
	var open, busy int
	err := tx.Row(ctx, `SELECT COUNT(*), COUNT(*) FILTER (WHERE state <> 'waiting') FROM runs WHERE repo_id = $1 AND ended_at IS NULL AND state <> 'held'`,
		repo.ID).Scan(&open, &busy)
	if err != nil || busy >= min(open, s.runsPerRepo) {
		return err
	}
	ready, err := database.Column[int64](ctx, tx.Conn, `
		UPDATE runs SET state = 'ready' WHERE seq IN (
			SELECT seq FROM runs r WHERE repo_id = $1 AND ended_at IS NULL AND state = 'waiting'
			AND NOT EXISTS (SELECT 1 FROM runs o WHERE o.repo_id = r.repo_id AND o.thread = NULLIF(r.thread, 0) AND o.ended_at IS NULL AND o.state <> 'held'
				AND (o.state <> 'waiting' OR (o.asked_at, o.arrival) < (r.asked_at, r.arrival)))
			AND NOT EXISTS (SELECT 1 FROM deliveries d WHERE d.repo_id = r.repo_id AND d.thread = NULLIF(r.thread, 0) AND d.payload IS NOT NULL AND d.holds_place
				AND (d.asked_at, d.seq) < (r.asked_at, r.arrival))
			ORDER BY asked_at, arrival LIMIT $2)
		RETURNING seq`, repo.ID, s.runsPerRepo-busy)
	if err != nil {
		return err
	}
	return s.queue.Add(ctx, tx, jobs(Work, ready...)...)
}

func jobs(task queue.Task, subjects ...int64) []queue.Job {
	list := make([]queue.Job, len(subjects))
	for i, subject := range subjects {
		list[i] = queue.Job{Task: task, Subject: subject}
	}
	return list
}

// touched turns a statement that found no row into ErrGone.
func touched(rows int64, err error) error {
	if err == nil && rows == 0 {
		return ErrGone
	}
	return err
}

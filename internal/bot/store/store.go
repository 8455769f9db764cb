// Package store is what the bot remembers: deliveries, runs, spend and pull requests.
// Each change of state queues the work that follows from it in the same transaction,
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

// These are the queues that the store adds jobs to.
const (
	Triage queue.Name = "triage" // see what a delivery calls for
	Work   queue.Name = "run"    // carry out a run
	Report queue.Name = "report" // see that GitHub shows how a run ended
)

// ErrGone means that a row does not exist, or has moved past the step that was asked for.
var ErrGone = errors.New("there is no such delivery or run at this step")

// Store is safe for concurrent use, also by several processes.
type Store struct {
	db          *database.DB
	queue       *queue.Queue
	runsPerRepo int
	inbox       inbox
	tallies     tallyCache
}

// New returns a store that lets each repository have runsPerRepo runs at once.
func New(db *database.DB, q *queue.Queue, runsPerRepo int) *Store {
	return &Store{db: db, queue: q, runsPerRepo: runsPerRepo, tallies: newTallyCache()}
}

// updateRuns calls alter while it holds the repository's lock, and then queues the runs that no longer have to wait.
func (s *Store) updateRuns(ctx context.Context, repo installed.Repo, alter func(database.Tx) error) error {
	return s.db.TransactLowPriority(ctx, func(tx database.Tx) error { return s.updateRunsIn(ctx, tx, repo, alter) })
}

func (s *Store) updateRunsIn(ctx context.Context, tx database.Tx, repo installed.Repo, alter func(database.Tx) error) error {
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
		err = errors.Join(err, s.updateRuns(ctx, installed.Repo{ID: id}, func(database.Tx) error { return nil }))
	}
	return err
}

// openInRepo selects the runs of repository $1 that have not ended. The last two conditions mean the same. With the
// last alone, SQLite would take an index of all the repository's runs, and read its whole history for each new run.
const openInRepo = `repo_id = $1 AND status = '' AND ended_at IS NULL`

// dispatch readies the oldest runs that are first on their threads, as far as the repository has room.
func (s *Store) dispatch(ctx context.Context, tx database.Tx, repo installed.Repo) error {
	var open, busy int
	err := tx.Row(ctx, `SELECT COUNT(*), COUNT(*) FILTER (WHERE state <> 'waiting') FROM runs WHERE `+openInRepo+` AND state <> 'held'`,
		repo.ID).Scan(&open, &busy)
	if err != nil || busy >= min(open, s.runsPerRepo) {
		return err
	}
	ready, err := database.Column[int64](ctx, tx.Conn, `
		UPDATE runs SET state = 'ready' WHERE seq IN (
			SELECT seq FROM runs r WHERE `+openInRepo+` AND state = 'waiting'
			AND NOT EXISTS (SELECT 1 FROM runs o WHERE o.repo_id = r.repo_id AND o.thread = NULLIF(r.thread, 0) AND o.ended_at IS NULL AND o.state <> 'held'
				AND (o.state <> 'waiting' OR (o.asked_at, o.arrival, o.seq) < (r.asked_at, r.arrival, r.seq)))
			AND NOT EXISTS (SELECT 1 FROM deliveries d WHERE d.repo_id = r.repo_id AND d.thread = NULLIF(r.thread, 0) AND d.payload IS NOT NULL AND d.holds_place
				AND (d.asked_at, d.seq) < (r.asked_at, r.arrival))
			ORDER BY asked_at, arrival, seq LIMIT $2)
		RETURNING seq`, repo.ID, s.runsPerRepo-busy)
	if err != nil {
		return err
	}
	return s.queue.Add(ctx, tx, jobs(Work, ready...)...)
}

func jobs(name queue.Name, subjects ...int64) []queue.Job {
	list := make([]queue.Job, len(subjects))
	for i, subject := range subjects {
		list[i] = queue.Job{Queue: name, Subject: subject}
	}
	return list
}

// requireRows turns a statement that found no row into ErrGone.
func requireRows(rows int64, err error) error {
	if err == nil && rows == 0 {
		return ErrGone
	}
	return err
}

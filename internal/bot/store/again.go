package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/event"
	"github.com/glovebox/glovebox/internal/github"
)

// ScheduleEvent is the Origin.Event of a task's run.
const ScheduleEvent = "schedule"

// Repeat settles a button's delivery by asking again for an earlier run, as actor.
func (s *Store) Repeat(ctx context.Context, d Delivery, earlier Run, actor event.Actor) error {
	return s.change(ctx, d.Repo, func(tx database.Tx) error {
		if err := settle(ctx, tx, d); err != nil {
			return err
		}
		return addLast(ctx, tx, d, earlier.Origin, actor)
	})
}

// Retry asks again for an earlier run, under a new ID, which it returns. While
// that run is open, a second call returns it and starts none.
func (s *Store) Retry(ctx context.Context, earlier Run, id string, actor event.Actor) (string, error) {
	o := earlier.Origin
	if o.GUID = "retry of " + earlier.ID; o.Task != "" {
		return s.addOnce(ctx, o, id, actor, `task = $2`, o.Task)
	}
	return s.addOnce(ctx, o, id, actor, `delivery = $2`, o.GUID)
}

// StartTask queues a run of a task and returns its ID, or returns that of the task's
// open run. The actor is zero when the clock asks. A second call with one ID starts nothing.
func (s *Store) StartTask(ctx context.Context, installation int64, repo github.Repo, task, id string, actor event.Actor) (string, error) {
	o := Origin{Installation: installation, Repo: repo, Event: ScheduleEvent, Payload: []byte("{}"), Task: task}
	return s.addOnce(ctx, o, id, actor, `task = $2`, task)
}

// addOnce adds a run unless the repository has an open one for which a condition on $2 holds.
func (s *Store) addOnce(ctx context.Context, o Origin, id string, actor event.Actor, same, value string) (string, error) {
	err := s.change(ctx, o.Repo, func(tx database.Tx) error {
		err := tx.Row(ctx, `SELECT id FROM runs WHERE repo = $1 AND ended_at IS NULL AND `+same+` UNION ALL SELECT id FROM runs WHERE id = $3`,
			o.Repo.String(), value, id).Scan(&id)
		if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		return addLast(ctx, tx, Delivery{Origin: o, RunID: id}, o, actor)
	})
	return id, err
}

// addLast puts a run at the end of its thread's line. A click has no time by GitHub's clock, and ours cannot be compared with that.
func addLast(ctx context.Context, tx database.Tx, d Delivery, o Origin, actor event.Actor) error {
	var last int64
	err := tx.Row(ctx, `
		SELECT COALESCE(MAX(asked_at), 0) FROM (
			SELECT asked_at FROM runs WHERE repo = $1 AND thread = $2 AND ended_at IS NULL
			UNION ALL SELECT asked_at FROM deliveries WHERE repo = $1 AND thread = $2 AND payload IS NOT NULL) AS line`,
		d.Repo.String(), o.Thread).Scan(&last)
	if err != nil {
		return err
	}
	d.AskedAt = time.UnixMilli(last + 1)
	return addRun(ctx, tx, d, o, actor)
}

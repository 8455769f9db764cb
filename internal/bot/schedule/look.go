package schedule

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/bot/app"
	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/settings"
)

const (
	readAllInterval = time.Hour
	// lease is how long a look may go without writing before another replica takes over.
	lease = 10 * time.Minute
	// restPerRepository follows each look. It holds looks to about a fifth of an installation's
	// smallest API limit, however often webhooks ask for all its repositories.
	restPerRepository = 100 * time.Millisecond
	firstBackoff      = time.Minute
	maxDoublings      = 5
	releaseTimeout    = 5 * time.Second
)

var errOvertaken = errors.New("another replica has taken over, or the App was uninstalled")

// look is one replica's turn at reading an installation.
type look struct {
	*Scheduler
	id           string
	installation app.Installation
	sharedNode   string
	readAllAt    int64
	failures     int

	survey *app.Survey
	owner  app.Repository // its .github repository; zero if there is none
	read   int            // how many repositories so far
}

type mark struct{ node, mark string }

// Look reads what is marked or overdue, in each installation that no other replica is reading.
// One that fails keeps its tasks and its marks, and is tried again after a pause that doubles.
func (s *Scheduler) Look(ctx context.Context) error {
	waiting, err := database.Column[int64](ctx, s.config.DB.Conn, `SELECT id FROM schedule_installations WHERE `+wantsLook, s.in(0))
	for _, id := range waiting {
		if lookErr := s.lookAt(ctx, id); lookErr != nil {
			err = errors.Join(err, fmt.Errorf("installation %d: %w", id, lookErr))
		}
	}
	return err
}

// wantsLook is the condition for a look at the time $1.
const wantsLook = `not_before <= $1 AND (read_all_at <= $1 OR id IN (SELECT installation FROM schedule_marks))`

func (s *Scheduler) lookAt(ctx context.Context, installation int64) error {
	l := &look{Scheduler: s, id: rand.Text(), installation: app.Installation{ID: installation}}
	err := s.config.DB.Row(ctx, `UPDATE schedule_installations SET look = $2, not_before = $3 WHERE id = $4 AND `+wantsLook+`
		RETURNING owner, shared_node, read_all_at, failures`, s.in(0), l.id, s.in(lease), installation).
		Scan(&l.installation.Owner, &l.sharedNode, &l.readAllAt, &l.failures)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	l.survey, err = s.config.App.Survey(ctx, installation)
	if errors.Is(err, app.ErrNoAccess) {
		s.config.Log.Info("the App is uninstalled or suspended, so its scheduled tasks are dropped", "owner", l.installation.Owner, "reason", err)
		return s.forget(ctx, installation)
	}
	if err == nil {
		err = l.run(ctx)
	}
	if err == nil || errors.Is(err, errOvertaken) {
		return nil
	}
	return errors.Join(err, l.giveUp(ctx))
}

func (l *look) run(ctx context.Context) error {
	marks, err := database.Structs(ctx, l.config.DB.Conn, func(m *mark) []any { return []any{&m.node, &m.mark} },
		`SELECT node, mark FROM schedule_marks WHERE installation = $1`, l.installation.ID)
	if err != nil {
		return err
	}
	var nodes []string
	for _, m := range marks {
		nodes = append(nodes, m.node)
	}
	all := l.readAllAt <= l.in(0) || slices.Contains(nodes, "") || slices.Contains(nodes, l.sharedNode)
	if all {
		if nodes, l.sharedNode, err = l.survey.Nodes(ctx); err != nil {
			return err
		}
		l.readAllAt = l.in(readAllInterval)
	}
	if err := l.readOwner(ctx); err != nil {
		return err
	}
	for batch := range slices.Chunk(nodes, app.SurveyBatch) {
		if err := l.readBatch(ctx, batch); err != nil {
			return err
		}
	}
	return l.finish(ctx, all, marks)
}

func (l *look) readOwner(ctx context.Context) error {
	if l.sharedNode == "" {
		return nil
	}
	found, err := l.survey.Read(ctx, []string{l.sharedNode})
	if err != nil || len(found) == 0 {
		return err
	}
	l.owner = found[0]
	return l.write(ctx, func(tx database.Tx) error { return l.store(ctx, tx, l.owner) })
}

func (l *look) readBatch(ctx context.Context, nodes []string) error {
	found, err := l.survey.Read(ctx, nodes)
	if err != nil {
		return err
	}
	l.read += len(nodes)
	for _, r := range found {
		if strings.EqualFold(r.Name.Name, settings.OwnerRepository) { // it is new, or newly named so
			l.readAllAt = 0
		}
	}
	return l.write(ctx, func(tx database.Tx) error {
		for _, r := range found {
			if err := l.store(ctx, tx, r); err != nil {
				return err
			}
		}
		return nil
	})
}

// finish drops the tasks that the look was to see and did not, and the marks that it has dealt with.
func (l *look) finish(ctx context.Context, all bool, marks []mark) error {
	const dropUnseen = `DELETE FROM schedule_tasks WHERE installation = $1 AND look <> $2`
	return l.write(ctx, func(tx database.Tx) error {
		for _, m := range marks {
			if _, err := tx.Exec(ctx, dropUnseen+` AND node = $3`, l.installation.ID, l.id, m.node); err != nil {
				return err
			}
			if _, err := tx.Exec(ctx, `DELETE FROM schedule_marks WHERE installation = $1 AND node = $2 AND mark = $3`,
				l.installation.ID, m.node, m.mark); err != nil {
				return err
			}
		}
		if all {
			if _, err := tx.Exec(ctx, dropUnseen, l.installation.ID, l.id); err != nil {
				return err
			}
		}
		_, err := tx.Exec(ctx, `UPDATE schedule_installations SET shared_node = $2, read_all_at = $3, not_before = $4, failures = 0 WHERE id = $1`,
			l.installation.ID, l.sharedNode, l.readAllAt, l.in(time.Duration(l.read)*restPerRepository))
		return err
	})
}

// write renews the lease and calls do in one transaction, unless the look has been overtaken.
func (l *look) write(ctx context.Context, do func(database.Tx) error) error {
	return l.config.DB.Transact(ctx, func(tx database.Tx) error {
		held, err := tx.Exec(ctx, `UPDATE schedule_installations SET not_before = $1 WHERE id = $2 AND look = $3`, l.in(lease), l.installation.ID, l.id)
		if err != nil {
			return err
		}
		if held == 0 {
			return errOvertaken
		}
		return do(tx)
	})
}

// giveUp ends a look that failed, with a pause, or one that a shutdown cut short, with none.
func (l *look) giveUp(ctx context.Context) error {
	var pause time.Duration
	if ctx.Err() == nil {
		pause = max(firstBackoff<<min(l.failures, maxDoublings), time.Duration(l.read)*restPerRepository)
		l.failures++
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	_, err := l.config.DB.Exec(ctx, `UPDATE schedule_installations SET not_before = $1, failures = $2 WHERE id = $3 AND look = $4`,
		l.in(pause), l.failures, l.installation.ID, l.id)
	return err
}

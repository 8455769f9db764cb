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
	// lease is how long a scan may go without writing before another replica takes over.
	lease = 10 * time.Minute
	// After a scan comes a pause of pausePerRepository for each repository read. That holds scans to about a fifth of an installation's
	// smallest API limit, however often webhooks ask for all its repositories.
	pausePerRepository = 100 * time.Millisecond
	firstBackoff       = time.Minute
	maxDoublings       = 5
	releaseTimeout     = 5 * time.Second
)

var errOvertaken = errors.New("another replica has taken over, or the App was uninstalled")

// scan is one reading of an installation's settings, by one replica. The database keeps its ID in the columns named "look".
type scan struct {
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

// Scan reads what is marked or overdue, in each installation that no other replica is reading.
// One that fails keeps its tasks and its marks, and is tried again after a pause that doubles.
func (s *Scheduler) Scan(ctx context.Context) error {
	waiting, err := database.Column[int64](ctx, s.config.DB.Conn, `SELECT id FROM schedule_installations WHERE `+needsScan, s.millisFromNow(0))
	for _, id := range waiting {
		if scanErr := s.scanInstallation(ctx, id); scanErr != nil {
			err = errors.Join(err, fmt.Errorf("installation %d: %w", id, scanErr))
		}
	}
	return err
}

// needsScan is the condition for a scan at the time $1.
const needsScan = `not_before <= $1 AND (read_all_at <= $1 OR id IN (SELECT installation FROM schedule_marks))`

func (s *Scheduler) scanInstallation(ctx context.Context, installation int64) error {
	current := &scan{Scheduler: s, id: rand.Text(), installation: app.Installation{ID: installation}}
	err := s.config.DB.Row(ctx, `UPDATE schedule_installations SET look = $2, not_before = $3 WHERE id = $4 AND `+needsScan+`
		RETURNING owner, shared_node, read_all_at, failures`, s.millisFromNow(0), current.id, s.millisFromNow(lease), installation).
		Scan(&current.installation.Owner, &current.sharedNode, &current.readAllAt, &current.failures)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	current.survey, err = s.config.App.Survey(ctx, installation)
	if errors.Is(err, app.ErrNoAccess) {
		s.config.Log.Info("the App is uninstalled or suspended, so its scheduled tasks are dropped", "owner", current.installation.Owner, "reason", err)
		return s.dropInstallation(ctx, installation)
	}
	if err == nil {
		err = current.run(ctx)
	}
	if err == nil || errors.Is(err, errOvertaken) {
		return nil
	}
	return errors.Join(err, current.release(ctx))
}

func (s *scan) run(ctx context.Context) error {
	marks, err := database.Structs(ctx, s.config.DB.Conn, func(m *mark) []any { return []any{&m.node, &m.mark} },
		`SELECT node, mark FROM schedule_marks WHERE installation = $1`, s.installation.ID)
	if err != nil {
		return err
	}
	var nodes []string
	for _, m := range marks {
		nodes = append(nodes, m.node)
	}
	all := s.readAllAt <= s.millisFromNow(0) || slices.Contains(nodes, "") || slices.Contains(nodes, s.sharedNode)
	if all {
		if nodes, s.sharedNode, err = s.survey.Nodes(ctx); err != nil {
			return err
		}
		s.readAllAt = s.millisFromNow(readAllInterval)
	}
	if err := s.readOwner(ctx); err != nil {
		return err
	}
	for batch := range slices.Chunk(nodes, app.SurveyBatch) {
		if err := s.readBatch(ctx, batch); err != nil {
			return err
		}
	}
	return s.finish(ctx, all, marks)
}

func (s *scan) readOwner(ctx context.Context) error {
	if s.sharedNode == "" {
		return nil
	}
	found, err := s.survey.Read(ctx, []string{s.sharedNode})
	if err != nil || len(found) == 0 {
		return err
	}
	s.owner = found[0]
	return s.write(ctx, func(tx database.Tx) error { return s.saveTasks(ctx, tx, s.owner) })
}

func (s *scan) readBatch(ctx context.Context, nodes []string) error {
	found, err := s.survey.Read(ctx, nodes)
	if err != nil {
		return err
	}
	s.read += len(nodes)
	for _, r := range found {
		if strings.EqualFold(r.Name.Name, settings.OwnerRepository) { // The owner's repository is new or was renamed, so it may have tasks for all the others.
			s.readAllAt = 0
		}
	}
	return s.write(ctx, func(tx database.Tx) error {
		for _, r := range found {
			if err := s.saveTasks(ctx, tx, r); err != nil {
				return err
			}
		}
		return nil
	})
}

// finish deletes the tasks that are no longer in the scanned repositories, and the marks that the scan has dealt with.
func (s *scan) finish(ctx context.Context, all bool, marks []mark) error {
	const dropUnseen = `DELETE FROM schedule_tasks WHERE installation = $1 AND look <> $2`
	return s.write(ctx, func(tx database.Tx) error {
		for _, m := range marks {
			if _, err := tx.Exec(ctx, dropUnseen+` AND node = $3`, s.installation.ID, s.id, m.node); err != nil {
				return err
			}
			if _, err := tx.Exec(ctx, `DELETE FROM schedule_marks WHERE installation = $1 AND node = $2 AND mark = $3`,
				s.installation.ID, m.node, m.mark); err != nil {
				return err
			}
		}
		if all {
			if _, err := tx.Exec(ctx, dropUnseen, s.installation.ID, s.id); err != nil {
				return err
			}
		}
		_, err := tx.Exec(ctx, `UPDATE schedule_installations SET shared_node = $2, read_all_at = $3, not_before = $4, failures = 0 WHERE id = $1`,
			s.installation.ID, s.sharedNode, s.readAllAt, s.millisFromNow(time.Duration(s.read)*pausePerRepository))
		return err
	})
}

// write renews the lease and calls do in one transaction, unless the scan has been overtaken.
func (s *scan) write(ctx context.Context, do func(database.Tx) error) error {
	return s.config.DB.Transact(ctx, func(tx database.Tx) error {
		held, err := tx.Exec(ctx, `UPDATE schedule_installations SET not_before = $1 WHERE id = $2 AND look = $3`, s.millisFromNow(lease), s.installation.ID, s.id)
		if err != nil {
			return err
		}
		if held == 0 {
			return errOvertaken
		}
		return do(tx)
	})
}

// release gives up the lease of an unfinished scan. After a failure the next scan must wait, and after a shutdown it need not.
func (s *scan) release(ctx context.Context) error {
	var pause time.Duration
	if ctx.Err() == nil {
		pause = max(firstBackoff<<min(s.failures, maxDoublings), time.Duration(s.read)*pausePerRepository)
		s.failures++
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	_, err := s.config.DB.Exec(ctx, `UPDATE schedule_installations SET not_before = $1, failures = $2 WHERE id = $3 AND look = $4`,
		s.millisFromNow(pause), s.failures, s.installation.ID, s.id)
	return err
}

package schedule

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/settings"
)

// row is one of schedule_tasks.
type row struct {
	repoID, installation                 int64
	key, task, repo, cron, zone, problem string
	shared                               bool
	dueAt, startAt, lastDueAt, startedAt int64
}

const selectRows = `SELECT repo_id, installation, task_key, task, repo, cron, zone, problem, shared,
	due_at, start_at, last_due_at, started_at FROM schedule_tasks `

func (r *row) fields() []any {
	return []any{
		&r.repoID, &r.installation, &r.key, &r.task, &r.repo, &r.cron, &r.zone, &r.problem, &r.shared,
		&r.dueAt, &r.startAt, &r.lastDueAt, &r.startedAt,
	}
}

// Task is a scheduled task of one repository or, with no Name, only the Problem in its settings.
type Task struct {
	Repo     installed.Repo
	Name     string
	Shared   bool // it comes from the owner's .github repository
	Cron     string
	Timezone string
	Last     time.Time // when it last started, in its zone; zero if it never has
	Next     time.Time // when it will, with the repository's delay; zero while there is a Problem
	Problem  string    // why it is held; text from the repository, to be escaped
}

// Tasks returns the scheduled tasks of these repositories, ordered by repository and name. Each has
// its repository as it was given, since the name that the last scan saw may be out of date.
func (s *Scheduler) Tasks(ctx context.Context, repos []installed.Repo) ([]Task, error) {
	const maxParameters = 500
	var tasks []Task
	for batch := range slices.Chunk(repos, maxParameters) {
		places, ids := make([]string, len(batch)), make([]any, len(batch))
		byID := map[int64]installed.Repo{}
		for i, repo := range batch {
			places[i], ids[i] = fmt.Sprint("$", i+1), repo.ID
			byID[repo.ID] = repo
		}
		rows, err := database.Structs(ctx, s.config.DB.Conn, (*row).fields, selectRows+`WHERE repo_id IN (`+strings.Join(places, ", ")+`)`, ids...)
		if err != nil {
			return nil, fmt.Errorf("reading the scheduled tasks: %w", err)
		}
		for _, r := range rows {
			tasks = append(tasks, r.toTask(byID[r.repoID]))
		}
	}
	slices.SortFunc(tasks, func(a, b Task) int {
		return cmp.Or(cmp.Compare(a.Repo.Owner, b.Repo.Owner), cmp.Compare(a.Repo.Name, b.Repo.Name), cmp.Compare(a.Name, b.Name))
	})
	return tasks, nil
}

func (r row) toTask(repo installed.Repo) Task {
	t := Task{Repo: repo, Name: r.task, Shared: r.shared, Problem: r.problem}
	schedule, err := settings.ParseSchedule(r.cron, r.zone)
	if err != nil { // the row is only a problem
		return t
	}
	t.Cron, t.Timezone = r.cron, r.zone
	if r.startedAt != 0 {
		t.Last = time.UnixMilli(r.startedAt).In(schedule.Zone())
	}
	if r.problem == "" && r.startAt != never {
		t.Next = time.UnixMilli(r.startAt).In(schedule.Zone())
	}
	return t
}

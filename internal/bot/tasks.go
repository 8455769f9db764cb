package bot

import (
	"context"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/bot/pages"
	"github.com/glovebox/glovebox/internal/bot/schedule"
	"github.com/glovebox/glovebox/internal/bot/store"
	"github.com/glovebox/glovebox/internal/github/event"
	"github.com/glovebox/glovebox/internal/pipeline"
)

// startDue queues a task's run. If the previous run is still going when the task is due again, that run is skipped.
func (s *service) startDue(ctx context.Context, tx database.Tx, due schedule.Due) error {
	o, id := store.TaskOrigin(due.Repo, due.Task), pipeline.NewID()
	o.GUID = due.Key()
	open, err := s.store.StartIn(ctx, tx, o, id, event.Actor{})
	if log := s.logFor(o).With("task", o.Task, "run", open); err == nil && open == id {
		log.Info("run queued")
	} else if err == nil {
		log.Info("nothing to do", "reason", "the task's last run has not ended")
	}
	return err
}

func (p pageActions) Tasks(ctx context.Context, repos []installed.Repo) ([]schedule.Task, error) {
	return p.scheduler.Tasks(ctx, repos)
}

func (p pageActions) RunNow(ctx context.Context, repo installed.Repo, task string, by event.Actor) (string, error) {
	tasks, err := p.scheduler.Tasks(ctx, []installed.Repo{repo})
	if err != nil {
		return "", err
	}
	if task == "" || !slices.ContainsFunc(tasks, func(t schedule.Task) bool { return strings.EqualFold(t.Name, task) }) {
		return "", pages.Refusal(repo.String() + " has no scheduled task of that name: its settings may have changed since your page was loaded")
	}
	o := store.TaskOrigin(repo, task)
	if err := p.checkAllowed(ctx, o, by); err != nil {
		return "", err
	}
	return p.store.Start(ctx, o, pipeline.NewID(), by)
}

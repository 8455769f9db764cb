package bot

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"

	"github.com/glovebox/glovebox/internal/bot/app"
	"github.com/glovebox/glovebox/internal/bot/queue"
	"github.com/glovebox/glovebox/internal/bot/store"
	"github.com/glovebox/glovebox/internal/bot/webhook"
	"github.com/glovebox/glovebox/internal/github/command"
	"github.com/glovebox/glovebox/internal/pipeline"
)

// failuresInLine is how often a delivery's triage may fail, in about a minute, before later commands pass it.
const failuresInLine = 6

// triage settles a delivery: with nothing, with a quick answer, or with a run.
func (s *service) triage(ctx context.Context, lease *queue.Lease) error {
	d, err := s.store.Delivery(ctx, lease.Subject)
	if err != nil {
		return err
	}
	if lease.Failures == failuresInLine {
		if err := s.store.StepAside(ctx, d); err != nil {
			return err
		}
	}
	d.Repo, err = s.locate(ctx, d.Repo) // a webhook can be days old
	log := s.logFor(d.Origin)
	if err == nil && d.Event == webhook.ButtonEvent {
		err = s.press(ctx, d, log)
	} else if err == nil {
		err = s.hear(ctx, d, log)
	}
	if errors.Is(err, app.ErrNoAccess) {
		log.Error("the delivery is dropped", "error", err)
		return s.store.Settle(ctx, d)
	}
	if err != nil && !errors.Is(err, store.ErrGone) {
		log.Warn("triage will be tried again", "error", err)
	}
	return err
}

// hear deals with what somebody wrote, or with a label.
func (s *service) hear(ctx context.Context, d store.Delivery, log *slog.Logger) error {
	req, err := s.request(d.Origin, d.RunID, log)
	if err != nil {
		return err
	}
	verdict, defaultBranch, err := s.consider(ctx, d.Origin, req)
	switch {
	case err != nil:
		return err
	case verdict.Skip != "":
		return s.skip(ctx, d, log, verdict.Skip)
	case verdict.Quick:
		return s.answer(ctx, d, req, verdict.Kind, defaultBranch, log)
	}
	if err := s.store.Enqueue(ctx, d, req.Trigger.Actor); err != nil {
		return err
	}
	log.Info("run queued", "run", d.RunID)
	s.acknowledge(ctx, d, req, log)
	return nil
}

// consider asks the pipeline what a request calls for, by the default branch's settings.
func (s *service) consider(ctx context.Context, o store.Origin, req pipeline.Request) (pipeline.Triaged, fs.FS, error) {
	api, err := s.app.Client(o.Repo, app.ScopeRead)
	if err != nil {
		return pipeline.Triaged{}, nil, err
	}
	defaultBranch := api.Files(ctx)
	verdict, err := pipeline.Triage(ctx, req, defaultBranch)
	return verdict, defaultBranch, err
}

func (s *service) skip(ctx context.Context, d store.Delivery, log *slog.Logger, reason string) error {
	if err := s.store.Settle(ctx, d); err != nil {
		return err
	}
	log.Info("nothing to do", "reason", reason)
	return nil
}

func (s *service) answer(ctx context.Context, d store.Delivery, req pipeline.Request, kind command.Kind, defaultBranch fs.FS, log *slog.Logger) (err error) {
	var cancelled int
	if kind == command.Cancel { // now, since answering takes several more calls to GitHub
		if cancelled, err = s.store.CancelThread(ctx, d, req.Trigger.Actor.Login); err != nil {
			return err
		}
	}
	req.Host.Cancel = func(context.Context) (int, error) { return cancelled, nil }
	req.Host.Approve = func(ctx context.Context) (int, error) { return s.store.ApproveThread(ctx, d, req.Trigger.Actor.Login) }
	req.Host.Again = true // a worker may have died between answering and settling
	outcome := pipeline.Answer(ctx, req, defaultBranch)
	if outcome.Untold != nil {
		return outcome.Untold
	}
	if err := s.store.Settle(ctx, d); err != nil {
		return err
	}
	log.Info("answered", "run", d.RunID, "status", outcome.Result.Status)
	return nil
}

// acknowledge shows that a command was heard, however long its run has to wait.
func (s *service) acknowledge(ctx context.Context, d store.Delivery, req pipeline.Request, log *slog.Logger) {
	api, err := s.app.Client(d.Repo, app.ScopeTalk)
	if err == nil {
		err = api.React(ctx, d.Thread, req.Trigger.Source)
	}
	if err != nil {
		log.Warn("no reaction was added", "run", d.RunID, "error", err)
	}
}

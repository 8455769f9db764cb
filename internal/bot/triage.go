package bot

import (
	"context"
	"errors"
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
	screened, err := s.screen(ctx, d.Origin, req)
	switch {
	case err != nil:
		return err
	case screened.Skip != "":
		return s.skip(ctx, d, log, screened.Skip)
	case screened.Mistake != nil || screened.RepliesAtOnce():
		return s.answer(ctx, d, screened, log)
	}
	if err := s.store.Enqueue(ctx, d, req.Trigger.Actor); err != nil {
		return err
	}
	log.Info("run queued", "run", d.RunID)
	s.acknowledge(ctx, d, req, log)
	return nil
}

// screen finds out what a request calls for, by the default branch's settings. It needs no clone, and writes nothing.
func (s *service) screen(ctx context.Context, o store.Origin, req pipeline.Request) (pipeline.Admission, error) {
	api, err := s.app.Client(o.Repo, app.ScopeRead)
	if err != nil {
		return pipeline.Admission{}, err
	}
	defaults, err := s.defaults(ctx, o)
	if req.Config, err = repositoryConfig(api.Files(ctx), defaults, err); err != nil {
		return pipeline.Admission{}, err
	}
	return pipeline.Screen(ctx, req)
}

func (s *service) skip(ctx context.Context, d store.Delivery, log *slog.Logger, reason string) error {
	if err := s.store.Settle(ctx, d); err != nil {
		return err
	}
	log.Info("nothing to do", "reason", reason)
	return nil
}

// answer deals with a command that needs no worker, or says what is wrong with it.
func (s *service) answer(ctx context.Context, d store.Delivery, screened pipeline.Admission, log *slog.Logger) (err error) {
	req := screened.Request
	login := req.Trigger.Actor.Login
	c := controls{approve: func(ctx context.Context) (int, error) { return s.store.ApproveThread(ctx, d, login) }}
	if screened.Command.Kind == command.Cancel {
		if c.cancelled, err = s.store.CancelThread(ctx, d, login); err != nil {
			return err
		}
	}
	req.Trigger.Controls = c
	req.Again = true // A worker may have died between answering and settling.
	admission, failure := pipeline.Admit(ctx, req)
	outcome := admission.End(ctx, failure)
	if failure != nil && !admission.HasComment() { // GitHub failed before anybody could be told.
		return failure
	}
	if outcome.CommentErr != nil {
		return outcome.CommentErr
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

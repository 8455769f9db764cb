package bot

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/glovebox/glovebox/internal/bot/app"
	"github.com/glovebox/glovebox/internal/bot/queue"
	"github.com/glovebox/glovebox/internal/bot/store"
	"github.com/glovebox/glovebox/internal/bot/webhook"
	"github.com/glovebox/glovebox/internal/github"
)

const (
	recoveryInterval = 5 * time.Minute
	// recoveryOverlap allows for a delivery that GitHub lists late, and for its clock.
	recoveryOverlap  = 30 * time.Minute
	forgetInterval   = time.Hour
	dispatchInterval = time.Hour
	expiryInterval   = 10 * time.Second
	choreTimeout     = 10 * time.Minute
)

func (s *service) startChores(ctx context.Context, group *sync.WaitGroup) {
	every := func(interval time.Duration, name string, chore func(context.Context) error) {
		group.Go(func() {
			for {
				turn, cancel := context.WithTimeout(ctx, choreTimeout)
				if err := chore(turn); err != nil && ctx.Err() == nil {
					s.log.Error(name, "error", err)
				}
				if cancel(); github.Sleep(ctx, interval) != nil {
					return
				}
			}
		})
	}
	group.Go(func() { s.scheduler.Run(ctx) })
	every(queue.Heartbeat, "rescuing jobs", s.rescue)
	every(expiryInterval, "ending runs that nobody approved", s.store.Expire)
	every(dispatchInterval, "looking for runs whose turn has come", s.store.DispatchAll)
	every(forgetInterval, "deleting old runs", s.forget)
	var sinceLast time.Duration // a start may follow an outage, so it does not wait for its turn
	every(time.Minute, "looking for missed deliveries", func(ctx context.Context) error {
		defer func() { sinceLast = recoveryInterval }()
		return s.store.Chore(ctx, "missed deliveries", sinceLast, func(last time.Time) error { return s.recoverDeliveries(ctx, last) })
	})
}

func (s *service) rescue(ctx context.Context) error {
	jobs, err := s.queue.Rescue(ctx)
	for _, job := range jobs {
		s.log.Warn("a worker stopped answering, so its job is queued again", "task", job.Task)
		s.metrics.rescued.Inc()
	}
	return err
}

// recoverDeliveries takes in what GitHub could not deliver since the last look, since it never tries twice.
func (s *service) recoverDeliveries(ctx context.Context, last time.Time) error {
	since := time.Now().Add(-store.RedeliveryWindow)
	if overlap := last.Add(-recoveryOverlap); overlap.After(since) {
		since = overlap
	}
	deliveries, err := s.app.Deliveries(ctx, since)
	if errors.Is(err, github.ErrListTooLong) {
		s.log.Warn("only the newest deliveries are searched for missed ones", "error", err)
		err = nil
	}
	for _, d := range deliveries {
		if !d.Succeeded && webhook.Matters(d.Event, d.Action) {
			err = errors.Join(err, s.recoverDelivery(ctx, d))
		}
	}
	return err
}

func (s *service) recoverDelivery(ctx context.Context, d app.Delivery) error {
	if known, err := s.store.Knows(ctx, d.GUID); known || err != nil {
		return err
	}
	payload, err := s.app.Payload(ctx, d.ID)
	if err != nil {
		return err
	}
	answer, err := s.webhook.Take(ctx, d.GUID, d.Event, payload)
	if webhook.IsRefusal(err) {
		s.log.Warn("missed webhook refused", "delivery", d.GUID, "reason", err)
		return nil
	}
	if answer == string(webhook.Accepted) {
		s.metrics.recovered.Inc()
	}
	return err
}

// forget applies the retention to the database and to this process's result files.
func (s *service) forget(ctx context.Context) error {
	retention := s.operator.Retention
	err := s.store.Chore(ctx, "retention", forgetInterval/2, func(time.Time) error { return s.store.Forget(ctx, retention) })
	entries, _ := os.ReadDir(s.resultsDir()) // there is none before the first run
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && time.Since(info.ModTime()) > retention {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.resultsDir(), entry.Name())))
		}
	}
	return err
}

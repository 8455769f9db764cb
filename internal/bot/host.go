package bot

import (
	"context"
	"errors"
	"math"

	"github.com/glovebox/glovebox/internal/pipeline"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// host fills in what a run needs of the bot, beyond what triage does.
func (a *attempt) host(ctx context.Context, h *pipeline.Host) error {
	state, patch, err := a.store.Checkpoint(ctx, a.Run)
	if err != nil {
		return err
	}
	if a.ApprovedBy != "" && len(state) == 0 { // or the agent would run again, and what it did be published unseen
		return errors.New("the run was approved, but its work is not in the database")
	}
	if len(state) > 0 {
		h.Resume = &pipeline.Checkpoint{State: state, Patch: patch}
	}
	h.Again, h.Fence, h.Spent = a.Attempt > 1, a.fence, a.spend
	h.ApprovedBy, h.Manual = a.ApprovedBy, a.Task != "" && a.Actor.Login != ""
	h.Save = func(ctx context.Context, c pipeline.Checkpoint) error {
		return a.persist(ctx, func() error { return a.store.SaveCheckpoint(ctx, a.Run, c.State, c.Patch) })
	}
	h.Limit = func(ctx context.Context, s settings.Settings) (settings.Settings, error) {
		remaining := math.Inf(1) // work that is paid for is published whatever the day's spend
		if h.Resume == nil {
			var err error
			if remaining, err = a.remainingUSD(ctx); err != nil {
				return s, err
			}
		}
		limited, err := a.operator.Apply(s, remaining)
		if err == nil {
			a.showPolicy(ctx, limited)
		}
		return limited, err
	}
	// Triage takes these itself. One gets here only if the settings changed its meaning in between.
	h.Cancel = func(context.Context) (int, error) { return 0, nil }
	h.Approve = h.Cancel
	return nil
}

// remainingUSD is what the daily limits leave for the run's repository; +Inf without any.
func (a *attempt) remainingUSD(ctx context.Context) (float64, error) {
	limits, remaining := a.operator.Limits, math.Inf(1)
	if limits.DailyRepoUSD == 0 && limits.DailyOwnerUSD == 0 {
		return remaining, nil
	}
	repo, owner, err := a.store.SpentToday(ctx, a.Repo)
	if limits.DailyRepoUSD > 0 {
		remaining = limits.DailyRepoUSD - repo
	}
	if limits.DailyOwnerUSD > 0 {
		remaining = min(remaining, limits.DailyOwnerUSD-owner)
	}
	return remaining, err
}

// spend records the attempt's total. Runs that overlap were each promised all that
// the day had left, so one that goes on spending once that is gone is stopped.
func (a *attempt) spend(costUSD float64, tokens int64) {
	if costUSD <= a.spentUSD && tokens <= a.spentTokens {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), grace) // nothing repeats an attempt's last total
	defer cancel()
	if remaining, err := a.remainingUSD(ctx); err == nil && remaining <= 0 {
		a.stop(contract.Failf(contract.CauseMaxCost, "this and other runs have spent all that the operator allows in a day: ask again after midnight UTC"))
	}
	if err := a.store.Spend(ctx, a.Run, costUSD, tokens); err != nil {
		a.log.Error("recording spend", "cost_usd", costUSD, "error", err)
		return
	}
	a.metrics.costUSD.Add(max(costUSD-a.spentUSD, 0))
	a.metrics.tokens.Add(float64(max(tokens-a.spentTokens, 0)))
	a.spentUSD, a.spentTokens = costUSD, tokens
}

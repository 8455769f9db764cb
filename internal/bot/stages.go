package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/glovebox/glovebox/internal/bot/checkpoint"
	"github.com/glovebox/glovebox/internal/gateway/model"
	"github.com/glovebox/glovebox/internal/github/grace"
	"github.com/glovebox/glovebox/internal/pipeline"
	"github.com/glovebox/glovebox/internal/settings"
)

// runStages takes a request through the pipeline's four stages. Between them it applies
// the operator's limits, and stores the agent's work, so that a crash or a wait for approval costs nothing.
func (a *attempt) runStages(ctx context.Context, req pipeline.Request) pipeline.Outcome {
	admission, err := pipeline.Admit(ctx, req)
	if err != nil || admission.Stopped() {
		return admission.End(ctx, err)
	}
	limited, err := a.applyLimits(ctx, admission)
	if err != nil {
		return admission.End(ctx, err)
	}
	admission.Settings = limited

	job, err := pipeline.Plan(ctx, admission)
	if err != nil || job.Stopped() {
		return job.End(ctx, err)
	}

	var candidate pipeline.Candidate
	if req.Stored != nil {
		candidate = pipeline.Restore(ctx, job)
	} else {
		candidate = a.runAgent(ctx, job)
	}

	if a.ApprovedBy != "" { // What was approved stays in the database as it is.
		candidate.Notes = append(candidate.Notes, a.approvalNote())
		return pipeline.Deliver(ctx, job, candidate)
	}
	candidate.Unapproved = job.Settings.Approval == settings.ApprovalRequired
	if candidate.Passed != nil && !errors.Is(candidate.Err, pipeline.ErrInterrupted) {
		candidate.Err = cmp.Or(a.saveFinal(ctx, job, candidate), candidate.Err)
	}
	return pipeline.Deliver(ctx, job, candidate)
}

// applyLimits returns the settings under the operator's ceilings, or refuses the run.
func (a *attempt) applyLimits(ctx context.Context, admission pipeline.Admission) (limited settings.Settings, err error) {
	remaining := math.Inf(1) // Work that is paid for is published whatever the day's spend.
	if admission.Stored == nil {
		if remaining, err = a.remainingUSD(ctx); err != nil {
			return limited, err
		}
	}
	if limited, err = a.operator.Apply(admission.Settings, remaining); err != nil {
		return limited, err
	}
	a.showPolicy(ctx, limited)
	return limited, nil
}

// runAgent is the pipeline's Attempt. The day's budget stops only that, so an earlier round's draft is still published.
func (a *attempt) runAgent(ctx context.Context, job pipeline.Job) pipeline.Candidate {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	agent := job.Agent
	agent.OnSpend = func(usage model.Usage) { a.recordSpend(usage, stop) }
	agent.OnCandidate = func(ctx context.Context, c pipeline.Candidate) error { return a.saveCheckpoint(ctx, job, c) }
	return pipeline.Attempt(ctx, job, agent)
}

// saveFinal stores the candidate that is to be delivered, even if the run has just been cancelled or interrupted.
func (a *attempt) saveFinal(ctx context.Context, job pipeline.Job, c pipeline.Candidate) error {
	if ctx.Err() != nil {
		c.Err = nil // A worker that stops is no fault of the work, and the next one must not report it.
	}
	ctx, cancel := grace.Extend(ctx, runGrace/2)
	defer cancel()
	return a.saveCheckpoint(ctx, job, c)
}

func (a *attempt) saveCheckpoint(ctx context.Context, job pipeline.Job, c pipeline.Candidate) error {
	stored, err := checkpoint.Encode(ctx, job.Start, job.Report(c))
	if err == nil {
		err = a.keepAttemptPatches(ctx, c.Attempts)
	}
	if err == nil && job.Stored == nil {
		err = a.keepScreenshots(ctx, c.Screenshots)
	}
	if err == nil {
		err = a.persist(ctx, func() error { return a.store.SaveCheckpoint(ctx, a.Run, stored.State, stored.Patch) })
	}
	if err != nil {
		return fmt.Errorf("%w: storing the agent's work: %w", pipeline.ErrInterrupted, err)
	}
	if job.Stored == nil {
		if err := a.keepPatchSoFar(ctx, job, c); err != nil { // The checkpoint still has the work.
			a.log.Warn("the patch so far is left out", "error", err)
		}
	}
	return nil
}

// loadCheckpoint returns the work of an earlier attempt, or nil if there is none.
func (a *attempt) loadCheckpoint(ctx context.Context) (*checkpoint.Checkpoint, error) {
	state, patch, err := a.store.Checkpoint(ctx, a.Run)
	switch {
	case err != nil:
		return nil, err
	case len(state) > 0:
		return &checkpoint.Checkpoint{State: state, Patch: patch}, nil
	case a.ApprovedBy != "": // The agent would run again, and what it did would be published unseen.
		return nil, errors.New("the run was approved, but its work is not in the database")
	default:
		return nil, nil
	}
}

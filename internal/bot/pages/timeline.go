package pages

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/glovebox/glovebox/internal/bot/store"
	"github.com/glovebox/glovebox/internal/text/progress"
)

const (
	maxPhases = 100
	// approvalStep is the step that the pipeline logs last when it holds a run.
	approvalStep = "Waiting for approval"
	// queuedPhase is in no log, since no worker has the run then.
	queuedPhase = "Queued"
)

// timeline is the part of a run's page, besides the log, that changes as the run goes on.
type timeline struct {
	Phases  []phase
	Omitted int
	Worked  time.Duration
	Tokens  int64
	CostUSD float64
}

type phase struct {
	Name    string
	Took    time.Duration
	Current bool
}

func (p phase) isWait() bool { return p.Name == queuedPhase || p.Name == approvalStep }

func (s *site) timeline(ctx context.Context, run store.Summary) (timeline, error) {
	steps, err := s.Store.Steps(ctx, run.Run)
	if err != nil {
		return timeline{}, err
	}
	phases := phasesOf(run, steps)
	omitted := max(len(phases)-maxPhases, 0)
	return timeline{Phases: phases[omitted:], Omitted: omitted, Worked: timeWorkedIn(run, phases), Tokens: run.Tokens, CostUSD: run.CostUSD}, nil
}

// phasesOf returns a phase for each step in a run's log, and for each time that the run waited for a worker.
// It leaves out the steps of attempts that work side by side, since the next step does not say when one of those ended.
func phasesOf(run store.Summary, steps []store.LogPart) []phase {
	steps = slices.DeleteFunc(steps, func(step store.LogPart) bool { return progress.AttemptLabel(step.Step) != "" })
	steps = slices.Insert(steps, 0, store.LogPart{Step: queuedPhase, At: run.Created})
	end := cmp.Or(run.Ended, time.Now())
	// Someone approved the run at HeldUntil. An earlier release left the expiry there, which is after the run's end.
	if run.ApprovedBy != "" && (run.State != store.Ended || !run.HeldUntil.After(end)) {
		next := len(steps)
		for next > 0 && steps[next-1].Step != approvalStep {
			next--
		}
		if next > 0 {
			steps = slices.Insert(steps, next, store.LogPart{Step: queuedPhase, At: run.HeldUntil})
		}
	}
	phases := make([]phase, len(steps))
	for i, step := range slices.Backward(steps) {
		phases[i] = phase{Name: step.Step, Took: max(end.Sub(step.At), 0), Current: i == len(steps)-1 && run.State != store.Ended}
		end = step.At
	}
	return phases
}

// timeWorked is how long workers have had a run, without its waits for a worker or for approval.
func (s *site) timeWorked(ctx context.Context, run store.Summary) (time.Duration, error) {
	if run.HeldAttempt == 0 { // Its log need not be read.
		return timeWorkedIn(run, nil), nil
	}
	t, err := s.timeline(ctx, run)
	return t.Worked, err
}

// timeWorkedIn looks at the phases only if the run has been held.
func timeWorkedIn(run store.Summary, phases []phase) (worked time.Duration) {
	switch {
	case run.Started.IsZero():
		return 0
	case run.HeldAttempt == 0:
		return cmp.Or(run.Ended, time.Now()).Sub(run.Started)
	}
	for _, p := range phases {
		if !p.isWait() {
			worked += p.Took
		}
	}
	return worked
}

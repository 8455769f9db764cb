package pipeline

import (
	"context"
	"errors"

	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// errHeld ends an attempt whose work is stored, and waits for a person.
var errHeld = errors.New("the run waits for approval")

func (j *job) needsApproval() bool {
	return j.settings.Approval == settings.ApprovalRequired && (j.Host == nil || j.Host.ApprovedBy == "")
}

// checkApproval refuses a run that would have to wait where nothing can keep it.
func (j *job) checkApproval() error {
	if j.Host == nil && j.needsApproval() && (j.reviews || pushes(j.settings.Publish)) {
		return contract.Failf(contract.CauseSettings, "`approval: required` needs the bot, since a workflow or a terminal cannot hold a finished run: "+
			"look first with `publish: summary`, or set `approval: none`")
	}
	return nil
}

// hold is the last step before a change or a review goes to GitHub.
func (j *job) hold() error {
	if j.needsApproval() {
		if err := j.checkpoint(); err != nil {
			return err
		}
		return errHeld
	}
	if j.Host != nil && j.Host.ApprovedBy != "" {
		j.note("`%s` approved this.", j.Host.ApprovedBy)
	}
	return nil
}

// held says where the run waits. Its comment stays open, for whoever ends it.
func (j *job) held(ctx context.Context) Outcome {
	j.Log.Step("Waiting for approval")
	j.tally()
	j.end(nil)
	untold := j.comment.Pause(ctx, report.Held(j.report, j.settings.Trigger))
	outcome := j.outcome("", untold)
	outcome.Held = true
	return outcome
}

func (j *job) approve(ctx context.Context) error {
	if j.Host == nil {
		return answer("Nothing waits for approval here: only the Glovebox bot can hold a run.")
	}
	runs, err := j.Host.Approve(ctx)
	switch {
	case err != nil:
		return err
	case runs == 0:
		return answer("Nothing waits for approval here.")
	default:
		return answer("Approved. Publishing " + report.Count(runs, "run") + ".")
	}
}

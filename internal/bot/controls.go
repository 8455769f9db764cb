package bot

import (
	"context"

	"github.com/glovebox/glovebox/internal/github/feedback"
	"github.com/glovebox/glovebox/internal/report"
)

// controls carry out `cancel` and `approve` for one delivery. The zero value finds no run to act on. That is
// for a queued run, which gets such a command only if the settings changed its meaning after triage.
type controls struct {
	// cancelled is how many runs triage has cancelled. It does so at once, since answering takes several more calls to GitHub.
	cancelled int
	approve   func(context.Context) (runs int, err error)
}

func (c controls) Cancel(context.Context, *feedback.Comment) (string, error) {
	if c.cancelled == 0 {
		return report.NothingRuns, nil
	}
	return "Cancelling " + report.Count(c.cancelled, "run") + ".", nil
}

func (c controls) Approve(ctx context.Context) (reply string, err error) {
	var runs int
	if c.approve != nil {
		if runs, err = c.approve(ctx); err != nil {
			return "", err
		}
	}
	if runs == 0 {
		return "Nothing waits for approval here.", nil
	}
	return "Approved. Publishing " + report.Count(runs, "run") + ".", nil
}

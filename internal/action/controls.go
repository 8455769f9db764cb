package action

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/feedback"
	"github.com/glovebox/glovebox/internal/pipeline"
	"github.com/glovebox/glovebox/internal/report"
)

// controls act on a thread's other workflow runs, which are known only by their comments.
type controls struct {
	api         *github.Client
	workflowRun int64 // this step's own
}

func (c controls) Cancel(ctx context.Context, own *feedback.Comment) (string, error) {
	earlier, err := pipeline.EarlierRuns(ctx, own, "cancel")
	if err != nil {
		return "", err
	}
	var cancelled []string
	for _, r := range earlier {
		if !r.Working || r.WorkflowRun == 0 || r.WorkflowRun == c.workflowRun {
			continue
		}
		if err := c.api.CancelRun(ctx, r.WorkflowRun); err == nil {
			cancelled = append(cancelled, fmt.Sprintf("[this run](%s)", r.Comment.URL))
		} else if !errors.Is(err, github.ErrRunOver) {
			return "", err
		}
	}
	if len(cancelled) == 0 {
		return report.NothingRuns, nil
	}
	return "Cancelling " + strings.Join(cancelled, " and ") + ".", nil
}

func (controls) Approve(context.Context) (string, error) {
	return "Nothing waits for approval here: only the Glovebox bot can hold a run.", nil
}

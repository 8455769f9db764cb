package pipeline

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/marker"
	"github.com/glovebox/glovebox/internal/publish/review"
	"github.com/glovebox/glovebox/internal/report"
)

// postReview submits the agent's findings as one review, which never approves.
func (j *job) postReview(ctx context.Context) error {
	for _, posted := range j.thread.Reviews { // by an earlier attempt
		if m, ok := marker.Read(posted.Body); ok && m.Run == j.ID && posted.Author == j.comment.Author() {
			j.report.ReviewURL = posted.URL
			return nil
		}
	}
	diff, err := os.Open(j.diff)
	if err != nil {
		return err
	}
	defer diff.Close()
	composed, err := review.Compose(j.report.Answer.Description, j.report.Answer.Comments, diff, j.earlierFindings())
	if err != nil {
		return err
	}
	if composed.Repeats > 0 {
		j.note("Left out, since an earlier review has them: %s.", report.Count(composed.Repeats, "finding"))
		if !j.asked && composed.Repeats == len(j.report.Answer.Comments) {
			return nil // each push would otherwise bring a review with nothing new in it
		}
	}
	if err := j.hold(); err != nil {
		return err
	}
	if err := j.fence(ctx); err != nil {
		return err
	}
	j.Log.Step("Posting the review")
	j.tally()
	if j.report.ReviewURL, err = j.submit(ctx, composed); errors.Is(err, github.ErrBadAnchor) {
		j.report.ReviewURL, err = j.submit(ctx, composed.Flatten())
	}
	if errors.Is(err, github.ErrUnconfirmed) {
		j.note("GitHub did not confirm the review, which may have taken effect: look for it on #%d.", j.pull.Number)
	}
	return err
}

func (j *job) submit(ctx context.Context, r review.Review) (url string, err error) {
	m, _ := marker.Read(r.Body)
	text := r.Body[len(m.String()):]
	m.Run = j.ID // which makes the first line unique, for finding the review if GitHub's answer is lost
	posted := github.NewReview{Commit: j.pull.HeadSHA, Body: report.Review(j.report, m.String()+text)}
	for _, c := range r.Comments {
		posted.Comments = append(posted.Comments, github.ReviewComment(c))
	}
	return j.api.Review(ctx, j.pull.Number, posted)
}

// earlierFindings are the review comments whose markers count, so that an outsider cannot silence a finding.
func (j *job) earlierFindings() []review.Earlier {
	var earlier []review.Earlier
	for _, c := range slices.Concat(j.thread.ReviewComments, j.thread.Reviews) {
		ours := c.Author == j.comment.Author()
		if j.comment.Author() == "" { // we have not learnt our own name
			ours = c.Bot || slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, c.Association)
		}
		if c.Outdated {
			c.Line = 0
		}
		if ours {
			earlier = append(earlier, review.Earlier{Path: c.Path, Line: c.Line, Body: c.Body})
		}
	}
	return earlier
}

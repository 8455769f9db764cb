package publish

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/marker"
	"github.com/glovebox/glovebox/internal/publish/review"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/text/progress"
)

// Review posts the agent's findings as one review, which never approves.
type Review struct {
	API    *github.Client
	Pull   int
	Commit string
	// DiffFile holds the pull request's diff at Commit.
	DiffFile string
	// Self is the account that the run acts as, or empty if that is not known.
	Self string
	// Asked is true if a person asked for the review, and so waits for one even if it has nothing new.
	Asked bool
	// Reviews and ReviewComments are those that the pull request has already.
	Reviews        []github.Comment
	ReviewComments []github.Comment
	// Fence is asked before the review is posted, and may forbid that.
	Fence func(context.Context) error
	Log   *progress.Log
}

// Publish implements Destination.
func (d Review) Publish(ctx context.Context, work Work, r *report.Run) (held bool, err error) {
	for _, posted := range d.Reviews {
		if m, ok := marker.Read(posted.Body); ok && m.Run == work.RunID && posted.Author == d.Self { // An earlier try has posted it.
			r.ReviewURL = posted.URL
			return false, nil
		}
	}
	composed, err := d.compose(r.Answer)
	if err != nil {
		return false, err
	}
	if composed.Repeats > 0 {
		r.Published.Notes = []string{fmt.Sprintf("Left out, since an earlier review has them: %s.", report.Count(composed.Repeats, "finding"))}
		if !d.Asked && composed.Repeats == len(r.Answer.Comments) {
			return false, nil // Each push would otherwise bring a review with nothing new in it.
		}
	}
	if work.Unapproved {
		return true, nil
	}
	if err := d.Fence(ctx); err != nil {
		return false, err
	}
	d.Log.Step("Posting the review")
	r.ReviewURL, err = d.submit(ctx, work.RunID, composed, *r)
	if errors.Is(err, github.ErrBadAnchor) {
		r.ReviewURL, err = d.submit(ctx, work.RunID, composed.Flatten(), *r)
	}
	if errors.Is(err, github.ErrUnconfirmed) {
		note := fmt.Sprintf("GitHub did not confirm the review, which may have taken effect: look for it on #%d.", d.Pull)
		r.Published.Notes = append(r.Published.Notes, note)
	}
	return false, err
}

func (d Review) compose(answer report.Answer) (review.Review, error) {
	diff, err := os.Open(d.DiffFile)
	if err != nil {
		return review.Review{}, err
	}
	defer diff.Close()
	return review.Compose(answer.Description, answer.Comments, diff, d.earlierFindings())
}

func (d Review) submit(ctx context.Context, runID string, composed review.Review, r report.Run) (url string, err error) {
	m, _ := marker.Read(composed.Body)
	text := composed.Body[len(m.String()):]
	m.Run = runID // That makes the first line unique, so the review can be found if GitHub's answer is lost.
	posted := github.NewReview{Commit: d.Commit, Body: report.Review(r, m.String()+text)}
	for _, comment := range composed.Comments {
		posted.Comments = append(posted.Comments, github.ReviewComment(comment))
	}
	return d.API.Review(ctx, d.Pull, posted)
}

// earlierFindings are the review comments whose markers count. An outsider's do not, or they could silence a finding.
func (d Review) earlierFindings() []review.Earlier {
	var earlier []review.Earlier
	for _, c := range slices.Concat(d.ReviewComments, d.Reviews) {
		ours := c.Author == d.Self
		if d.Self == "" {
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

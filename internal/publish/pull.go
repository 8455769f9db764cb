package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/report"
)

func (p *Publisher) openPullRequest(ctx context.Context, change Change, out *report.Published) error {
	if err := p.authorise(ctx); err != nil {
		return err
	}
	m, err := p.mark(ctx, change)
	if err != nil {
		return err
	}
	body := m.String() + "\n\n" + change.Body()
	if p.Task.Open != nil {
		return p.refresh(ctx, change, body, out)
	}
	p.Log.Step("Opening the pull request")
	note := func(format string, args ...any) { out.Notes = append(out.Notes, fmt.Sprintf(format, args...)) }
	draft := p.Target.Draft || change.Failing
	pull, err := p.API.OpenPullRequest(ctx, github.NewPullRequest{
		Head: out.Branch, Base: p.Target.Base, Title: change.Title, Body: body, Draft: draft,
	})
	if err != nil {
		out.CompareURL = p.compareURL(p.Target.Base, out.Branch)
		if !errors.Is(err, github.ErrPullRequestsForbidden) {
			return fmt.Errorf("the branch %s is pushed, but has no pull request: %w", out.Branch, err)
		}
		note("This repository does not let GitHub Actions open pull requests, so only the branch is pushed. " +
			"Turn that on under Settings, Actions, General, or give `github-token` an App token.")
		return nil
	}
	out.PullRequest = pull
	if draft && !pull.Draft && !pull.Existed {
		note("This repository has no draft pull requests, so this is an ordinary one.")
	}
	if pull.Author == github.ActionsBot {
		note("GitHub holds back CI for a pull request that a workflow's own `GITHUB_TOKEN` opened, until a maintainer approves the runs. " +
			"Give `github-token` an App token, and CI starts by itself.")
	}
	// The pull request stands, so neither of these fails the run.
	if err := p.API.AddLabels(ctx, pull.Number, p.Target.Labels); err != nil {
		note("The labels were not added: %v", err)
	}
	if !pull.Existed {
		if err := p.API.RequestReviewers(ctx, pull.Number, p.Target.Reviewers); err != nil {
			note("No review was requested: %v", err)
		}
	}
	return nil
}

// checkStillOpen is for a commit on a pull request's branch, which nobody would see if that has ended meanwhile.
func (p *Publisher) checkStillOpen(ctx context.Context, out *report.Published) {
	number := cmp.Or(p.FollowUp, p.Target.Pull)
	if number == 0 {
		return
	}
	if pull, err := p.API.Pull(ctx, number); err == nil && !pull.Open { // the commit stands, whatever GitHub says
		out.Notes = append(out.Notes, "The pull request was merged or closed during the run, so the commit is on its branch but may be in no pull request.")
		if !pull.FromFork {
			out.CompareURL = p.compareURL(pull.BaseRef, out.Branch)
		}
	} else if p.FollowUp != 0 {
		out.PullRequest = github.PullRequest{Number: p.FollowUp, URL: p.FollowUpURL, Existed: true}
	}
}

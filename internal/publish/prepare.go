package publish

import (
	"context"
	"fmt"
	"strings"
)

// Prepare refuses what could never be published, before anything is spent on it, and fills in the Route.
func (p *Publisher) Prepare(ctx context.Context) error {
	conn, err := p.connect(ctx, p.URL)
	if err != nil {
		return err
	}
	t := &p.Target
	if t.Base != "" && conn.tip(t.Base) == "" {
		return fmt.Errorf("%s has no branch %q to open a pull request against: push it, or set `base`", p.URL, t.Base)
	}
	if t.Base != "" && t.Base == t.Branch {
		return fmt.Errorf("`branch` and `base` are both %q: name another `branch`, or set `publish: commit`", t.Base)
	}
	if t.Issue != 0 && t.Branch == "" {
		if err := p.findIssueBranch(ctx, conn); err != nil {
			return err
		}
	}
	if t.Task != "" {
		if err := p.findTaskBranch(ctx, conn); err != nil {
			return err
		}
	}
	p.StartTip = conn.tip(t.Branch)
	if t.Pinned == "" {
		return p.findParent(ctx, conn)
	}
	p.Parent = t.Pinned
	p.OnRemote = true
	if t.Base == "" {
		p.StartTip = t.Pinned
	}
	return nil
}

// findParent chooses the commit that the change sits on, so that it carries no stray commits.
func (p *Publisher) findParent(ctx context.Context, conn *connection) error {
	branch := p.Target.Base
	if p.StartTip != "" && p.Task.From == "" {
		branch = p.Target.Branch
	}
	if branch != "" && branch != p.Checkout.Branch {
		p.StartBranch = branch
		p.Parent = conn.tip(branch)
		p.OnRemote = true
		return nil
	}
	p.Parent = p.Checkout.Head
	if p.OnRemote = p.Parent == conn.tip(branch); p.OnRemote {
		return nil
	}
	// Either the branch has moved on, or somebody has committed locally.
	local, err := p.Checkout.Git.Feed(ctx, revisions(p.Parent, p.Checkout.Pushed()), "rev-list", "--max-count=1", "--stdin")
	p.OnRemote = local == ""
	return err
}

// findIssueBranch takes up the issue's open pull request, or names a branch
// for a new one. The branch of one that was closed or merged is left alone.
func (p *Publisher) findIssueBranch(ctx context.Context, conn *connection) error {
	stem := fmt.Sprintf("%sissue-%d", BranchPrefix, p.Target.Issue)
	for _, branch := range conn.branches() {
		if branch != stem && !strings.HasPrefix(branch, stem+"-") {
			continue
		}
		pull, open, err := p.API.OpenPullFor(ctx, branch)
		if err != nil {
			return err
		}
		if open {
			p.Target.Branch = branch
			p.Target.Base = ""
			p.FollowUp = pull.Number
			p.FollowUpURL = pull.URL
			return nil
		}
	}
	p.Target.Branch = stem
	for n := 2; conn.tip(p.Target.Branch) != ""; n++ {
		p.Target.Branch = fmt.Sprintf("%s-%d", stem, n)
	}
	return nil
}

// revisions is git's input for what commit has and the known commits lack.
func revisions(commit string, known []string) string {
	return strings.Join(append([]string{commit}, known...), "\n^") + "\n"
}

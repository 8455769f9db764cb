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
	if err := p.findBranch(ctx, conn); err != nil {
		return err
	}
	p.StartTip = conn.tip(t.Branch)
	if t.Pinned != "" {
		p.Parent = t.Pinned
		p.OnRemote = true
		if t.Base == "" {
			p.StartTip = t.Pinned
		}
	} else if err := p.findParent(ctx, conn); err != nil {
		return err
	}
	return p.checkRules(ctx, conn)
}

// findBranch settles the target's branch. It leaves it empty if the branch is to be named after the change.
func (p *Publisher) findBranch(ctx context.Context, conn *connection) error {
	switch t := &p.Target; {
	case t.Task != "":
		return p.findTaskBranch(ctx, conn)
	case t.Issue != 0 && t.Branch == "":
		return p.findIssueBranch(ctx, conn)
	case t.Branch != "" && (t.Pull == 0 || t.Base != ""): // Any but a pull request's own branch may be new.
		t.Branch = p.chooseName(conn, t.Branch)
	}
	return nil
}

// sourceBranch is the branch that the change starts from. It is empty if that is whatever is checked out.
func (p *Publisher) sourceBranch() string {
	if p.StartTip != "" && p.Task.From == "" {
		return p.Target.Branch
	}
	return p.Target.Base
}

// findParent chooses the commit that the change sits on, so that it carries no stray commits.
func (p *Publisher) findParent(ctx context.Context, conn *connection) error {
	branch := p.sourceBranch()
	if branch != "" && branch != p.Checkout.Branch {
		p.StartBranch = branch
		p.Parent = conn.tip(branch)
		p.OnRemote = true
		return nil
	}
	p.Parent = p.Checkout.Head
	if p.Parent == conn.tip(branch) {
		p.OnRemote = true
		return nil
	}
	if p.OtherOrigin != "" {
		return fmt.Errorf("the workspace is a checkout of %s, but a run on an issue or a pull request publishes to %s: "+
			"check out that repository, or set `publish` to `summary` or `workspace`", p.OtherOrigin, p.URL)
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
		if !strings.HasPrefix(branch+"-", stem+"-") && !strings.HasPrefix(branch+"-", flatName(stem)+"-") {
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
	p.Target.Branch = p.chooseName(conn, stem)
	for n := 2; conn.tip(p.Target.Branch) != ""; n++ {
		p.Target.Branch = conn.usableName(fmt.Sprintf("%s-%d", stem, n))
	}
	return nil
}

// revisions is git's input for what commit has and the known commits lack.
func revisions(commit string, known []string) string {
	return strings.Join(append([]string{commit}, known...), "\n^") + "\n"
}

package publish

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// Prepare refuses what could never be published, before anything is spent on
// it. Unless the target is pinned, it moves the checkout to the target's
// branch if that is another, so that the change carries no stray commits.
func (p *Publisher) Prepare(ctx context.Context) error {
	conn, err := connect(ctx, p.Remote)
	if err != nil {
		return err
	}
	t := &p.Target
	if t.Base != "" && conn.tip(t.Base) == "" {
		return fmt.Errorf("%s has no branch %q to open a pull request against: push it, or set `base`", p.Remote.URL, t.Base)
	}
	if t.Base != "" && t.Base == t.Branch {
		return fmt.Errorf("`branch` and `base` are both %q: name another `branch`, or set `publish: commit`", t.Base)
	}
	if t.Issue != 0 && t.Branch == "" {
		if err := p.findIssueBranch(ctx, conn); err != nil {
			return err
		}
	}
	p.known = p.Checkout.Pushed()
	if t.Pinned != "" {
		p.parent, p.known = t.Pinned, append(p.known, t.Pinned)
		if t.Base == "" {
			p.startTip = t.Pinned
			return nil
		}
	}
	p.startTip = conn.tip(t.Branch)
	if t.Pinned != "" {
		return nil
	}
	return p.start(ctx, conn)
}

func (p *Publisher) start(ctx context.Context, conn *connection) error {
	branch := p.Target.Base
	if p.startTip != "" {
		branch = p.Target.Branch
	}
	if branch != "" && branch != p.Checkout.Branch {
		p.Log.Detail("Starting from the branch %s", branch)
		if err := p.Checkout.MoveTo(ctx, p.Remote, conn.tip(branch), branch); err != nil {
			return err
		}
	}
	p.parent = p.Checkout.Head
	if tip := cmp.Or(p.startTip, conn.tip(branch)); tip != "" && p.isAncestor(ctx, tip, p.parent) {
		p.known = append(p.known, tip)
	}
	return nil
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
			p.Target.Branch, p.Target.Base, p.followUp = branch, "", &pull
			return nil
		}
	}
	p.Target.Branch = stem
	for n := 2; conn.tip(p.Target.Branch) != ""; n++ {
		p.Target.Branch = fmt.Sprintf("%s-%d", stem, n)
	}
	return nil
}

// Unpushed reports whether publishing would also push commits that were made locally.
func (p *Publisher) Unpushed(ctx context.Context) (bool, error) {
	return p.lacks(ctx, p.parent, p.known)
}

func (p *Publisher) lacks(ctx context.Context, commit string, known []string) (bool, error) {
	out, err := p.Checkout.Git.Feed(ctx, revisions(commit, known), "rev-list", "--max-count=1", "--stdin")
	return out != "", err
}

// revisions is git's input for what commit has and the known commits lack.
func revisions(commit string, known []string) string {
	return strings.Join(append([]string{commit}, known...), "\n^") + "\n"
}

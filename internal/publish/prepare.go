package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/github"
)

// Prepare refuses what could never be published, before anything is spent on
// it. If the target is not the branch that is checked out, it moves the
// checkout there, so that the change carries no other branch's commits.
func (p *Publisher) Prepare(ctx context.Context) error {
	conn, err := p.connectPatiently(ctx)
	if err != nil {
		return err
	}
	t := p.Target
	if t.Base != "" && conn.tip(t.Base) == "" {
		return fmt.Errorf("%s has no branch %q to open a pull request against: push it, or set `base`", p.Remote.URL, t.Base)
	}
	if t.Base != "" && t.Base == t.Branch {
		return fmt.Errorf("`branch` and `base` are both %q: name another `branch`, or set `publish: commit`", t.Base)
	}
	p.known = p.Checkout.Pushed()
	if t.Fork != "" {
		p.startTip = p.Checkout.Head
	} else {
		p.startTip = conn.tip(t.Branch)
	}

	start := t.Base
	if p.startTip != "" {
		start = t.Branch
	}
	if start != "" && start != p.Checkout.Branch {
		p.Log.Detail("Starting from the branch %s", start)
		if err := p.Checkout.MoveTo(ctx, p.Remote, conn.tip(start), start); err != nil {
			return err
		}
	}
	if tip := cmp.Or(p.startTip, conn.tip(start)); tip != "" && p.isAncestor(ctx, tip, p.Checkout.Head) {
		p.known = append(p.known, tip)
	}
	return nil
}

func (p *Publisher) connectPatiently(ctx context.Context) (*connection, error) {
	for pause := time.Second; ; pause *= 2 {
		conn, err := connect(ctx, p.Remote)
		if _, refused := errors.AsType[*refusal](err); err == nil || refused || pause > 4*time.Second {
			return conn, err
		}
		if err := github.Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

// Unpushed reports whether publishing would also push commits that were made locally.
func (p *Publisher) Unpushed(ctx context.Context) (bool, error) {
	revisions := strings.Join(append([]string{p.Checkout.Head}, p.known...), "\n^") + "\n"
	out, err := p.Checkout.Git.Feed(ctx, revisions, "rev-list", "--max-count=1", "--stdin")
	return out != "", err
}

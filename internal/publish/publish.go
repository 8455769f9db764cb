// Package publish takes work that has passed the guard to its Destination: a branch, a pull request,
// a review or the user's folder. Publishing twice is harmless, and nobody's commit is ever overwritten.
package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// BranchPrefix starts the name of every branch that Glovebox names itself, unless a branch is in the way of that.
const BranchPrefix = "glovebox/"

// Publisher publishes one run's change. Call Prepare before the agent starts.
type Publisher struct {
	Checkout *checkout.Checkout
	URL      string // the repository's page, and its git remote
	// OtherOrigin names the repository that Checkout came from, if that is not the one at URL.
	OtherOrigin string
	API         *github.Client
	// Authorise is asked for a token before each attempt to write, and may forbid it.
	Authorise func(context.Context) (token secret.Key, err error)
	Author    Author
	// Sign makes commits through the API, where the token can have GitHub sign them.
	Sign bool
	// SignOff adds a Signed-off-by trailer that names the commit's author.
	SignOff bool
	// Merges is true if the commit is to be a merge.
	Merges bool
	// Grace is how long a write that is under way may go on after its context has ended.
	Grace time.Duration
	Log   *progress.Log
	Route
	// StartBranch is set by Prepare if the change must start from another branch than the one that is checked out. Parent is its tip.
	StartBranch string

	token secret.Key
}

// Token returns the token of the attempt under way, for API to use.
func (p *Publisher) Token(context.Context) (secret.Key, error) { return p.token, nil }

func (p *Publisher) authorise(ctx context.Context) (err error) {
	p.token, err = p.Authorise(ctx)
	return err
}

// known lists commits that the remote has.
func (p *Publisher) known() []string {
	if p.OnRemote {
		return []string{p.Parent}
	}
	return p.Checkout.Pushed()
}

// Publish pushes the change and opens its pull request. A change that cannot
// go on its target's branch gets a branch of its own.
func (p *Publisher) Publish(ctx context.Context, change Change) (out report.Published, err error) {
	ownBranch, err := branchName(ctx, change) // A replay changes the patch, but must not change the name.
	if err != nil {
		return out, err
	}
	branch := cmp.Or(p.Target.Branch, ownBranch)
	toTarget := func() error { return p.toTarget(ctx, change, branch, &out) }
	err = p.pushWithReplay(ctx, &change, &out, toTarget)
	if p.Task.From != "" && staleWorkflows(change, err) { // The task's branch has older workflows than the change.
		if err = p.clearBranch(ctx, change.Run, &out); err == nil {
			err = p.pushWithReplay(ctx, &change, &out, toTarget)
		}
	}
	reason, isDiverged := errors.AsType[*diverged](err)
	if isDiverged {
		err = p.pushWithReplay(ctx, &change, &out, func() error { return p.toSideBranch(ctx, change, ownBranch, branch, reason, &out) })
	}
	if errors.Is(err, errAlreadyOnBase) {
		return out, nil
	}
	if err != nil || isDiverged {
		return out, err
	}
	if p.Target.Base == "" {
		p.checkStillOpen(ctx, &out)
		return out, nil
	}
	err = p.openPullRequest(ctx, change, &out)
	return out, err
}

func (p *Publisher) toTarget(ctx context.Context, change Change, branch string, out *report.Published) error {
	d := p.delivery(change, branch)
	d.expected = p.StartTip
	d.replaces = p.Task.From != ""
	switch t := p.Target; {
	case change.Failing && p.StartTip != "" && !d.replaces:
		return &diverged{"the change fails `verify`"}
	case !t.InFork:
		return d.deliver(ctx, out)
	case t.ForkURL == "":
		return &diverged{"that is in a fork which does not allow edits by maintainers"}
	}
	// The API client, and so signing, is for our own repository.
	d.sign = false
	d.url = strings.TrimSuffix(p.Target.ForkURL, ".git")
	d.known = []string{p.Parent}
	if err := d.deliver(ctx, out); !refused(err) {
		return err
	}
	return &diverged{"that is in a fork which this token cannot push to"}
}

func (p *Publisher) toSideBranch(ctx context.Context, change Change, branch, meant string, reason error, out *report.Published) error {
	if branch == meant { // somebody has built on an earlier run's branch
		branch += fmt.Sprintf("-%.7s", p.Parent)
	}
	if err := p.delivery(change, branch).deliver(ctx, out); err != nil {
		return err
	}
	branch = out.Branch
	note := fmt.Sprintf("The change is on the branch `%s`, not on `%s`, because %s.", branch, meant, reason)
	if p.Target.InFork {
		note += fmt.Sprintf(" The fork's owner can take it with `git pull %s %s`.", p.URL, branch)
	} else {
		out.CompareURL = p.compareURL(meant, branch)
	}
	out.Notes = append(out.Notes, note)
	return nil
}

func (p *Publisher) delivery(change Change, branch string) *delivery {
	d := &delivery{
		Publisher: p, url: p.URL, branch: branch, known: p.known(), sign: p.Sign,
		change: change, parents: []string{p.Parent},
	}
	if change.Merged != "" {
		d.parents = append(d.parents, change.Merged)
		d.known = append(slices.Clip(d.known), change.Merged)
	}
	return d
}

func (p *Publisher) compareURL(base, head string) string {
	return p.URL + (&url.URL{Path: "/compare/" + base + "..." + head}).EscapedPath() + "?expand=1"
}

package publish

import (
	"context"
	"errors"
	"time"

	"github.com/glovebox/glovebox/internal/changes"
	"github.com/glovebox/glovebox/internal/git"
	"github.com/glovebox/glovebox/internal/github"
)

const pushAttempts = 5

// diverged says why a change cannot go on the branch that it was meant for.
type diverged struct{ reason string }

func (d *diverged) Error() string { return d.reason }

// delivery is a change on its way to one branch.
type delivery struct {
	*Publisher
	remote git.Remote
	branch string
	// expected is the branch's tip when the run began; empty if it did not exist.
	expected string

	change Change
	parent string // what change.Set sits on
	commit string // what was last sent
}

// run puts the change on the branch, on top of whatever is there by now, and
// returns the commit that has it. It never overwrites a commit, and after a
// lost answer it looks before it sends again.
func (d *delivery) run(ctx context.Context) (string, error) {
	var err error
	var refusedAt *string
	for attempt := range pushAttempts {
		if refusedAt == nil && attempt > 0 {
			if err := github.Sleep(ctx, time.Second<<(attempt-1)); err != nil {
				return "", err
			}
		}
		conn, connErr := connect(ctx, d.remote)
		if _, final := errors.AsType[*refusal](connErr); final {
			return "", connErr
		} else if connErr != nil {
			err = connErr
			continue
		}
		tip := conn.tip(d.branch)
		if refusedAt != nil && *refusedAt == tip { // so it was not for losing a race
			return "", err
		}
		if there, err := d.catchUp(ctx, tip); there || err != nil {
			return tip, err
		}
		if err = d.send(ctx, conn); err == nil {
			return d.commit, nil
		}
		if _, refused := errors.AsType[*refusal](err); refused {
			refusedAt = &tip
		} else {
			refusedAt = nil
		}
	}
	return "", err
}

// catchUp puts the change on tip, and reports whether tip has it already.
func (d *delivery) catchUp(ctx context.Context, tip string) (there bool, err error) {
	switch {
	case tip == "" && d.expected != "":
		return false, &diverged{"it was deleted during the run"}
	case tip != "" && tip == d.commit:
		return true, nil
	case tip == "", tip == d.parent, tip == d.expected && d.isAncestor(ctx, tip, d.parent):
		return false, nil
	}
	if _, err := d.Checkout.Git.Fetch(ctx, d.remote, tip); err != nil {
		return false, err
	}
	set, err := d.change.Set.Replay(ctx, tip)
	switch {
	case errors.Is(err, changes.ErrConflict):
		return false, &diverged{"it has newer commits that conflict with the change"}
	case err != nil:
		return false, err
	case set.Empty():
		return true, nil
	}
	d.Log.Detail("%s has moved to %.7s, so the change goes on top of that", d.branch, tip)
	if passed, err := d.change.Recheck(ctx, set); err != nil {
		return false, err
	} else if !passed {
		return false, &diverged{"the change fails `verify` on top of its newer commits"}
	}
	d.change.Set, d.parent, d.known = set, tip, append(d.known, tip)
	return false, nil
}

func (d *delivery) send(ctx context.Context, conn *connection) (err error) {
	if d.commit, err = writeCommit(d.Checkout.Git, d.Author, d.change.Message, d.change.Set.Tree, d.parent); err != nil {
		return err
	}
	return conn.push(ctx, d.Checkout.Git, d.branch, d.commit, d.known)
}

func (p *Publisher) isAncestor(ctx context.Context, ancestor, commit string) bool {
	_, err := p.Checkout.Git.Run(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	return err == nil // it also fails for a commit that we lack, which is then no ancestor
}

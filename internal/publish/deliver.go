package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
)

const pushAttempts = 6

// diverged says why a change cannot go on the branch that it was meant for.
type diverged struct{ reason string }

func (d *diverged) Error() string { return d.reason }

// delivery is a change on its way to one branch.
type delivery struct {
	*Publisher
	url    string
	branch string
	// expected is the branch's tip when the run began; empty if it did not exist.
	expected string
	// replaces says that expected is a task's own commit, to put this one in place of.
	replaces bool
	// known are commits that the repository at url has.
	known []string
	sign  bool

	change   Change
	parents  []string // the first is what change.Set sits on
	commit   string   // what was last sent
	unsigned error    // why it is not signed, though that was wanted
}

// run puts the change on the branch, on top of whatever is there by now, and
// returns the commit that has it. It overwrites nobody's commit, and after a
// lost answer it looks before it sends again.
func (d *delivery) run(ctx context.Context) (commit string, err error) {
	var tried string // the tip that the last attempt started from
	for pause, attempt := time.Second, 0; attempt < pushAttempts; attempt++ {
		conn, connErr := d.connect(ctx, d.url)
		if connErr != nil {
			return "", connErr
		}
		tip, parent := conn.tip(d.branch), d.parents[0]
		if refused(err) && tip == tried { // so it was not for losing a race
			return "", err
		}
		if there, err := d.catchUp(ctx, conn.remote, tip); there || err != nil {
			return tip, err
		}
		if d.parents[0] != parent { // verifying again may have taken long: look once more, with a fresh token
			err = &diverged{"that keeps moving"}
			continue
		}
		if tried, err = tip, d.send(ctx, conn); err == nil {
			return d.commit, nil
		}
		if !refused(err) {
			if err := github.Sleep(ctx, pause); err != nil {
				return "", err
			}
			pause *= 2
		}
	}
	return "", err
}

// catchUp puts the change on tip, and reports whether tip has it already.
func (d *delivery) catchUp(ctx context.Context, remote git.Remote, tip string) (there bool, err error) {
	switch {
	case d.replaces && (tip == d.expected || tip == "" && d.Task.Open == nil):
		return false, nil
	case tip == "" && d.expected != "":
		return false, &diverged{"that was deleted during the run"}
	case tip != "" && tip == d.commit:
		return true, nil
	case tip == "", tip == d.parents[0], tip == d.expected && d.isAncestor(ctx, tip, d.parents[0]):
		return false, nil
	case len(d.parents) > 1:
		return false, &diverged{"that has newer commits than the merge"}
	}
	if err := d.Checkout.Obtain(ctx, remote, tip); err != nil {
		return false, err
	}
	set, err := d.change.Set.Replay(ctx, tip)
	switch {
	case errors.Is(err, changes.ErrConflict):
		return false, &diverged{"that has newer commits which conflict with the change"}
	case err != nil:
		return false, err
	case set.Empty():
		return true, nil
	}
	d.Log.Detail("%s has moved to %.7s, so the change goes on top of that", d.branch, tip)
	if passed, err := d.change.Recheck(ctx, set); err != nil {
		return false, err
	} else if !passed {
		return false, &diverged{"the change fails `verify` on top of that branch's newer commits"}
	}
	d.change.Set, d.parents, d.known = set, []string{tip}, append(slices.Clip(d.known), tip)
	return false, nil
}

func (d *delivery) send(ctx context.Context, conn *connection) error {
	commit, err := writeCommit(d.Checkout.Git, d.Author, d.message(), d.change.Set.Tree, d.parents...)
	if err != nil {
		return err
	}
	if err := d.uploadLFS(ctx, conn, commit); err != nil {
		return err
	}
	if d.sign && canSign(conn.remote.Token) {
		switch err := d.sendSigned(ctx, conn, commit); {
		case err == nil, ctx.Err() != nil, refused(err):
			return err
		case errors.Is(err, github.ErrNotFastForward), errors.Is(err, github.ErrBranchRule):
			return &refusal{explainRejection(d.branch, err.Error())}
		default:
			d.sign, d.unsigned = false, err
		}
	}
	d.commit = commit
	return conn.push(ctx, d.Checkout.Git, d.branch, commit, d.known)
}

// uploadLFS comes before the commit, since GitHub refuses one that points to an object which it lacks.
func (d *delivery) uploadLFS(ctx context.Context, conn *connection, commit string) error {
	err := d.Checkout.UploadLFS(ctx, conn.remote, revisions(commit, d.known))
	if errors.Is(err, lfs.ErrRefused) {
		return &refusal{fmt.Sprintf("%v; apply the patch and push it yourself", err)}
	}
	return err
}

// message is sealed only if the commit is all that a task's branch adds to its base.
func (d *delivery) message() string {
	if d.Target.Task == "" || d.FollowUp != 0 || !d.OnRemote || d.parents[0] != d.Parent {
		return d.change.Message
	}
	return seal(d.change.Message, d.change.Set.Tree, d.Parent)
}

func (d *delivery) sendSigned(ctx context.Context, conn *connection, commit string) error {
	if !d.OnRemote && d.parents[0] == d.Parent {
		return errors.New("it comes after commits that an earlier step made, which the API cannot carry")
	}
	twin, err := d.signedTwin(ctx, commit)
	if err != nil {
		return err
	}
	d.commit = twin
	if d.replaces { // the API can force a branch, but only git can on the condition that it has not moved
		return conn.pushObjects(ctx, d.Checkout.Git, d.branch, twin, "")
	}
	return d.API.MoveBranch(ctx, d.branch, twin, conn.tip(d.branch) == "")
}

func (p *Publisher) isAncestor(ctx context.Context, ancestor, commit string) bool {
	_, err := p.Checkout.Git.Run(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	return err == nil // it also fails for a commit that we lack, which is then no ancestor
}

package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
	"github.com/glovebox/glovebox/internal/repo/stall"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/text/door"
)

// pushAttempts is the most times that a delivery looks at its branch and tries to move it.
const pushAttempts = 6

// diverged says why a change cannot go on the branch that it was meant for.
// Its reason completes the sentence "The change is not on BRANCH, because …".
type diverged struct{ reason string }

func (d *diverged) Error() string { return d.reason }

// withoutPause marks an error after which [github.Retry] makes its next call at once.
type withoutPause struct{ error }

func (w withoutPause) Unwrap() []error { return []error{w.error, &backoff.RetryAfterError{}} }

// delivery is a change on its way to one branch.
type delivery struct {
	*Publisher
	url    string
	branch string
	// expected is the branch's tip when the run began. It is empty if the branch did not exist.
	expected string
	// replaces is true when the branch's tip is this task's earlier commit, which the push may overwrite.
	replaces bool
	// known are commits that the repository at url has.
	known []string
	sign  bool

	change Change
	// parents are the commit's parents. The first is the commit that change.Set sits on.
	parents []string
	// commit is the commit that was last sent.
	commit string
	// unsigned is why the commit has no signature, although one was wanted.
	unsigned error
	// sentOn is the branch's tip at the time of the last send, and sendErr is how that send ended.
	sentOn  string
	sendErr error
}

// deliver puts the change on the branch, on top of whatever is there by now, and records the commit
// in out. It overwrites nobody's commit, and after a lost answer it looks before it sends again.
func (d *delivery) deliver(ctx context.Context, out *report.Published) error {
	d.Log.Step("Pushing to %s", d.branch)
	evidence := d.change.report.Evidence
	commit, err := github.Retry(ctx, time.Second, pushAttempts, func() (string, error) { return d.attempt(ctx) })
	if err != nil {
		d.change.report.Evidence = evidence // What remains is the change from before any catching up.
		if errors.Is(d.sendErr, github.ErrUnconfirmed) {
			out.Notes = append(out.Notes, fmt.Sprintf("GitHub did not confirm the push, which may have taken effect: look for the commit `%.7s` on the branch `%s` of %s.",
				d.commit, d.branch, d.url))
		}
		return err
	}
	out.Branch = d.branch
	out.Commit = commit
	out.CommitURL = d.url + "/commit/" + commit
	if d.unsigned != nil {
		out.Notes = append(out.Notes, fmt.Sprintf("The commit was pushed without GitHub's signature: %v", d.unsigned))
	}
	return nil
}

// attempt makes one try, and returns the commit that has the change. Its error tells [github.Retry] whether to make another.
func (d *delivery) attempt(ctx context.Context) (commit string, err error) {
	conn, err := d.connect(ctx, d.url)
	if err != nil {
		return "", backoff.Permanent(err)
	}
	if d.expected == "" {
		d.branch = d.chooseName(conn, d.branch)
	}
	tip := conn.tip(d.branch)
	parent := d.parents[0]
	if refused(d.sendErr) && tip == d.sentOn { // The branch has not moved, so the refusal was not for losing a race.
		return "", backoff.Permanent(d.sendErr)
	}
	alreadyThere, err := d.catchUp(ctx, conn.remote, tip)
	if alreadyThere || err != nil {
		return tip, backoff.Permanent(err)
	}
	if d.parents[0] != parent { // Verifying again may have taken long, so look once more, with a fresh token.
		d.sendErr = nil
		return "", withoutPause{&diverged{"that keeps moving"}}
	}
	d.sentOn = tip
	d.sendErr = d.send(ctx, conn)
	switch {
	case stall.Is(d.sendErr):
		return "", backoff.Permanent(d.sendErr)
	case refused(d.sendErr):
		return "", withoutPause{d.sendErr}
	}
	return d.commit, d.sendErr
}

// catchUp puts the change on tip, and reports whether tip has it already.
func (d *delivery) catchUp(ctx context.Context, remote git.Remote, tip string) (alreadyThere bool, err error) {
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
	case !d.OnRemote: // A replay would leave those commits behind, and they exist nowhere else.
		return false, &diverged{"that has newer commits, and the change comes after commits that an earlier step made"}
	}
	d.Log.Detail("%s has moved to %.7s, so the change goes on top of that", d.branch, tip)
	if passed, err := d.change.recheck(ctx, set); err != nil {
		return false, err
	} else if !passed {
		return false, &diverged{"the change fails `verify` on top of that branch's newer commits"}
	}
	d.change.Set = set
	d.parents = []string{tip}
	d.known = append(slices.Clip(d.known), tip)
	return false, nil
}

// send makes the commit and moves the branch to it. If GitHub cannot sign the commit, it is pushed unsigned.
func (d *delivery) send(ctx context.Context, conn *connection) error {
	commit, err := writeCommit(d.Checkout.Git, d.Author, d.message(d.Author), d.change.Set.Tree, d.parents...)
	if err != nil {
		return err
	}
	if err := d.uploadLFS(ctx, conn, commit); err != nil {
		return err
	}
	if d.sign && canSign(conn.remote.Token) {
		switch err := d.sendSigned(ctx, conn, commit); {
		case err == nil, ctx.Err() != nil, refused(err), stall.Is(err), errors.Is(err, github.ErrUnconfirmed):
			return err
		case errors.Is(err, github.ErrNotFastForward), errors.Is(err, github.ErrBranchRule):
			return conn.rejected(d.branch, err.Error())
		default:
			d.sign = false
			d.unsigned = err
		}
	}
	d.commit = commit
	err = conn.push(ctx, d.Checkout.Git, d.branch, commit, d.known)
	// The API's refusal for workflows names no reason, and a rule that asks for signatures hides git's.
	if r, ok := errors.AsType[*refusal](err); ok && errors.Is(d.unsigned, github.ErrNoPermission) {
		r.forWorkflows = true
	}
	return err
}

// uploadLFS comes before the commit, since GitHub refuses one that points to an object which it lacks.
func (d *delivery) uploadLFS(ctx context.Context, conn *connection, commit string) error {
	err := d.Checkout.UploadLFS(ctx, conn.remote, revisions(commit, d.known))
	if errors.Is(err, lfs.ErrRefused) {
		return &refusal{message: fmt.Sprintf("%v; %s", err, door.ApplyByHand)}
	}
	return err
}

// message returns the message of a commit by author. It is sealed only if the commit is all that a task's branch adds to its base.
func (d *delivery) message(author Author) string {
	message := d.change.Message
	if d.SignOff {
		message = signOff(message, author)
	}
	if d.Target.Task == "" || d.FollowUp != 0 || !d.OnRemote || d.parents[0] != d.Parent {
		return message
	}
	return seal(message, d.change.Set.Tree, d.Parent)
}

func (d *delivery) sendSigned(ctx context.Context, conn *connection, commit string) error {
	if !d.OnRemote && d.parents[0] == d.Parent {
		return errors.New("it comes after commits that an earlier step made, which the API cannot carry")
	}
	signed, err := d.createSignedCommit(ctx, commit)
	if err != nil {
		return err
	}
	d.commit = signed
	if d.replaces { // The API can force a branch, but only git can do so on the condition that it has not moved.
		return conn.pushObjects(ctx, d.Checkout.Git, d.branch, signed, "")
	}
	return d.API.MoveBranch(ctx, d.branch, signed, conn.tip(d.branch) == "")
}

func (p *Publisher) isAncestor(ctx context.Context, ancestor, commit string) bool {
	_, err := p.Checkout.Git.Run(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	return err == nil // Git also fails for a commit that we lack, which is then no ancestor.
}

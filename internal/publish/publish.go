// Package publish takes a change that has passed the guard to GitHub, as a
// commit or a pull request. Publishing twice is harmless, and nobody's commit
// is ever overwritten.
package publish

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/glovebox/glovebox/internal/changes"
	"github.com/glovebox/glovebox/internal/checkout"
	"github.com/glovebox/glovebox/internal/git"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/progress"
)

// BranchPrefix starts the name of every branch that Glovebox names itself.
const BranchPrefix = "glovebox/"

// Publisher publishes one run's change. Call Prepare before the agent starts.
type Publisher struct {
	Checkout *checkout.Checkout
	Remote   git.Remote // its URL is also the repository's page
	API      *github.Client
	Author   Author
	Log      *progress.Log
	Target   Target

	startTip string   // of Target.Branch
	known    []string // commits that the remote has
}

// Target is where a change should go.
type Target struct {
	// Branch gets the commit. If it is empty, one is named after the change.
	Branch string
	// Base, if set, is the branch to open a pull request against.
	Base string
	// Fork, if set, is the repository that holds Branch.
	Fork string

	Draft     bool
	Labels    []string
	Reviewers []string
}

// Change is what to publish.
type Change struct {
	Set     *changes.Set
	Title   string
	Message string // of the commit
	Topic   string // words to name a branch by, the same for the same request
	// Failing keeps the change off existing branches, and makes its pull request a draft.
	Failing bool
	// Recheck says whether the change still passes, after it was put on newer commits.
	Recheck func(context.Context, *changes.Set) (passed bool, err error)
	// Body writes the pull request's description.
	Body func() string
}

// Outcome is what reached GitHub. After an error it holds as much as did.
type Outcome struct {
	Branch, Commit string
	CommitURL      string
	PullRequest    github.PullRequest
	// CompareURL is set when the change is on a branch that still needs a pull request.
	CompareURL string
	Notes      []string
}

// Publish pushes the change and opens its pull request.
func (p *Publisher) Publish(ctx context.Context, change Change) (Outcome, error) {
	var out Outcome
	if err := p.push(ctx, change, &out); err != nil {
		return out, err
	}
	if p.Target.Base == "" {
		return out, nil
	}
	return out, p.openPullRequest(ctx, change, &out)
}

func (p *Publisher) push(ctx context.Context, change Change, out *Outcome) error {
	deliver := func(remote git.Remote, branch, expected string) error {
		p.Log.Step("Pushing to %s", branch)
		d := delivery{Publisher: p, remote: remote, branch: branch, expected: expected, change: change, parent: p.Checkout.Head}
		commit, err := d.run(ctx)
		if err == nil {
			out.Branch, out.Commit, out.CommitURL = branch, commit, remote.URL+"/commit/"+commit
		}
		return err
	}
	own, err := branchName(ctx, change)
	if err != nil {
		return err
	}
	if p.Target.Branch == "" {
		return deliver(p.Remote, own, "")
	}

	err = &diverged{"the change fails `verify`"}
	if !change.Failing || p.startTip == "" && p.Target.Fork == "" {
		err = deliver(p.branchRemote(), p.Target.Branch, p.startTip)
	}
	if _, refused := errors.AsType[*refusal](err); refused && p.Target.Fork != "" {
		err = &diverged{"it is in a fork that this token cannot push to"}
	}
	if _, ok := errors.AsType[*diverged](err); !ok {
		return err
	}
	note := fmt.Sprintf("The change is on the branch `%s`, not on `%s`, because %s.", own, p.Target.Branch, err)
	if err := deliver(p.Remote, own, ""); err != nil {
		return err
	}
	out.Notes = append(out.Notes, note)
	if p.Target.Base == "" && p.Target.Fork == "" {
		out.CompareURL = p.compareURL(p.Target.Branch, own)
	}
	return nil
}

func (p *Publisher) branchRemote() git.Remote {
	if p.Target.Fork != "" {
		return git.Remote{URL: p.Target.Fork, Token: p.Remote.Token}
	}
	return p.Remote
}

// branchName is the same for the same change, so that a second run finds the first one's branch.
func branchName(ctx context.Context, change Change) (string, error) {
	hash := sha256.New()
	if err := change.Set.WritePatch(ctx, hash); err != nil {
		return "", err
	}
	var name strings.Builder
	for _, word := range regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(change.Topic), 6) {
		if name.Len()+len(word) > 40 {
			break
		}
		name.WriteString(word + "-")
	}
	return fmt.Sprintf("%s%s%x", BranchPrefix, name.String(), hash.Sum(nil)[:4]), nil
}

func (p *Publisher) compareURL(base, head string) string {
	return p.Remote.URL + (&url.URL{Path: "/compare/" + base + "..." + head}).EscapedPath() + "?expand=1"
}

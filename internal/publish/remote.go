package publish

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/repo/git"
)

var (
	// workflowRefusal matches GitHub's words to an App and to a person whose token may not touch workflows.
	workflowRefusal = regexp.MustCompile("without `workflows?` (permission|scope)")
	// passingRejection matches its words for a push that it failed at, rather than refused.
	passingRejection = regexp.MustCompile(`Unable to determine if workflow|Internal Server Error|fatal error in commit_refs`)
)

// connection is one attempt to push. Opening it is also the test of whether a token may.
type connection struct {
	remote  git.Remote
	session transport.ReceivePackSession
	refs    *packp.AdvRefs
}

// connect gets a token, and rides out a short outage.
func (p *Publisher) connect(ctx context.Context, url string) (*connection, error) {
	if err := p.authorise(ctx); err != nil {
		return nil, err
	}
	remote := git.Remote{URL: url, Token: p.token}
	for pause := time.Second; ; pause *= 2 {
		conn, err := connectOnce(ctx, remote)
		if err == nil || refused(err) || pause > 8*time.Second {
			return conn, err
		}
		if err := github.Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

func connectOnce(ctx context.Context, remote git.Remote) (*connection, error) {
	endpoint, err := transport.NewEndpoint(remote.URL)
	if err != nil {
		return nil, err
	}
	session, err := githttp.DefaultClient.NewReceivePackSession(endpoint, &githttp.BasicAuth{Username: git.TokenUser, Password: remote.Token.Reveal()})
	if err != nil {
		return nil, err
	}
	refs, err := session.AdvertisedReferencesContext(ctx)
	switch {
	case errors.Is(err, transport.ErrAuthenticationRequired):
		return nil, &refusal{"GitHub does not know the token, which may have expired: give a valid one as `github-token`, or GITHUB_TOKEN in a terminal"}
	case errors.Is(err, transport.ErrAuthorizationFailed), errors.Is(err, transport.ErrRepositoryNotFound):
		return nil, &refusal{fmt.Sprintf("the token cannot push to %s: give it `contents: write` (in a workflow, under `permissions`), or set `publish: summary`", remote.URL)}
	case err != nil:
		return nil, fmt.Errorf("reaching %s: %w", remote.URL, err)
	}
	return &connection{remote, session, refs}, nil
}

// tip is a branch's commit, or empty if there is no such branch.
func (c *connection) tip(branch string) string {
	if hash, ok := c.refs.References[plumbing.NewBranchReferenceName(branch).String()]; ok {
		return hash.String()
	}
	return ""
}

// branches lists the remote's branches, in order.
func (c *connection) branches() []string {
	var branches []string
	for _, ref := range slices.Sorted(maps.Keys(c.refs.References)) {
		if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
			branches = append(branches, branch)
		}
	}
	return branches
}

// push moves a branch from the tip that this connection saw to commit; the
// server refuses if it has moved since. Objects that known reach are not sent.
func (c *connection) push(ctx context.Context, g git.Git, branch, commit string, known []string) error {
	// go-git would find the objects by walking all of the remote's history; git stops at the boundary.
	return c.pushObjects(ctx, g, branch, commit, revisions(commit, known))
}

// pushObjects is push with git's revisions for what to send: none, for a commit that the server has.
func (c *connection) pushObjects(ctx context.Context, g git.Git, branch, commit, revisions string) error {
	pack, packer := io.Pipe()
	defer pack.Close()
	go func() {
		packer.CloseWithError(g.Stream(ctx, strings.NewReader(revisions), packer, "pack-objects", "--quiet", "--revs", "--stdout"))
	}()
	return c.move(ctx, branch, commit, pack)
}

// delete removes a branch, on the same condition as push.
func (c *connection) delete(ctx context.Context, branch string) error {
	return c.move(ctx, branch, plumbing.ZeroHash.String(), nil)
}

func (c *connection) move(ctx context.Context, branch, commit string, pack io.ReadCloser) error {
	request := packp.NewReferenceUpdateRequestFromCapabilities(c.refs.Capabilities)
	request.Commands = []*packp.Command{{
		Name: plumbing.NewBranchReferenceName(branch), Old: plumbing.NewHash(c.tip(branch)), New: plumbing.NewHash(commit),
	}}
	var remarks strings.Builder
	if c.refs.Capabilities.Supports(capability.Sideband64k) {
		request.Progress = &remarks
		if err := request.Capabilities.Set(capability.Sideband64k); err != nil {
			return err
		}
	}
	request.Packfile = pack
	status, err := c.session.ReceivePack(ctx, request)
	if err == nil || status == nil {
		return err
	}
	said := strings.TrimSpace(err.Error() + "\n" + remarks.String())
	if passingRejection.MatchString(said) {
		return fmt.Errorf("GitHub failed to take the push to %s: try again later. It said: %.1000s", branch, said)
	}
	return &refusal{explainRejection(branch, said)}
}

// refusal is the server's considered answer, which trying again would not change.
type refusal struct{ message string }

func (r *refusal) Error() string { return r.message }

func refused(err error) bool {
	_, ok := errors.AsType[*refusal](err)
	return ok
}

func explainRejection(branch, said string) string {
	cure := "see the repository's rules for that branch, or set `publish: pull-request`"
	if workflowRefusal.MatchString(said) {
		cure = "GITHUB_TOKEN can never change a workflow, so give `github-token` an App token with `workflows: write`"
	}
	return fmt.Sprintf("GitHub refused the push to %s: %s. It said: %.1000s", branch, cure, said)
}

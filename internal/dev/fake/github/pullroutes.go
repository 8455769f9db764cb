package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v62/github"
)

// onPull wraps a handler that acts on the pull request in the path.
func onPull(handle func(*call, *Pull) reply) func(*call) reply {
	return func(c *call) reply {
		p := c.repo.pull(int(c.id("pull_number")))
		if p == nil {
			return notFound()
		}
		return handle(c, p)
	}
}

func getPull(c *call, p *Pull) reply {
	shown := c.repo.renderWholePull(*p)
	if c.repo.unknownMergeable > 0 {
		c.repo.unknownMergeable--
		shown.Mergeable = nil
	}
	return ok(shown)
}

func listPulls(c *call) reply {
	query := c.URL.Query()
	if sort := query.Get("sort"); sort != "" && sort != "created" {
		c.unknown("sorting by " + sort)
	}
	state := cmp.Or(query.Get("state"), "open")
	head := query.Get("head")
	base := query.Get("base")
	var found []*github.PullRequest
	for _, p := range c.repo.pulls {
		// GitHub ignores a head that lacks its "OWNER:".
		headMatches := !strings.Contains(head, ":") || c.repo.isHead(head, p)
		if headMatches && (base == "" || base == p.Base) && (state == "all" || state == stateName(p.Closed)) {
			found = append(found, c.repo.renderPull(*p))
		}
	}
	if query.Get("direction") != "asc" {
		slices.Reverse(found)
	}
	return page(c, found)
}

func createPull(c *call) reply {
	var body struct {
		Title, Body, Head, Base string
		Draft                   bool
		MaintainerCanModify     *bool `json:"maintainer_can_modify"`
	}
	c.decode(&body)
	r := c.repo
	p := Pull{Author: c.caller.login, Title: body.Title, Body: body.Body, Base: body.Base, Draft: body.Draft}
	p.HeadRepo, p.Head = r.findHead(body.Head)
	p.MaintainerCanModify = p.HeadRepo != r && (body.MaintainerCanModify == nil || *body.MaintainerCanModify)
	switch {
	case r.settings.ForbidActionsPulls && p.Author == ActionsBot:
		return refuse(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")
	case c.caller.on(r).Contents == None:
		return invalid(github.Error{Resource: "PullRequest", Code: "custom", Message: "not all refs are readable"})
	case p.HeadRepo == nil:
		return invalid(github.Error{Resource: "PullRequest", Code: "invalid", Field: "head"})
	case p.MaintainerCanModify && p.Author != p.HeadRepo.Owner:
		return invalid(github.Error{Resource: "PullRequest", Code: "custom", Field: "fork_collab", Message: "fork_collab Fork collab can't be granted by someone without permission"})
	case p.Draft && r.settings.NoDrafts:
		return invalid(github.Error{Resource: "PullRequest", Code: "custom", Message: "Draft pull requests are not supported in this repository."})
	}
	if problem := cmp.Or(p.checkText(), r.checkBranches(&p)); problem != nil {
		return invalid(*problem)
	}
	return created(r.renderWholePull(*r.addPull(p)))
}

func updatePull(c *call, p *Pull) reply {
	body := struct{ Title, Body, Base, State string }{p.Title, p.Body, p.Base, stateName(p.Closed)}
	c.decode(&body)
	next := *p
	next.Title = body.Title
	next.Body = body.Body
	next.Base = body.Base
	next.Closed = body.State == "closed"

	problem := next.checkText()
	if !next.Closed && (p.Closed || next.Base != p.Base) {
		problem = cmp.Or(problem, c.repo.checkBranches(&next))
	}
	if problem != nil {
		return invalid(*problem)
	}
	next.revise(c.server.tick(), next.Title != p.Title, next.Body != p.Body)
	*p = next
	c.server.updateOpenPulls()
	return getPull(c, p)
}

// findHead resolves "BRANCH" or "OWNER:BRANCH" to r or one of its forks, or to nil.
func (r *Repo) findHead(head string) (*Repo, string) {
	owner, branch, qualified := strings.Cut(head, ":")
	if !qualified {
		return r, head
	}
	for _, other := range r.server.repos {
		if (other == r || other.parent == r) && strings.EqualFold(other.Owner, owner) {
			return other, branch
		}
	}
	return nil, branch
}

func (r *Repo) isHead(head string, p *Pull) bool {
	repo, branch := r.findHead(head)
	return repo == p.HeadRepo && branch == p.Head
}

// renderPull returns p as a list shows it.
func (r *Repo) renderPull(p Pull) *github.PullRequest {
	branch := func(repo *Repo, name, commit string) *github.PullRequestBranch {
		return &github.PullRequestBranch{Label: new(repo.Owner + ":" + name), Ref: &name, SHA: &commit, Repo: repo.render(), User: r.renderUser(repo.Owner)}
	}
	out := &github.PullRequest{
		ID: &p.id, Number: &p.Number, URL: new(fmt.Sprintf("%s/pulls/%d", r.apiURL(), p.Number)), HTMLURL: &p.URL,
		State: new(stateName(p.Closed)), Title: &p.Title, Draft: &p.Draft, User: r.renderUser(p.Author), AuthorAssociation: new(r.person(p.Author).Association),
		CreatedAt: stamp(p.created), UpdatedAt: stamp(p.updated), MergedAt: stamp(p.merged), NodeID: new(nodeID(p.id)),
		Head: branch(p.HeadRepo, p.Head, p.HeadCommit), Base: branch(r, p.Base, p.BaseCommit), Labels: renderLabels(p.Labels),
		Body: optional(p.Body), MergeCommitSHA: optional(p.MergeCommit),
	}
	for _, login := range p.Reviewers {
		out.RequestedReviewers = append(out.RequestedReviewers, r.renderUser(login))
	}
	for _, slug := range p.TeamReviewers {
		out.RequestedTeams = append(out.RequestedTeams, &github.Team{Slug: &slug})
	}
	return out
}

// renderWholePull adds the fields that GitHub leaves out of lists.
func (r *Repo) renderWholePull(p Pull) *github.PullRequest {
	out := r.renderPull(p)
	out.Merged = new(!p.merged.IsZero())
	out.Mergeable = new(p.MergeCommit != "")
	out.MaintainerCanModify = &p.MaintainerCanModify
	commits, _ := strconv.Atoi(r.git.run("rev-list", "--count", p.BaseCommit+".."+p.HeadCommit))
	out.Commits = &commits
	return out
}

func requestReviewers(c *call, p *Pull) reply {
	var body struct {
		Reviewers []string
		Teams     []string `json:"team_reviewers"`
	}
	c.decode(&body)
	r := c.repo
	if hasName(body.Reviewers, p.Author) {
		return unprocessable("Review cannot be requested from pull request author.")
	}
	if !hasNames(append([]string{r.Owner}, r.settings.Collaborators...), body.Reviewers) || !hasNames(r.settings.Teams, body.Teams) {
		return refuse(http.StatusUnprocessableEntity, "Reviews may only be requested from collaborators. "+
			"One or more of the users or teams you specified is not a collaborator of the "+r.FullName+" repository.")
	}
	p.Reviewers = union(p.Reviewers, body.Reviewers)
	p.TeamReviewers = union(p.TeamReviewers, body.Teams)
	return created(r.renderPull(*p))
}

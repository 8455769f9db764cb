package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v62/github"
)

// onIssue wraps a handler that acts on the issue or pull request in the path.
func onIssue(handle func(*call, Issue) reply) func(*call) reply {
	return func(c *call) reply {
		i, exists := c.repo.issue(int(cmp.Or(c.id("issue_number"), c.id("pull_number"))))
		switch {
		case !exists, c.PathValue("pull_number") != "" && !i.isPull:
			return notFound()
		case i.movedTo != nil:
			return c.followTransfer(i)
		case !c.mayUse(i):
			return inaccessible()
		}
		return handle(c, i)
	}
}

func (c *call) followTransfer(i Issue) reply {
	_, rest, _ := strings.Cut(c.URL.RequestURI(), fmt.Sprintf("/issues/%d", i.Number))
	return movedTo(c.Request, fmt.Sprintf("%s/issues/%d%s", i.movedTo.apiURL(), i.movedAs, rest))
}

// mayUse reports whether the caller may make this request about the conversation of i.
func (c *call) mayUse(i Issue) bool {
	needed := Write
	if c.Method == http.MethodGet {
		needed = Read
	}
	return c.caller.level(c.repo, i) >= needed
}

// level is the caller's access to the conversation of i.
func (g grant) level(r *Repo, i Issue) Level {
	if i.isPull {
		return g.on(r).PullRequests
	}
	return g.on(r).Issues
}

func getIssue(c *call, i Issue) reply { return c.withHTML(c.repo.renderIssue(i), i.Body) }

func listIssues(c *call) reply {
	query := c.URL.Query()
	state, creator := cmp.Or(query.Get("state"), "open"), query.Get("creator")
	found := []*github.Issue{}
	for number := c.repo.nextNumber() - 1; number > 0; number-- {
		i, _ := c.repo.issue(number)
		creatorMatches := creator == "" || strings.EqualFold(creator, i.Author)
		stateMatches := state == "all" || state == stateName(i.Closed)
		if c.mayUse(i) && creatorMatches && stateMatches {
			found = append(found, c.repo.renderIssue(i))
		}
	}
	return page(c, found)
}

func createIssue(c *call) reply {
	var body struct{ Title, Body string }
	c.decode(&body)
	if problem := (Pull{Title: body.Title, Body: body.Body}).checkText(); problem != nil {
		return invalid(*problem)
	}
	return created(c.repo.renderIssue(c.repo.addIssue(Issue{Author: c.caller.login, Title: body.Title, Body: body.Body})))
}

func updateIssue(c *call, i Issue) reply {
	var body struct {
		State    string
		Reason   string `json:"state_reason"`
		Original int64  `json:"duplicate_issue_id"`
	}
	c.decode(&body)
	hasOriginal := find(c.repo.issues, func(other *Issue) bool { return other.id == body.Original }) != nil
	if body.Reason == "duplicate" && (c.server.oldServer || !hasOriginal) {
		return invalid(github.Error{Resource: "Issue", Code: "invalid", Field: "state_reason"})
	}
	return ok(c.repo.renderIssue(c.repo.modifyIssue(i.Number, func(i *Issue) {
		i.Closed = body.State == "closed"
		i.ClosedBy = c.caller.login
		i.Reason = body.Reason
	})))
}

func (r *Repo) renderIssue(i Issue) *github.Issue {
	out := &github.Issue{
		ID: &i.id, NodeID: new(nodeID(i.id)), Number: &i.Number, HTMLURL: &i.URL, Title: &i.Title, Body: optional(i.Body),
		State: new(stateName(i.Closed)), User: r.renderUser(i.Author), AuthorAssociation: new(r.person(i.Author).Association),
		Labels: renderLabels(i.Labels), CreatedAt: stamp(i.created), UpdatedAt: stamp(i.updated),
	}
	if i.Closed && i.ClosedBy != "" {
		out.ClosedBy = r.renderUser(i.ClosedBy)
		out.StateReason = optional(i.Reason)
	}
	if i.isPull {
		out.PullRequestLinks = &github.PullRequestLinks{URL: new(fmt.Sprintf("%s/pulls/%d", r.apiURL(), i.Number)), HTMLURL: &i.URL}
	}
	return out
}

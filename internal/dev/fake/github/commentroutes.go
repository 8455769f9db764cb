package fakegithub

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/google/go-github/v62/github"
)

// onComment wraps a handler that acts on the comment or review in the path.
func onComment(kind Kind, handle func(*call, *Comment) reply) func(*call) reply {
	return func(c *call) reply {
		comment := c.repo.comment(cmp.Or(c.id("comment_id"), c.id("review_id")))
		if comment == nil || comment.Kind != kind {
			return notFound()
		}
		if c.PathValue("pull_number") != "" && c.id("pull_number") != int64(comment.Number) {
			return notFound()
		}
		if i, _ := c.repo.issue(comment.Number); !c.mayUse(i) {
			return inaccessible()
		}
		return handle(c, comment)
	}
}

func listComments(kind Kind) func(*call, Issue) reply {
	return func(c *call, i Issue) reply {
		if query := c.URL.Query(); query.Has("since") || query.Has("sort") || query.Has("direction") {
			c.unknown("filtering and sorting")
		}
		var list []any
		for _, comment := range c.repo.commentsOf(kind, i.Number) {
			list = append(list, c.repo.renderComment(comment))
		}
		return page(c, list)
	}
}

func getComment(c *call, comment *Comment) reply {
	return c.withHTML(c.repo.renderComment(*comment), comment.Body)
}

// withBody passes the request's text to handle, or refuses it as GitHub would.
func (c *call) withBody(handle func(text string) reply) reply {
	var body struct{ Body string }
	c.decode(&body)
	if problem := checkBody(body.Body); problem != nil {
		return invalid(*problem)
	}
	return handle(body.Body)
}

func checkBody(text string) *github.Error {
	problem := &github.Error{Resource: "IssueComment", Code: "unprocessable", Field: "data"}
	switch {
	case strings.TrimSpace(text) == "":
		problem.Message = "Body cannot be blank"
	case utf8.RuneCountInString(text) > maxBodyLength:
		problem.Message = "Body is too long (maximum is 65536 characters)"
	default:
		return nil
	}
	return problem
}

func createComment(c *call, i Issue) reply {
	return c.withBody(func(text string) reply {
		c.server.tick()
		return created(c.repo.renderComment(*c.repo.addComment(Comment{Kind: KindComment, Number: i.Number, Author: c.caller.login, Body: text})))
	})
}

func createReply(c *call, to *Comment) reply {
	if to.ReplyTo != 0 {
		return unprocessable("Replies to replies are not supported.")
	}
	return c.withBody(func(text string) reply {
		return created(c.repo.renderComment(*c.repo.addReply(*to, c.caller.login, text)))
	})
}

func updateComment(c *call, comment *Comment) reply {
	return c.withBody(func(text string) reply {
		c.repo.editComment(comment, text)
		return getComment(c, comment)
	})
}

func reactToIssue(c *call, i Issue) reply { return c.react(KindIssue, int64(i.Number)) }

func reactToComment(c *call, comment *Comment) reply { return c.react(comment.Kind, comment.ID) }

func (c *call) react(kind Kind, id int64) reply {
	var body struct{ Content string }
	c.decode(&body)
	shown := github.Reaction{Content: &body.Content, User: c.repo.renderUser(c.caller.login)}
	if c.repo.react(Reaction{Kind: kind, ID: id, Author: c.caller.login, Content: body.Content}) {
		return created(shown)
	}
	return ok(shown)
}

// renderComment returns the one of GitHub's three shapes that fits.
func (r *Repo) renderComment(c Comment) any {
	user, association := r.renderUser(c.Author), new(r.person(c.Author).Association)
	updated := stamp(cmp.Or(c.edited, c.created))
	switch c.Kind {
	case KindComment:
		return &github.IssueComment{
			ID: &c.ID, NodeID: new(nodeID(c.ID)), HTMLURL: &c.URL, Body: &c.Body, User: user, AuthorAssociation: association,
			CreatedAt: stamp(c.created), UpdatedAt: updated,
		}
	case KindReviewComment:
		out := &github.PullRequestComment{
			ID: &c.ID, NodeID: new(nodeID(c.ID)), HTMLURL: &c.URL, Body: &c.Body, User: user, AuthorAssociation: association,
			CreatedAt: stamp(c.created), UpdatedAt: updated, InReplyTo: optional(c.ReplyTo), PullRequestReviewID: &c.ReviewID,
			Path: &c.Path, Side: &c.Side, DiffHunk: &c.hunk, SubjectType: new("line"),
			OriginalCommitID: &c.Commit, OriginalLine: &c.Line, OriginalStartLine: optional(c.StartLine),
		}
		if !r.outdated(c) {
			out.Line, out.StartLine = out.OriginalLine, out.OriginalStartLine
		}
		return out
	default:
		return r.renderReview(c)
	}
}

func (r *Repo) renderReview(c Comment) *github.PullRequestReview {
	return &github.PullRequestReview{
		ID: &c.ID, NodeID: new(nodeID(c.ID)), HTMLURL: &c.URL, Body: &c.Body, User: r.renderUser(c.Author),
		AuthorAssociation: new(r.person(c.Author).Association), SubmittedAt: stamp(c.created), CommitID: &c.Commit, State: new(r.reviewState(c.ID)),
	}
}

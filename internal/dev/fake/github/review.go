package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Inline is a comment to make on lines of a pull request's diff.
type Inline struct {
	Path      string
	Line      int    // the last line
	StartLine int    `json:"start_line"` // the first line, or 0 for a comment on one line
	Side      string // RIGHT, the default, or LEFT
	Body      string
}

// Review submits a review as a person.
func (r *Repo) Review(number int, login, body string, comments ...Inline) Event {
	return r.reviewWithState("COMMENTED", number, login, body, comments)
}

// InlineComment starts a review thread as a person.
func (r *Repo) InlineComment(number int, login string, comment Inline) Event {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	if r.reviewAsPerson(number, login, "", []Inline{comment}) == nil {
		return Event{}
	}
	return r.commentEvent(r.comments[len(r.comments)-1], "created")
}

// Reply answers in the review thread of a comment as a person.
func (r *Repo) Reply(id int64, login, body string) Event {
	return r.withComment(id, func(to *Comment) Event { return r.commentEvent(r.addReply(*to, login, body), "created") })
}

// Resolve resolves the review thread of a comment. No workflow can be started by that.
func (r *Repo) Resolve(id int64) {
	r.withComment(id, func(c *Comment) Event {
		cmp.Or(r.comment(c.ReplyTo), c).Resolved = true
		return Event{}
	})
}

func (r *Repo) reviewAsPerson(number int, login, body string, comments []Inline) *Comment {
	p := r.pull(number)
	if p == nil {
		r.server.report("%s has no pull request %d to review", r.FullName, number)
		return nil
	}
	review, problem := r.addReview(p, Comment{Author: login, Body: body, Commit: p.HeadCommit}, comments)
	if problem != "" {
		r.server.report("reviewing pull request %d: %s", number, problem)
	}
	return review
}

func createReview(c *call, p *Pull) reply {
	var body struct {
		Body, Event string
		Commit      string `json:"commit_id"`
		Comments    []struct {
			Inline
			StartSide string `json:"start_side"`
		}
	}
	c.decode(&body)
	if body.Event != "COMMENT" {
		c.unknown("a review that is not a COMMENT")
	}
	problem := checkBody(body.Body)
	var comments []Inline
	for _, comment := range body.Comments {
		if comment.StartLine != 0 && comment.StartSide != comment.Side {
			c.unknown("a range across both sides")
		}
		comments = append(comments, comment.Inline)
		problem = cmp.Or(problem, checkBody(comment.Body))
	}
	if problem != nil {
		return invalid(*problem)
	}
	review, why := c.repo.addReview(p, Comment{Author: c.caller.login, Body: body.Body, Commit: cmp.Or(body.Commit, p.HeadCommit)}, comments)
	if why != "" {
		// Here GitHub lists strings, where it usually has objects.
		return reply{status: http.StatusUnprocessableEntity, body: struct {
			Message string   `json:"message"`
			Errors  []string `json:"errors"`
		}{"Unprocessable Entity", []string{why}}}
	}
	return ok(c.repo.renderReview(*review))
}

// addReview adds the whole review, or returns why it adds nothing.
func (r *Repo) addReview(p *Pull, review Comment, inline []Inline) (*Comment, string) {
	if r.objectType(review.Commit) != "commit" {
		return nil, "The commitOID is not part of the pull request"
	}
	var comments []Comment
	for _, in := range inline {
		in.Side = cmp.Or(in.Side, "RIGHT")
		hunk, problem := in.locate(r.git.exact("--literal-pathspecs", "diff", p.BaseCommit+"..."+review.Commit, "--", in.Path))
		if problem != "" {
			return nil, problem
		}
		comments = append(comments, Comment{
			Kind: KindReviewComment, Number: p.Number, Author: review.Author, Body: in.Body, Commit: review.Commit,
			Path: in.Path, Side: in.Side, StartLine: in.StartLine, Line: in.Line, hunk: hunk,
		})
	}
	r.server.tick()
	review.Kind, review.Number = KindReview, p.Number
	added := r.addComment(review)
	for _, comment := range comments {
		comment.ReviewID = added.ID
		r.addComment(comment)
	}
	return added, ""
}

// locate returns the hunk of a file's diff up to the comment's last line, or why it has no place there.
func (in Inline) locate(diff string) (hunk, problem string) {
	switch {
	case diff == "":
		return "", "Path could not be resolved"
	case in.StartLine >= in.Line:
		return "", "Pull request review thread start line must precede the end line."
	}
	// A hunk's header is "@@ -OLD +NEW @@". The lines of the other side have no number on the comment's side.
	headerField, otherSide := 2, "-"
	if in.Side == "LEFT" {
		headerField, otherSide = 1, "+"
	}
	lines := strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	headerIndex := -1           // It is the index in lines of the current hunk's header.
	var firstNumber, number int // These are line numbers in the file: the hunk's first, and the current one.
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, "@@ "):
			_, _ = fmt.Sscanf(strings.Fields(line)[headerField][1:], "%d", &firstNumber) // git wrote it
			headerIndex, number = i, firstNumber
		case headerIndex < 0, strings.HasPrefix(line, otherSide), strings.HasPrefix(line, `\`):
		case number != in.Line:
			number++
		case in.StartLine != 0 && in.StartLine < firstNumber:
			return "", "Pull request review thread start line must be part of the same hunk as the line."
		default:
			return strings.Join(lines[headerIndex:i+1], "\n"), ""
		}
	}
	return "", "Line could not be resolved"
}

func (r *Repo) addReply(to Comment, login, body string) *Comment {
	r.server.tick()
	review := r.addComment(Comment{Kind: KindReview, Number: to.Number, Author: login, Commit: to.Commit})
	return r.addComment(Comment{
		Kind: KindReviewComment, Number: to.Number, Author: login, Body: body, Commit: to.Commit, ReviewID: review.ID,
		Path: to.Path, Side: to.Side, StartLine: to.StartLine, Line: to.Line, hunk: to.hunk, ReplyTo: cmp.Or(to.ReplyTo, to.ID),
	})
}

// outdated reports whether a comment's file has changed since the comment was made. GitHub is more exact:
// it follows the comment's lines through changes elsewhere in the file.
func (r *Repo) outdated(c Comment) bool {
	head := r.pull(c.Number).HeadCommit
	return head != c.Commit && slices.Contains(strings.Split(r.git.exact("diff", "--name-only", "-z", c.Commit, head), "\x00"), c.Path)
}

// RequestChanges submits a review that requests changes, as a person.
func (r *Repo) RequestChanges(number int, login, body string, comments ...Inline) Event {
	return r.reviewWithState("CHANGES_REQUESTED", number, login, body, comments)
}

// Approve submits a review that approves, as a person.
func (r *Repo) Approve(number int, login string) Event {
	return r.reviewWithState("APPROVED", number, login, "", nil)
}

func (r *Repo) reviewWithState(state string, number int, login, body string, comments []Inline) Event {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	review := r.reviewAsPerson(number, login, body, comments)
	if review == nil {
		return Event{}
	}
	r.reviewStates[review.ID] = state
	return r.commentEvent(review, "submitted")
}

func (r *Repo) reviewState(id int64) string { return cmp.Or(r.reviewStates[id], "COMMENTED") }

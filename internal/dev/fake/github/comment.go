package fakegithub

import (
	"fmt"
	"slices"
	"time"
)

// Kind is where a text was written.
type Kind string

// The kinds of text.
const (
	KindIssue         Kind = "issue" // the opening post of an issue or a pull request
	KindComment       Kind = "comment"
	KindReviewComment Kind = "review-comment"
	KindReview        Kind = "review"
)

// Comment is a comment in a conversation, a comment on a diff, or a review's body.
type Comment struct {
	Kind              Kind
	ID                int64
	Number            int // of its issue or pull request
	URL, Author, Body string
	History           []string // its earlier bodies, oldest first
	Hidden            bool
	Commit            string // the commit that was reviewed

	// These are set only for a comment on a diff.
	Path, Side        string
	StartLine, Line   int
	ReplyTo, ReviewID int64
	Resolved          bool // It is set on a thread's first comment.

	hunk            string
	created, edited time.Time
}

// Reaction is an emoji on a text.
type Reaction struct {
	Kind            Kind
	ID              int64 // of the text; for an opening post, its number
	Author, Content string
}

// Comment comments on an issue or a pull request as a person.
func (r *Repo) Comment(number int, login, body string) Event {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.server.tick()
	return r.commentEvent(r.addComment(Comment{Kind: KindComment, Number: number, Author: login, Body: body}), "created")
}

// EditComment has the author of a comment or a review replace its body.
func (r *Repo) EditComment(id int64, body string) Event {
	return r.withComment(id, func(c *Comment) Event {
		r.editComment(c, body)
		return r.commentEvent(c, "edited")
	})
}

// DeleteComment deletes a comment as a person.
func (r *Repo) DeleteComment(id int64) Event {
	return r.withComment(id, func(c *Comment) Event {
		r.comments = slices.DeleteFunc(r.comments, func(other *Comment) bool { return other == c })
		return r.commentEvent(c, "deleted")
	})
}

// HideComment minimises a comment or a review as a moderator, which sends no event.
func (r *Repo) HideComment(id int64) {
	r.withComment(id, func(c *Comment) Event {
		c.Hidden = true
		return Event{}
	})
}

// Comments returns the conversation of an issue or a pull request, oldest first.
func (r *Repo) Comments(number int) []Comment { return r.copyComments(KindComment, number) }

// ReviewComments returns the comments on a pull request's diff, replies included, oldest first.
func (r *Repo) ReviewComments(number int) []Comment { return r.copyComments(KindReviewComment, number) }

// Reviews returns a pull request's reviews, oldest first. As on GitHub, each reply and each comment made
// on its own comes with a review that has no body.
func (r *Repo) Reviews(number int) []Comment { return r.copyComments(KindReview, number) }

// Reactions returns all the reactions in the repository, oldest first.
func (r *Repo) Reactions() []Reaction {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return slices.Clone(r.reactions)
}

func (r *Repo) copyComments(kind Kind, number int) []Comment {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	comments := r.commentsOf(kind, number)
	for i := range comments {
		comments[i].History = slices.Clone(comments[i].History)
	}
	return comments
}

func (r *Repo) commentsOf(kind Kind, number int) []Comment {
	var comments []Comment
	for _, c := range r.comments {
		if c.Kind == kind && c.Number == number {
			comments = append(comments, *c)
		}
	}
	return comments
}

func (r *Repo) comment(id int64) *Comment {
	return find(r.comments, func(c *Comment) bool { return c.ID == id })
}

func (r *Repo) withComment(id int64, act func(*Comment) Event) Event {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	c := r.comment(id)
	if c == nil {
		r.server.report("%s has no comment %d", r.FullName, id)
		return Event{}
	}
	return act(c)
}

// addComment leaves moving the clock to its caller, since a review and its comments appear at once.
func (r *Repo) addComment(c Comment) *Comment {
	c.ID = r.server.nextID()
	c.created = r.server.now
	i := r.modifyIssue(c.Number, func(i *Issue) { i.updated = c.created })
	anchors := map[Kind]string{KindComment: "issuecomment-", KindReviewComment: "discussion_r", KindReview: "pullrequestreview-"}
	c.URL = fmt.Sprintf("%s#%s%d", i.URL, anchors[c.Kind], c.ID)
	r.comments = append(r.comments, &c)
	return &c
}

func (r *Repo) editComment(c *Comment, body string) {
	c.History = append(c.History, c.Body)
	c.Body = body
	c.edited = r.server.tick()
}

// react adds a reaction, and reports whether it is new.
func (r *Repo) react(reaction Reaction) bool {
	if slices.Contains(r.reactions, reaction) {
		return false
	}
	r.reactions = append(r.reactions, reaction)
	return true
}

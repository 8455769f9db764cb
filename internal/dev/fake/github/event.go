package fakegithub

import (
	"strings"

	"github.com/google/go-github/v62/github"
)

// Event is the webhook that GitHub would send for what a person did. [App.Deliver] sends one.
type Event struct {
	Name    string // as in GITHUB_EVENT_NAME
	Payload []byte
	Number  int   // of the issue or pull request, if there is one
	ID      int64 // of the comment, review, workflow run or check run, if there is one
}

type payload struct {
	Action      string                    `json:"action"`
	Number      int                       `json:"number,omitempty"`
	Issue       *github.Issue             `json:"issue,omitempty"`
	PullRequest *github.PullRequest       `json:"pull_request,omitempty"`
	Comment     any                       `json:"comment,omitempty"` // an IssueComment or a PullRequestComment
	Review      *github.PullRequestReview `json:"review,omitempty"`
	Label       *github.Label             `json:"label,omitempty"`
	WorkflowRun *github.WorkflowRun       `json:"workflow_run,omitempty"`
	Repository  *github.Repository        `json:"repository"`
	Sender      *github.User              `json:"sender"`

	CheckRun        *github.CheckRun        `json:"check_run,omitempty"`
	RequestedAction *github.RequestedAction `json:"requested_action,omitempty"`
	Installation    *github.Installation    `json:"installation,omitempty"`

	CheckSuite *github.CheckSuite   `json:"check_suite,omitempty"`
	Ref        string               `json:"ref,omitempty"`
	Commits    []*github.HeadCommit `json:"commits,omitempty"`
}

// PullEvent returns the pull_request event for an action, such as opened or synchronize, that login has
// just taken. With its Name changed, it is the pull_request_target event.
func (r *Repo) PullEvent(number int, action, login string) Event {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.modifyIssue(number, func(i *Issue) { i.updated = r.server.tick() })
	return r.threadEvent(number, payload{Action: action}, login)
}

// threadEvent returns an event about an issue or a pull request itself, and not about a comment.
func (r *Repo) threadEvent(number int, p payload, sender string) Event {
	if pull := r.pull(number); pull != nil {
		p.Number = number
		p.PullRequest = r.renderWholePull(*pull)
		return r.event(Event{Name: "pull_request", Number: number}, p, sender)
	}
	i, _ := r.issue(number)
	p.Issue = r.renderIssue(i)
	return r.event(Event{Name: "issues", Number: number}, p, sender)
}

func (r *Repo) commentEvent(c *Comment, action string) Event {
	e := Event{Number: c.Number, ID: c.ID}
	p := payload{Action: action}
	switch c.Kind {
	case KindComment:
		i, _ := r.issue(c.Number)
		e.Name = "issue_comment"
		p.Issue = r.renderIssue(i)
		p.Comment = r.renderComment(*c)
	case KindReviewComment:
		e.Name = "pull_request_review_comment"
		p.PullRequest = r.renderPull(*r.pull(c.Number))
		p.Comment = r.renderComment(*c)
	default:
		review := r.renderReview(*c)
		review.State = new(strings.ToLower(r.reviewState(c.ID))) // The API has it in upper case.
		e.Name = "pull_request_review"
		p.PullRequest = r.renderPull(*r.pull(c.Number))
		p.Review = review
	}
	return r.event(e, p, c.Author)
}

func (r *Repo) event(e Event, p payload, sender string) Event {
	p.Repository = r.render()
	p.Sender = r.renderUser(sender)
	p.Installation = r.installation
	var err error
	if e.Payload, err = encode(p); err != nil {
		r.server.report("writing a payload: %v", err)
	}
	return e
}

// PushEvent returns the push event for a branch's tip. It lists one commit, which has not touched the settings.
func (r *Repo) PushEvent(branch string) Event {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	tip := r.Head(branch)
	return r.event(Event{Name: "push"}, payload{Ref: "refs/heads/" + branch, Commits: []*github.HeadCommit{{ID: &tip}}}, r.Owner)
}

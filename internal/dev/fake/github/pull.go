package fakegithub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v62/github"
)

const (
	maxTitleLength = 256
	maxBodyLength  = 65536
)

// Pull is a pull request.
type Pull struct {
	Author, Title, Body string
	Head, Base          string // branches
	HeadRepo            *Repo  // the fork that holds Head, or the repository itself
	Draft, Closed       bool
	MaintainerCanModify bool
	Labels              []string
	Reviewers           []string
	TeamReviewers       []string

	// The fake sets the rest.
	Number                 int
	URL                    string
	HeadCommit, BaseCommit string
	MergeCommit            string // the test merge, or "" while there are conflicts

	stamps
	merged time.Time
}

// OpenPull opens a pull request as a person, and returns it as it then is. Only Head is
// needed. By default the author is the owner of the head's repository, and the base is the default branch.
func (r *Repo) OpenPull(p Pull) Pull {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	p.HeadRepo = cmp.Or(p.HeadRepo, r)
	p.Author = cmp.Or(p.Author, p.HeadRepo.Owner)
	p.Title = cmp.Or(p.Title, p.Head)
	p.Base = cmp.Or(p.Base, DefaultBranch)
	if problem := cmp.Or(p.checkText(), r.checkBranches(&p)); problem != nil {
		r.server.report("opening a pull request from %s: %s %s %s", p.Head, problem.Field, problem.Code, problem.Message)
		return Pull{}
	}
	return r.addPull(p.clone()).clone()
}

// ClosePull closes a pull request as a person, without merging it.
func (r *Repo) ClosePull(number int) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	if p := r.pull(number); p != nil {
		p.Closed = true
	} else {
		r.server.report("%s has no pull request %d to close", r.FullName, number)
	}
}

// Pulls returns a copy of every pull request, open or closed, oldest first.
func (r *Repo) Pulls() []Pull {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	var pulls []Pull
	for _, p := range r.pulls {
		pulls = append(pulls, p.clone())
	}
	return pulls
}

func (p Pull) clone() Pull {
	p.Labels = slices.Clone(p.Labels)
	p.Reviewers = slices.Clone(p.Reviewers)
	p.TeamReviewers = slices.Clone(p.TeamReviewers)
	return p
}

// label is the head as the API names it.
func (p Pull) label() string { return p.HeadRepo.Owner + ":" + p.Head }

func (r *Repo) pull(number int) *Pull {
	return find(r.pulls, func(p *Pull) bool { return p.Number == number })
}

func (r *Repo) addPull(p Pull) *Pull {
	p.Number = r.nextNumber()
	p.stamps = r.server.newStamps()
	p.URL = fmt.Sprintf("%s/pull/%d", r.URL, p.Number)
	p.HeadCommit, p.BaseCommit = "", ""
	r.pulls = append(r.pulls, &p)
	r.updatePullRefs(&p)
	return &p
}

// checkText returns what GitHub objects to in a title and body, or nil.
func (p Pull) checkText() *github.Error {
	tooLong := func(field string, limit int) *github.Error {
		message := fmt.Sprintf("%s is too long (maximum is %d characters)", field, limit)
		return &github.Error{Resource: "Issue", Code: "custom", Field: field, Message: message}
	}
	switch {
	case strings.TrimSpace(p.Title) == "":
		return &github.Error{Resource: "Issue", Code: "missing_field", Field: "title"}
	case utf8.RuneCountInString(p.Title) > maxTitleLength:
		return tooLong("title", maxTitleLength)
	case utf8.RuneCountInString(p.Body) > maxBodyLength:
		return tooLong("body", maxBodyLength)
	}
	return nil
}

// checkBranches returns why p cannot be open between its branches, or nil.
func (r *Repo) checkBranches(p *Pull) *github.Error {
	custom := func(format string, args ...any) *github.Error {
		return &github.Error{Resource: "PullRequest", Code: "custom", Message: fmt.Sprintf(format, args...)}
	}
	head, base := r.fetchHead(p), r.Head(p.Base)
	switch {
	case base == "":
		return &github.Error{Resource: "PullRequest", Code: "invalid", Field: "base"}
	case head == "":
		return &github.Error{Resource: "PullRequest", Code: "invalid", Field: "head"}
	case slices.ContainsFunc(r.pulls, p.duplicates):
		return custom("A pull request already exists for %s.", p.label())
	}
	switch common, err := r.git.try("merge-base", base, head); {
	case err != nil:
		return custom("The %s branch has no history in common with %s", p.Head, p.Base)
	case strings.TrimSpace(common) == head:
		return custom("No commits between %s and %s", p.Base, p.Head)
	}
	return nil
}

// duplicates reports whether other is another open pull request between the same branches.
func (p Pull) duplicates(other *Pull) bool {
	return other.Number != p.Number && !other.Closed && other.label() == p.label() && other.Base == p.Base
}

// MergePull merges a pull request as a person, with a merge commit, and leaves its branch.
func (r *Repo) MergePull(number int) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	p := r.pull(number)
	if p == nil || p.MergeCommit == "" {
		r.server.report("%s has no pull request %d that can be merged", r.FullName, number)
		return
	}
	p.Closed = true
	p.merged = r.server.tick()
	r.git.run("update-ref", "refs/heads/"+p.Base, p.MergeCommit)
	r.recordPush()
}

// MergeBaseInto merges a pull request's base into its branch as a person, as "Update branch" does.
func (r *Repo) MergeBaseInto(number int, login string) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	p := r.pull(number)
	merge := r.git.as(login).run("commit-tree", "-m", "Merge "+p.Base, "-p", p.HeadCommit, "-p", p.BaseCommit, p.MergeCommit+"^{tree}")
	r.git.run("update-ref", "refs/heads/"+p.Head, merge)
	r.recordPush()
}

// ReopenPull opens a closed pull request again, as a person.
func (r *Repo) ReopenPull(number int) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.pull(number).Closed = false
	r.server.updateOpenPulls()
}

// DelayMergeable leaves `mergeable` null in that many answers about a pull request, as GitHub does after a push.
func (r *Repo) DelayMergeable(answers int) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.unknownMergeable = answers
}

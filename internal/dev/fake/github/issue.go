package fakegithub

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/google/go-github/v62/github"
)

// Issue is an issue.
type Issue struct {
	Author, Title, Body string
	Labels              []string
	Closed              bool

	// The fake sets the rest.
	Number int
	URL    string
	// ClosedBy and Reason are set when a request closes it.
	ClosedBy, Reason string

	stamps
	movedTo *Repo // set once it has been transferred
	movedAs int   // its number there
	isPull  bool  // It is true for a pull request, as the issues API shows one.
}

// stamps are the identity and times of an issue or a pull request.
type stamps struct {
	id                                int64
	created, updated, edited, renamed time.Time
}

func (s *Server) newStamps() stamps {
	now := s.tick()
	return stamps{id: s.nextID(), created: now, updated: now}
}

// revise records the time of an edit.
func (s *stamps) revise(now time.Time, titleChanged, bodyChanged bool) {
	s.updated = now
	if titleChanged {
		s.renamed = now
	}
	if bodyChanged {
		s.edited = now
	}
}

// OpenIssue opens an issue as a person, by default the owner.
func (r *Repo) OpenIssue(i Issue) Event {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	i = r.addIssue(i)
	return r.threadEvent(i.Number, payload{Action: "opened"}, i.Author)
}

func (r *Repo) addIssue(i Issue) Issue {
	i.Author = cmp.Or(i.Author, r.Owner)
	i.Title = cmp.Or(i.Title, "An issue")
	i.Labels = slices.Clone(i.Labels)
	i.Number = r.nextNumber()
	i.stamps = r.server.newStamps()
	i.URL = fmt.Sprintf("%s/issues/%d", r.URL, i.Number)
	r.issues = append(r.issues, &i)
	return i
}

// EditIssue has the author of an issue or a pull request change its title and body. An empty title or body changes nothing.
func (r *Repo) EditIssue(number int, title, body string) Event {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	i := r.modifyIssue(number, func(i *Issue) {
		i.Title, i.Body = cmp.Or(title, i.Title), cmp.Or(body, i.Body)
		i.revise(r.server.tick(), title != "", body != "")
	})
	return r.threadEvent(number, payload{Action: "edited"}, i.Author)
}

// Label adds a label to an issue or a pull request as a person.
func (r *Repo) Label(number int, login, label string) Event {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.modifyIssue(number, func(i *Issue) {
		i.Labels = union(i.Labels, []string{label})
		i.updated = r.server.tick()
	})
	return r.threadEvent(number, payload{Action: "labeled", Label: &github.Label{Name: &label}}, login)
}

func (r *Repo) nextNumber() int { return len(r.issues) + len(r.pulls) + 1 }

// issue returns a copy of an issue, or of a pull request as one.
func (r *Repo) issue(number int) (Issue, bool) {
	if p := r.pull(number); p != nil {
		return Issue{
			Author: p.Author, Title: p.Title, Body: p.Body, Labels: p.Labels, Closed: p.Closed,
			Number: number, URL: p.URL, stamps: p.stamps, isPull: true,
		}, true
	}
	if i := find(r.issues, func(i *Issue) bool { return i.Number == number }); i != nil {
		return *i, true
	}
	return Issue{}, false
}

// modifyIssue edits an issue, or a pull request as one, and returns the result.
func (r *Repo) modifyIssue(number int, edit func(*Issue)) Issue {
	next, exists := r.issue(number)
	if !exists {
		r.server.report("%s has no issue or pull request %d", r.FullName, number)
		return next
	}
	edit(&next)
	if p := r.pull(number); p != nil {
		p.Title = next.Title
		p.Body = next.Body
		p.Labels = next.Labels
		p.stamps = next.stamps
	} else {
		*find(r.issues, func(i *Issue) bool { return i.Number == number }) = next
	}
	return next
}

// TransferIssue moves an issue to another repository as a person. Requests for it are then redirected there.
func (r *Repo) TransferIssue(number int, to *Repo) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.modifyIssue(number, func(i *Issue) {
		i.movedAs = to.addIssue(*i).Number
		i.movedTo = to
	})
}

// Issues returns a copy of every issue, open or closed, oldest first.
func (r *Repo) Issues() []Issue {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	var issues []Issue
	for _, i := range r.issues {
		issues = append(issues, *i)
	}
	return issues
}

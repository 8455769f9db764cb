// Package health pauses a scheduled task that keeps failing.
//
// A workflow remembers nothing, so the record is in the repository. Each failure since the last
// success is a ref outside the branches, which notifies nobody, starts no workflow, and counts once
// however often its run is reported. The pause is an open issue of our own.
package health

import (
	"context"
	"errors"
	"slices"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/marker"
)

// MaxFailures is how many runs in a row may fail before the task is paused.
const MaxFailures = 3

// Task is one task's record in one repository.
type Task struct {
	Name string // in lower case
	Self string // the account that we act as
	// Issues and Refs are clients whose tokens may write those.
	Issues, Refs *github.Client
}

// Pause returns the issue that holds the task paused, or nil.
func (t Task) Pause(ctx context.Context) (*github.Issue, error) {
	issues, err := t.Issues.OpenIssuesBy(ctx, t.Self)
	if errors.Is(err, github.ErrNoPermission) {
		return nil, nil // so it has opened none
	}
	i := slices.IndexFunc(issues, func(issue github.Issue) bool {
		m, _ := marker.Read(issue.Body)
		return !issue.IsPull && m.Task == t.Name
	})
	if i < 0 {
		return nil, err
	}
	return &issues[i], nil
}

// Failed counts a run's failure on a commit. If that is one too many, it pauses the task with
// an issue of this title and text, and returns that.
func (t Task) Failed(ctx context.Context, run, commit, title, text string) (*github.Issue, error) {
	earlier, err := t.Refs.Refs(ctx, t.prefix())
	if err != nil {
		return nil, err
	}
	ref := t.prefix() + run
	if slices.Contains(earlier, ref) || len(earlier)+1 < MaxFailures {
		return nil, t.Refs.AddRef(ctx, ref, commit)
	}
	issue, err := t.Pause(ctx)
	if err == nil && issue == nil {
		issue = new(github.Issue)
		*issue, err = t.Issues.OpenIssue(ctx, t.Self, title, marker.Marker{Run: run, Task: t.Name}.String()+"\n\n"+text)
	}
	if err != nil {
		return nil, err
	}
	return issue, t.forget(ctx, earlier)
}

// Succeeded starts the count again.
func (t Task) Succeeded(ctx context.Context) error {
	refs, err := t.Refs.Refs(ctx, t.prefix())
	if err != nil {
		return err
	}
	return t.forget(ctx, refs)
}

func (t Task) forget(ctx context.Context, refs []string) (err error) {
	for _, ref := range refs {
		err = errors.Join(err, t.Refs.DeleteRef(ctx, ref))
	}
	return err
}

func (t Task) prefix() string { return "refs/glovebox/failures/" + t.Name + "/" }

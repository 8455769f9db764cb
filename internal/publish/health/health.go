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
	// Issues is a client that may write issues, and Refs is one that may write refs.
	Issues, Refs *github.Client
}

// Pause returns the issue that holds the task paused, or nil.
func (t Task) Pause(ctx context.Context) (*github.Issue, error) {
	issues, err := t.Issues.OpenIssuesBy(ctx, t.Self)
	if errors.Is(err, github.ErrNoPermission) {
		return nil, nil // An account that may not read issues has opened none.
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

// Failed records that a run failed on a commit. At MaxFailures in a row, it pauses the task by opening an issue
// with this title and text, unless one is open already, and returns the issue. Otherwise it returns nil.
func (t Task) Failed(ctx context.Context, run, commit, title, text string) (*github.Issue, error) {
	earlier, err := t.Refs.Refs(ctx, t.refPrefix())
	if err != nil {
		return nil, err
	}
	ref := t.refPrefix() + run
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
	return issue, t.deleteRefs(ctx, earlier)
}

// Succeeded resets the count of failures to zero.
func (t Task) Succeeded(ctx context.Context) error {
	refs, err := t.Refs.Refs(ctx, t.refPrefix())
	if err != nil {
		return err
	}
	return t.deleteRefs(ctx, refs)
}

func (t Task) deleteRefs(ctx context.Context, refs []string) (err error) {
	for _, ref := range refs {
		err = errors.Join(err, t.Refs.DeleteRef(ctx, ref))
	}
	return err
}

func (t Task) refPrefix() string { return "refs/glovebox/failures/" + t.Name + "/" }

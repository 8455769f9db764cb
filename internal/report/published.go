package report

import "github.com/glovebox/glovebox/internal/github"

// Published is what reached GitHub. After an error it holds as much as did.
type Published struct {
	Branch, Commit string
	CommitURL      string
	PullRequest    github.PullRequest
	// CompareURL is set when the change is on a branch that still needs a pull request.
	CompareURL string
	// Action is what a task did in place of pushing, and About the pull request that explains it.
	Action Action
	About  github.PullRequest
	Notes  []string
}

// Action is what became of a task's change that was not pushed.
type Action int

// The actions. The zero value is none.
const (
	Unchanged Action = iota + 1 // its open pull request has it already
	Declined                    // a maintainer has closed a pull request that had it
	Withdrawn                   // there is none, so its pull request was closed
)

package schedule

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/glovebox/glovebox/internal/bot/app"
	"github.com/glovebox/glovebox/internal/settings"
)

// With maxListedCommits commits or more, some versions of GitHub leave commits out of a push's webhook.
const maxListedCommits = 20

// Change says which repositories to scan again. What has changed is read from GitHub, so webhooks may come late,
// twice or out of order.
type Change struct {
	Installation app.Installation
	Node         string // one repository's node ID; empty for all of them
}

type account struct{ Login string }

type payload struct {
	Action       string
	Installation struct {
		ID      int64
		Account account
	}
	Account    account // an installation's, after a change of name
	Repository struct {
		NodeID        string `json:"node_id"`
		DefaultBranch string `json:"default_branch"`
		Owner         account
	}

	Ref     string
	Forced  bool
	Commits []commit
}

type commit struct{ Added, Modified, Removed []string }

// ParseChange returns the change that a webhook tells of, if it can affect which tasks are scheduled.
func ParseChange(event string, body []byte) (Change, bool) {
	var p payload
	aboutAll := slices.Contains([]string{"installation", "installation_repositories", "installation_target"}, event)
	if !aboutAll && event != "push" && event != "repository" || json.Unmarshal(body, &p) != nil {
		return Change{}, false
	}
	owner := cmp.Or(p.Installation.Account.Login, p.Account.Login, p.Repository.Owner.Login)
	if p.Installation.ID == 0 || owner == "" || event == "push" && !p.mayTouchSettings() {
		return Change{}, false
	}
	change := Change{Installation: app.Installation{ID: p.Installation.ID, Owner: owner}}
	if !aboutAll {
		change.Node = p.Repository.NodeID
	}
	return change, true
}

// mayTouchSettings is also true of a push whose list of commits does not tell all that it changed.
func (p payload) mayTouchSettings() bool {
	if p.Ref != "refs/heads/"+p.Repository.DefaultBranch {
		return false
	}
	paths := settings.FilePaths()
	isSettings := func(path string) bool { return slices.Contains(paths[:], path) }
	return p.Forced || len(p.Commits) == 0 || len(p.Commits) >= maxListedCommits || slices.ContainsFunc(p.Commits, func(c commit) bool {
		return slices.ContainsFunc(slices.Concat(c.Added, c.Modified, c.Removed), isSettings)
	})
}

package fakegithub

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

// The operations with which an App learns what it is installed on.
const (
	ListInstallations Operation = "apps/list-installations"
	ListInstalled     Operation = "apps/list-repos-accessible-to-installation"
	QuerySurvey       Operation = "graphql: Survey"
)

// Remove takes a repository out of the App's installation.
func (a *App) Remove(repo *Repo) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	for _, i := range a.server.installations {
		if i.app == a {
			i.repos = slices.DeleteFunc(i.repos, func(r *Repo) bool { return r == repo })
		}
	}
}

func listInstallations(c *call, a *App) reply {
	var found []renderedInstallation
	for _, i := range c.server.installations {
		if i.app == a {
			found = append(found, i.render())
		}
	}
	return page(c, found)
}

// repos returns the repositories that a token is for.
func (g grant) repos() []*Repo {
	if g.repo != nil {
		return []*Repo{g.repo}
	}
	return g.installation.repos
}

func listInstalled(c *call) reply {
	caller, known := c.server.identify(c.Request)
	if !known || caller.installation == nil {
		return badCredentials()
	}
	answer := page(c, caller.repos())
	list := github.ListRepositories{TotalCount: new(len(caller.repos())), Repositories: []*github.Repository{}}
	for _, r := range answer.body.([]*Repo) {
		list.Repositories = append(list.Repositories, r.render())
	}
	answer.body = list
	return answer
}

// installation is an App on one account.
type installation struct {
	id    int64
	app   *App
	owner string
	repos []*Repo
	// accepted is what the App asked for when it was installed.
	accepted Permissions
}

// Install adds the repository to the App's installation on its owner, and returns that installation's
// ID. From now on the repository's events name it.
func (a *App) Install(repo *Repo) int64 {
	s := a.server
	s.mu.Lock()
	defer s.mu.Unlock()
	if owner := a.Manifest.Organisation; owner != "" && !a.Manifest.Public && !strings.EqualFold(owner, repo.Owner) {
		s.report("%s is a private App of %s, so it cannot be installed on %s", a.Slug, owner, repo.Owner)
	}
	i := find(s.installations, func(i *installation) bool { return i.app == a && strings.EqualFold(i.owner, repo.Owner) })
	if i == nil {
		i = &installation{id: s.nextID(), app: a, owner: repo.Owner, accepted: a.Permissions}
		s.installations = append(s.installations, i)
	}
	i.repos = append(i.repos, repo)
	repo.installation = &github.Installation{ID: &i.id}
	return i.id
}

// Uninstall removes an installation, and with it its tokens.
func (a *App) Uninstall(id int64) {
	s := a.server
	s.mu.Lock()
	defer s.mu.Unlock()
	s.installations = slices.DeleteFunc(s.installations, func(i *installation) bool { return i.id == id })
	maps.DeleteFunc(s.grants, func(_ string, g grant) bool { return g.installation != nil && g.installation.id == id })
}

type renderedInstallation struct {
	ID      int64  `json:"id"`
	Account object `json:"account"`
	URL     string `json:"html_url"`
	appAccess
}

func (i *installation) render() renderedInstallation {
	return renderedInstallation{
		ID: i.id, Account: object{"login": i.owner}, appAccess: i.app.renderAccess(i.accepted),
		URL: i.app.server.URL + "/organizations/" + i.owner + "/settings/installations",
	}
}

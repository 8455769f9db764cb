package fakegithub

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// The operations with which an App that knows only a repository's name gets a token, and gives it up.
const (
	GetRepoInstallation Operation = "apps/get-repo-installation"
	RevokeToken         Operation = "apps/revoke-installation-access-token"
)

// Lag says how a new token is refused at first, while it has not yet reached all of GitHub's servers.
type Lag struct {
	Status int // 401, 403 or 404
	// API and Git are how many of the token's first requests to each are refused. Git includes Git LFS.
	API, Git int
}

// SetLag has each token that the App gets from now on refused at first.
func (a *App) SetLag(lag Lag) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.lag = lag
}

// Tokens returns every token that the App was given, and those of them that still work.
func (a *App) Tokens() (issued, live []string) {
	s := a.server
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, token := range a.tokens {
		if g, known := s.grants[token]; known && s.advanced < g.expires {
			live = append(live, token)
		}
	}
	return slices.Clone(a.tokens), live
}

// addToken makes a new token of the App's valid for a grant.
func (a *App) addToken(token string, g grant) {
	g.lag = new(a.lag)
	a.server.grants[token] = g
	a.tokens = append(a.tokens, token)
}

// lagging refuses the requests of a token that is too new, and passes the others on.
func (s *Server) lagging(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch status := s.takeLag(r); {
		case status == 0:
			next.ServeHTTP(w, r)
		case r.URL.Path == "/api/graphql" && status != http.StatusUnauthorized:
			repoNotFound().write(w)
		case status == http.StatusForbidden:
			inaccessible().write(w)
		default:
			refuse(status, http.StatusText(status)).write(w)
		}
	})
}

// takeLag counts a request against its token's lag, and returns the status to refuse it with, or 0.
func (s *Server) takeLag(r *http.Request) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	g, _ := s.identify(r)
	if g.lag == nil {
		return 0
	}
	left := &g.lag.Git
	if strings.HasPrefix(r.URL.Path, "/api/") {
		left = &g.lag.API
	}
	if *left == 0 {
		return 0
	}
	*left--
	return g.lag.Status
}

func getRepoInstallation(c *call, a *App) reply {
	repo := c.server.repoNamed(c.PathValue("owner") + "/" + c.PathValue("repo"))
	i := find(c.server.installations, func(i *installation) bool { return i.app == a && slices.Contains(i.repos, repo) })
	if i == nil {
		return notFound()
	}
	return ok(object{"id": i.id, "app_slug": a.Slug, "account": github.User{Login: &i.owner}, "permissions": a.Permissions.render()})
}

func revokeToken(c *call) reply {
	if caller, known := c.server.identify(c.Request); !known || caller.installation == nil {
		return badCredentials()
	}
	delete(c.server.grants, strings.TrimPrefix(c.Header.Get("Authorization"), "Bearer "))
	return reply{status: http.StatusNoContent}
}

// SetTokenLife sets how long new tokens last. The default is an hour.
func (a *App) SetTokenLife(life time.Duration) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.tokenLife = life
}

func createToken(c *call, a *App) reply {
	s := c.server
	var body struct {
		Repositories  []string          `json:"repositories"`
		RepositoryIDs []int64           `json:"repository_ids"`
		Permissions   map[string]string `json:"permissions"`
	}
	c.decode(&body)
	i := find(s.installations, func(i *installation) bool { return i.app == a && i.id == c.id("installation_id") })
	if i == nil {
		return notFound()
	}
	repoCount := len(body.Repositories) + len(body.RepositoryIDs)
	if repoCount == 0 {
		return s.createInstallationWideToken(i, body.Permissions)
	}
	if repoCount > 1 {
		c.unknown("a token for several repositories")
		return notFound()
	}
	repo := find(i.repos, func(r *Repo) bool {
		return hasName(body.Repositories, r.Name) || slices.Contains(body.RepositoryIDs, r.id)
	})
	if repo == nil {
		return unprocessable("There is at least one repository that does not exist or is not accessible to the parent installation.")
	}
	asked, known := parsePermissions(body.Permissions)
	if len(body.Permissions) == 0 {
		asked = a.Permissions
	}
	if !known || !asked.within(a.Permissions) {
		return unprocessable("The permissions requested are not granted to this installation.")
	}
	token := fmt.Sprintf("ghs_%d_%s.%s.%s", a.ID, rand.Text(), rand.Text(), rand.Text())
	a.addToken(token, grant{login: a.Login, repo: repo, permissions: asked, installation: i, expires: s.advanced + a.tokenLife})
	answer := created(github.InstallationToken{Token: &token, ExpiresAt: stamp(s.now.Add(a.tokenLife)), Repositories: []*github.Repository{repo.render()}})
	answer.date = s.now
	return answer
}

// createInstallationWideToken answers a request for a token that names no repository. Only ListInstalled and QuerySurvey take such a token.
func (s *Server) createInstallationWideToken(i *installation, permissions map[string]string) reply {
	asked, _ := parsePermissions(permissions)
	if asked != (Permissions{Contents: Read}) {
		s.report("a token for a whole installation must be able to read contents and no more, not %v", permissions)
	}
	token := fmt.Sprintf("ghs_%d_%s", i.app.ID, rand.Text())
	i.app.addToken(token, grant{login: i.app.Login, permissions: asked, installation: i, expires: s.advanced + i.app.tokenLife})
	return created(github.InstallationToken{Token: &token, ExpiresAt: stamp(s.now.Add(i.app.tokenLife))})
}

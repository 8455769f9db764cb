package fakegithub

import (
	"crypto/rand"
	"net/http"
	"strings"
	"time"
)

// ActionsBot is the account behind a workflow's GITHUB_TOKEN.
const ActionsBot = "github-actions[bot]"

// grant is what a token stands for. The zero value is an anonymous caller.
type grant struct {
	login       string
	repo        *Repo
	permissions Permissions

	// These are set only for a token that an App asked for.
	installation *installation
	expires      time.Duration // The token expires once Server.advanced reaches this.
	lag          *Lag          // It counts the requests that are still to be refused.
}

// Token returns a new GITHUB_TOKEN for the repository. Like the real one, it
// cannot have the Workflows permission.
func (r *Repo) Token(p Permissions) string {
	if p.Workflows != None {
		r.server.report("GITHUB_TOKEN cannot have the workflows permission; use TokenFor")
	}
	return r.TokenFor(ActionsBot, p)
}

// TokenFor returns a new token for the repository that acts as login: a person,
// or an App if it ends in "[bot]".
func (r *Repo) TokenFor(login string, p Permissions) string {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	token := "ghs_" + (rand.Text() + rand.Text())[:36]
	r.server.grants[token] = grant{login: login, repo: r, permissions: p}
	return token
}

// Revoke makes a token unknown, as if it had expired.
func (s *Server) Revoke(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.grants, token)
}

// identify returns who sent r, or false if its credentials are bad.
func (s *Server) identify(r *http.Request) (grant, bool) {
	header := r.Header.Get("Authorization")
	if header == "" {
		return grant{}, true
	}
	scheme, token, _ := strings.Cut(header, " ")
	isBearer := strings.EqualFold(scheme, "bearer") || strings.EqualFold(scheme, "token")
	if user, password, ok := r.BasicAuth(); ok && user == "x-access-token" {
		token = password
	} else if !isBearer || !takesBearer(r.URL.Path) {
		return grant{}, false
	}
	g, known := s.grants[token]
	return g, known && (g.installation == nil || s.advanced < g.expires)
}

func takesBearer(path string) bool {
	return strings.HasPrefix(path, "/api/") || strings.HasPrefix(path, "/user-attachments/")
}

// visibleRepo returns the repository in r's path, or nil if there is none that the caller may see.
func (s *Server) visibleRepo(r *http.Request, caller grant) *Repo {
	repo := s.repoNamed(r.PathValue("owner") + "/" + r.PathValue("repo"))
	if repo == nil || repo != caller.repo && !repo.settings.Public {
		return nil
	}
	return repo
}

func (g grant) anonymous() bool { return g.login == "" }

// on returns what the caller may do to repo.
func (g grant) on(repo *Repo) Permissions {
	var p Permissions
	if g.repo == repo {
		p = g.permissions
	}
	if len(g.forkBranches(repo)) > 0 {
		p.Contents, p.Workflows = Write, g.permissions.Workflows
	}
	if repo.settings.Public {
		for _, level := range []*Level{&p.Contents, &p.PullRequests, &p.Issues, &p.Actions} {
			*level = max(*level, Read)
		}
	}
	return p
}

// forkBranches returns the branches of a fork that the caller may push to as a maintainer of its parent.
func (g grant) forkBranches(fork *Repo) []string {
	if g.repo == nil || g.repo != fork.parent || g.permissions.Contents != Write {
		return nil
	}
	var branches []string
	for _, p := range g.repo.pulls {
		if p.HeadRepo == fork && p.MaintainerCanModify && !p.Closed {
			branches = append(branches, p.Head)
		}
	}
	return branches
}

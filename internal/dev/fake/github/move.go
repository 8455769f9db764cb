package fakegithub

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Rename gives the repository another name under the same owner. The old name leads to it until
// another repository takes that name.
func (r *Repo) Rename(name string) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.move(r.Owner, name)
}

// Transfer gives the repository to another owner. It keeps its ID, issues and collaborators, and
// leaves the former owner's installations. The old name leads to it as after a rename.
func (r *Repo) Transfer(owner string) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	r.move(owner, r.Name)
	r.leaveInstallations()
}

func (r *Repo) move(owner, name string) {
	s := r.server
	delete(s.repos, strings.ToLower(r.FullName))
	s.formerNames[strings.ToLower(r.FullName)] = r
	r.Owner, r.Name = owner, name
	r.FullName = owner + "/" + name
	r.URL = s.URL + "/" + r.FullName
	if s.repos[strings.ToLower(r.FullName)] != nil {
		s.report("cannot move a repository to %q: the name is in use", r.FullName)
	}
	s.repos[strings.ToLower(r.FullName)] = r
}

// leaveInstallations also ends the tokens that Apps were given for this repository.
func (r *Repo) leaveInstallations() {
	for _, i := range r.server.installations {
		i.repos = slices.DeleteFunc(i.repos, func(other *Repo) bool { return other == r })
	}
	r.installation = nil
	maps.DeleteFunc(r.server.grants, func(_ string, g grant) bool { return g.repo == r && g.installation != nil })
}

// repoNamed returns the repository that has a name or, failing that, the one that had it last. It returns nil if there is neither.
func (s *Server) repoNamed(fullName string) *Repo {
	key := strings.ToLower(fullName)
	if repo := s.repos[key]; repo != nil {
		return repo
	}
	if repo := s.formerNames[key]; repo != nil && !repo.deleted {
		return repo
	}
	return nil
}

// redirect answers a REST request that uses a former name. GitHub sends it to the repository's ID.
// Git and GraphQL serve a former name without a redirect.
func (r *Repo) redirect(req *http.Request) (reply, bool) {
	asked := req.PathValue("owner") + "/" + req.PathValue("repo")
	if strings.EqualFold(asked, r.FullName) {
		return reply{}, false
	}
	rest := strings.TrimPrefix(req.URL.RequestURI(), apiPrefix+"/repos/"+asked)
	return movedTo(req, fmt.Sprintf("%s/repositories/%d%s", r.server.APIURL, r.id, rest)), true
}

// movedTo redirects a request as GitHub does, with 301 for a read and 307 for a write.
func movedTo(req *http.Request, location string) reply {
	status := http.StatusTemporaryRedirect
	if req.Method == http.MethodGet {
		status = http.StatusMovedPermanently
	}
	answer := refuse(status, "Moved Permanently")
	answer.location = location
	return answer
}

var pathByID = regexp.MustCompile(`^` + apiPrefix + `/repositories/(\d+)(/.*)?$`)

// pathByName turns the path that a redirect leads to into one that the API's description has. Any other path is returned as it is.
func (s *Server) pathByName(path string) string {
	parts := pathByID.FindStringSubmatch(path)
	if parts == nil {
		return path
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, repo := range s.repos {
		if strconv.FormatInt(repo.id, 10) == parts[1] {
			return apiPrefix + "/repos/" + repo.FullName + parts[2]
		}
	}
	return path
}

package fakegithub

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"strings"
)

// serveGit serves git's smart HTTP protocol.
func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	r.SetPathValue("repo", strings.TrimSuffix(r.PathValue("repo"), ".git"))
	if rest, isLFS := strings.CutPrefix(r.PathValue("rest"), "info/lfs/"); isLFS {
		s.serveLFS(w, r, rest)
		return
	}
	var op Operation
	switch r.Method + " " + r.PathValue("rest") + " " + r.URL.Query().Get("service") {
	case "GET info/refs git-upload-pack":
		op = GitListForFetch
	case "POST git-upload-pack ":
		op = GitFetch
	case "GET info/refs git-receive-pack":
		op = GitListForPush
	case "POST git-receive-pack ":
		op = GitPush
	default:
		s.serveUnknown(w, r)
		return
	}
	s.observe(op, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		repo, caller, ok := s.authorizeGit(w, r, op == GitListForPush || op == GitPush)
		switch {
		case !ok:
		case op == GitPush:
			repo.receivePush(w, r, caller)
		default:
			repo.serveHTTPBackend(w, r)
		}
	}))(w, r)
}

// authorizeGit checks the caller's access, and answers the request if it has none.
func (s *Server) authorizeGit(w http.ResponseWriter, r *http.Request, write bool) (*Repo, grant, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	caller, known := s.identify(r)
	repo := s.visibleRepo(r, caller)
	switch {
	case len(r.Header.Values("Authorization")) > 1:
		http.Error(w, `Duplicate header: "Authorization"`, http.StatusBadRequest)
	case !known, caller.anonymous() && (write || repo == nil):
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
	case repo == nil, caller.on(repo).Contents == None:
		http.Error(w, "Repository not found.", http.StatusNotFound)
	case write && caller.on(repo).Contents != Write:
		http.Error(w, fmt.Sprintf("Permission to %s.git denied to %s.", repo.FullName, caller.login), http.StatusForbidden)
	default:
		return repo, caller, true
	}
	return nil, grant{}, false
}

// serveHTTPBackend hands a request to git itself.
func (r *Repo) serveHTTPBackend(w http.ResponseWriter, req *http.Request) {
	inner := req.Clone(req.Context())
	inner.URL.Path = "/" + req.PathValue("rest")
	handler := cgi.Handler{
		Path: r.server.gitPath, Args: []string{"http-backend"}, Dir: r.git.dir,
		Env: append(gitEnv(), "GIT_PROJECT_ROOT="+r.git.dir, "GIT_HTTP_EXPORT_ALL=1"),
	}
	handler.ServeHTTP(w, inner)
}

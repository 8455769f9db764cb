package fakegithub

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

type attachment struct {
	repo    *Repo
	content string
}

// Attach uploads a file for use in a comment, and returns its address. Without a name it is stored as
// GitHub stores images, at an address that says nothing of its type.
func (r *Repo) Attach(name, content string) string {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	path := fmt.Sprintf("/user-attachments/files/%d/%s", r.server.nextID(), name)
	if name == "" {
		path = fmt.Sprintf("/user-attachments/assets/00000000-0000-4000-8000-%012x", r.server.lastID)
	}
	r.server.attachments[path] = attachment{r, content}
	return r.server.URL + (&url.URL{Path: path}).EscapedPath()
}

func (s *Server) serveAttachment(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	caller, _ := s.identify(r)
	file, exists := s.attachments[r.URL.Path]
	if !exists || caller.repo != file.repo && !file.repo.settings.Public {
		http.NotFound(w, r)
		return
	}
	http.Redirect(w, r, s.signedLink(file.content), http.StatusFound)
}

func (s *Server) signedLink(content string) string {
	key := rand.Text()
	s.stored[key] = content
	return s.URL + "/_storage/files/" + key
}

// serveStored stands for the other company's host that signed links lead to.
func (s *Server) serveStored(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	content, exists := s.stored[r.PathValue("key")]
	switch {
	case r.Header.Get("Authorization") != "":
		s.report("a token was sent along a signed link")
		http.Error(w, "Only one auth mechanism allowed", http.StatusBadRequest)
	case !exists:
		http.NotFound(w, r)
	default:
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = io.WriteString(w, content) // into a recorder
	}
}

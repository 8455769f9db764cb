package fakegithub

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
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
	// Only a person's token opens a private repository's upload. That of an App or a workflow does not.
	isPersonWithAccess := caller.repo == file.repo && !isApp(caller.login)
	if !exists || (!file.repo.settings.Public && !isPersonWithAccess) {
		http.NotFound(w, r)
		return
	}
	http.Redirect(w, r, s.signedLink(file.content), http.StatusFound)
}

// withHTML answers with a text, and adds its body_html if the call's media type asks for that. Only its images are rendered.
func (c *call) withHTML(rendered any, body string) reply {
	if accept := c.Header.Get("Accept"); !strings.Contains(accept, ".html+json") && !strings.Contains(accept, ".full+json") {
		return ok(rendered)
	}
	var images strings.Builder
	for address, file := range c.server.attachments {
		if id, isImage := strings.CutPrefix(address, "/user-attachments/assets/"); isImage && file.repo == c.repo && strings.Contains(body, address) {
			key := path.Base(c.server.signedLink(file.content))
			fmt.Fprintf(&images, `<p><img src="%s/_storage/images/%s/1-%s.png?jwt=signed&amp;v=1" alt=""></p>`, c.server.URL, key, id)
		}
	}
	var fields object
	data, _ := encode(rendered) // It is plain data, and an object.
	_ = json.Unmarshal(data, &fields)
	fields["body_html"] = images.String()
	return ok(fields)
}

// signedLink stores content, and returns an address that gives it without a token.
func (s *Server) signedLink(content string) string {
	key := rand.Text()
	s.stored[key] = content
	return s.URL + "/_storage/files/" + key
}

// serveStored stands in for the storage host that signed links lead to, which is not GitHub's own.
func (s *Server) serveStored(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	content, exists := s.stored[r.PathValue("key")]
	switch {
	case r.Header.Get("Authorization") != "":
		s.report("a token was sent along a signed link")
		http.Error(w, "Only one auth mechanism allowed", http.StatusBadRequest)
	case !exists, r.PathValue("name") != "" && r.URL.RawQuery != "jwt=signed&v=1":
		http.NotFound(w, r)
	default:
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = io.WriteString(w, content) // into a recorder
	}
}

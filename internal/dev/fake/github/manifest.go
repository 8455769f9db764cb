package fakegithub

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

// Manifest describes an App to register.
type Manifest struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	URL         string `json:"url"`
	Hook        struct {
		URL string `json:"url"`
	} `json:"hook_attributes"`
	RedirectURL  string            `json:"redirect_url"`
	CallbackURLs []string          `json:"callback_urls"`
	Public       bool              `json:"public"`
	Permissions  map[string]string `json:"default_permissions"`
	Events       []string          `json:"default_events"`

	Organisation string `json:"-"` // the organisation whose form it was posted to; empty for a person's own App
}

// Apps returns every App, oldest first.
func (s *Server) Apps() []*App {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.apps)
}

// serveManifest takes the browser's form, and goes on as if the person had confirmed it.
func (s *Server) serveManifest(w http.ResponseWriter, r *http.Request) {
	m := Manifest{Organisation: r.PathValue("org")}
	decoder := json.NewDecoder(strings.NewReader(r.PostFormValue("manifest")))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&m)
	permissions, known := parsePermissions(m.Permissions)
	if err != nil || !known || !m.valid(permissions) {
		s.report("invalid manifest (%v): %s", err, r.PostFormValue("manifest"))
		http.Error(w, "Invalid GitHub App configuration", http.StatusUnprocessableEntity)
		return
	}
	a := s.CreateApp(strings.ToLower(strings.ReplaceAll(m.Name, " ", "-")), permissions)
	s.mu.Lock()
	defer s.mu.Unlock()
	a.Manifest, a.code = m, strings.ToLower(rand.Text())
	http.Redirect(w, r, m.RedirectURL+"?"+url.Values{"code": {a.code}, "state": {r.URL.Query().Get("state")}}.Encode(), http.StatusFound)
}

// valid reports whether the manifest has the required fields, and the permission that each of its events needs.
func (m Manifest) valid(p Permissions) bool {
	const longestName = 34
	needs := map[string]Level{
		"issue_comment": p.Issues, "issues": p.Issues, "check_run": p.Checks, "check_suite": p.Checks, "push": p.Contents, "workflow_run": p.Actions,
		"repository":   Read, // it takes only metadata, which every App has
		"pull_request": p.PullRequests, "pull_request_review": p.PullRequests, "pull_request_review_comment": p.PullRequests,
	}
	return m.URL != "" && m.Hook.URL != "" && m.RedirectURL != "" && len(m.Name) <= longestName &&
		!slices.ContainsFunc(m.Events, func(event string) bool { return needs[event] == None })
}

func convertManifest(c *call) reply {
	a := find(c.server.apps, func(a *App) bool { return a.code == c.PathValue("code") })
	if a == nil {
		return notFound()
	}
	a.code = ""
	return created(github.AppConfig{
		ID: &a.ID, Slug: &a.Slug, Name: &a.Manifest.Name, PEM: new(string(a.PrivateKey)), HTMLURL: new(a.PageURL()),
		WebhookSecret: &a.WebhookSecret, ClientID: &a.ClientID, ClientSecret: &a.ClientSecret,
	})
}

// PageURL returns the App's page. As on ghe.com, its slug alone does not tell where that is.
func (a *App) PageURL() string { return a.server.URL + "/apps/enterprise/" + a.Slug }

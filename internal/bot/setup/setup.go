// Package setup registers the bot's GitHub App from a browser, through GitHub's manifest flow, and keeps
// its credentials.
package setup

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/glovebox/glovebox/internal/bot/app"
)

const (
	// SignInPath is where the App lets GitHub send someone who signs in to the run pages.
	SignInPath = "/runs/callback"

	callbackPath = "/setup/callback"
	maxFormBytes = 4 << 10
)

// Config is what set-up needs.
type Config struct {
	DataDir           string
	PublicURL         string // where GitHub and browsers reach the bot
	GitHubURL, APIURL string
	Owners            []string // the accounts to serve; with several, set-up proposes a public App
	Log               *slog.Logger
	Done              func(app.Credentials) // called once they are stored; may be nil
}

// Handler serves /setup and all below it.
type Handler struct {
	config Config
	token  token // empty if set-up was done before this start
	mux    *http.ServeMux
	policy string

	registering sync.Mutex
}

// New prepares set-up. Its token stays the same across restarts until it has been used.
func New(config Config) (*Handler, error) {
	h := &Handler{config: config, mux: http.NewServeMux()}
	h.config.Log = cmp.Or(config.Log, slog.Default())
	server, err := baseURL("GLOVEBOX_GITHUB_URL", config.GitHubURL)
	if err != nil {
		return nil, err
	}
	h.config.GitHubURL = server.String()
	h.policy = contentPolicy(server)
	if h.done() {
		return h, nil
	}
	public, err := baseURL("GLOVEBOX_PUBLIC_URL", config.PublicURL)
	if err != nil {
		return nil, fmt.Errorf("preparing to register an App: %w", err)
	}
	h.config.PublicURL = public.String()
	if h.token, err = keepToken(config.DataDir); err != nil {
		return nil, fmt.Errorf("keeping the set-up token: %w", err)
	}
	h.mux.HandleFunc("GET /setup", h.withToken(h.ask))
	h.mux.HandleFunc("POST /setup", h.withToken(h.confirm))
	h.mux.HandleFunc("GET "+callbackPath, h.register)
	return h, nil
}

func baseURL(variable, text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || strings.ContainsAny(text, "?#") {
		return nil, fmt.Errorf("%s is not a web address: set it to one such as https://host.example.com, with no user or query", variable)
	}
	return u, nil
}

// URL is the one-time link to show the operator, or "" once set-up is done.
func (h *Handler) URL() string {
	if h.done() {
		return ""
	}
	return h.config.PublicURL + "/setup?token=" + url.QueryEscape(string(h.token))
}

// done reports whether the App's credentials are stored. It asks the disk, which another process may share.
func (h *Handler) done() bool {
	_, err := os.Lstat(filepath.Join(h.config.DataDir, credentialsFile))
	return err == nil
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", h.policy)
	header.Set("Referrer-Policy", "no-referrer") // the address holds the token
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	if h.token == "" || h.done() {
		h.refuseAsDone(w)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	h.mux.ServeHTTP(w, r)
}

func (h *Handler) refuseAsDone(w http.ResponseWriter) {
	h.refuse(w, http.StatusGone, "Set-up is done", "This bot has its GitHub App. Install it, or change it, from its page in GitHub's developer settings.")
}

func (h *Handler) withToken(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.ParseForm() != nil || !h.token.is(r.Form.Get("token")) {
			h.refuse(w, http.StatusForbidden, "This page needs its link", "Open the whole set-up link that the bot prints in its log when it starts.")
			return
		}
		next(w, r)
	}
}

func (h *Handler) ask(w http.ResponseWriter, _ *http.Request) {
	h.show(w, http.StatusOK, "ask", page{Title: "Set up Glovebox", Token: h.token, Public: len(h.config.Owners) > 1})
}

var accountName = regexp.MustCompile(`^(\w[\w-]{0,38})?$`)

// confirm is a second page because, without a script, a form cannot choose where it is posted.
func (h *Handler) confirm(w http.ResponseWriter, r *http.Request) {
	public := r.Form.Has("public")
	typed := strings.TrimSpace(r.Form.Get("organisation"))
	organisation := strings.Trim(strings.TrimPrefix(typed, h.config.GitHubURL+"/"), "@/")
	if !accountName.MatchString(organisation) {
		h.show(w, http.StatusUnprocessableEntity, "ask", page{Title: "Set up Glovebox", Token: h.token, Organisation: typed, Public: public,
			Text: "Write the name as it is in the organisation's address: letters, digits and hyphens."})
		return
	}
	manifest, err := manifestFor(h.config.PublicURL, organisation, public)
	if err != nil {
		h.fail(w, http.StatusInternalServerError, err)
		return
	}
	target := h.config.GitHubURL
	if organisation != "" {
		target += "/organizations/" + organisation
	}
	h.show(w, http.StatusOK, "confirm", page{
		Title: "Create the App", Organisation: organisation, Public: public, PublicURL: h.config.PublicURL, Permissions: permissions(),
		Manifest: manifest, Next: target + "/settings/apps/new?state=" + h.token.state(time.Now()),
	})
}

// registerTimeout is how long GitHub has to hand over a new App's credentials.
const registerTimeout = 2 * time.Minute

func (h *Handler) register(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if !h.token.issued(query.Get("state")) || query.Get("code") == "" {
		h.refuse(w, http.StatusForbidden, "This set-up cannot go on",
			"It did not start here, or it started over an hour ago. Begin again from the set-up link in the bot's log.")
		return
	}
	h.registering.Lock()
	defer h.registering.Unlock()
	if h.done() {
		h.refuseAsDone(w)
		return
	}
	// GitHub sends the credentials once, so a browser that leaves must not cut them off.
	// The timeout also bounds how long another request waits for the lock.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), registerTimeout)
	defer cancel()
	made, err := app.Register(ctx, h.config.APIURL, query.Get("code"))
	if err != nil {
		h.fail(w, http.StatusBadGateway, err)
		return
	}
	if err := save(h.config.DataDir, made.Credentials); err != nil {
		h.fail(w, http.StatusInternalServerError, err)
		return
	}
	_ = os.Remove(filepath.Join(h.config.DataDir, tokenFile)) // it opens nothing now
	install := h.installURL(made)
	h.config.Log.Info("registered the GitHub App", "app", made.Credentials, "install", install)
	if h.config.Done != nil {
		h.config.Done(made.Credentials)
	}
	h.show(w, http.StatusOK, "install", page{Title: "Install the App", Next: install})
}

// installURL is below the App's page. If GitHub has not named that, it allows for Enterprise Server, which keeps such pages elsewhere.
func (h *Handler) installURL(made app.Registration) string {
	if made.PageURL != "" {
		return strings.TrimRight(made.PageURL, "/") + "/installations/new"
	}
	folder := "/apps/"
	if strings.HasSuffix(strings.TrimRight(h.config.APIURL, "/"), "/api/v3") {
		folder = "/github-apps/"
	}
	return h.config.GitHubURL + folder + url.PathEscape(made.Slug) + "/installations/new"
}

func (h *Handler) fail(w http.ResponseWriter, status int, err error) {
	h.config.Log.Error("registering the GitHub App", "error", err)
	h.refuse(w, status, "Set-up did not finish", fmt.Sprintf("Something went wrong while %v. Reload this page to try again. "+
		"If that does not help, delete the new App on GitHub and begin again from the set-up link.", err))
}

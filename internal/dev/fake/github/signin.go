package fakegithub

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// The operations of a person who has signed in through an App.
const (
	GetUser               Operation = "users/get-authenticated"
	ListUserInstallations Operation = "apps/list-installations-for-authenticated-user"
	ListUserRepos         Operation = "apps/list-installation-repos-for-authenticated-user"
	DeleteUserToken       Operation = "apps/delete-token"
)

const userTokenLife = 8 * time.Hour

// consent is a person's sign-in to an App. An authorization code stands for it at first, and then a token.
type consent struct {
	app                 *App
	login               string
	redirect, challenge string
	expires             time.Duration // The token expires once Server.advanced reaches this.
}

// AllowCallback adds an address that people may be sent back to when they have signed in.
func (a *App) AllowCallback(address string) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.Manifest.CallbackURLs = append(a.Manifest.CallbackURLs, address)
}

var signInForm = template.Must(template.New("").Parse(`<!doctype html>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark"><link rel="icon" href="data:,">
<title>A stand-in for GitHub</title>
<body style="font: 1rem/1.5 system-ui; max-width: 24rem; margin: 20vh auto">
<h1>A stand-in for GitHub</h1>
<form method="post"><p>It asks for no password.
<p><label>Sign in to {{.}} as <input name="login" required autofocus></label> <button>Authorize</button></form>`))

// serveAuthorize asks for a login, and accepts any.
func (s *Server) serveAuthorize(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	query := r.URL.Query()
	c := consent{login: r.PostFormValue("login"), redirect: query.Get("redirect_uri"), challenge: query.Get("code_challenge")}
	c.app = find(s.apps, func(a *App) bool { return a.ClientID == query.Get("client_id") })
	switch {
	case c.app == nil || !slices.Contains(c.app.Manifest.CallbackURLs, c.redirect) || query.Get("code_challenge_method") != "S256":
		s.report("invalid request to sign in: %s", r.URL.RequestURI())
		http.Error(w, "The redirect_uri is not associated with this application.", http.StatusBadRequest)
	case c.login == "":
		_ = signInForm.Execute(w, c.app.Slug) // a client may leave whenever it likes
	default:
		code := strings.ToLower(rand.Text())
		s.codes[code] = c
		http.Redirect(w, r, c.redirect+"?"+url.Values{"code": {code}, "state": {query.Get("state")}}.Encode(), http.StatusFound)
	}
}

// serveAccessToken answers 200 even when it refuses, as GitHub does.
func (s *Server) serveAccessToken(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, known := s.codes[r.FormValue("code")]
	delete(s.codes, r.FormValue("code"))
	digest := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	var answer url.Values
	switch {
	case !known || c.challenge != base64.RawURLEncoding.EncodeToString(digest[:]):
		answer = url.Values{"error": {"bad_verification_code"}, "error_description": {"The code passed is incorrect or expired."}}
	case r.FormValue("client_id") != c.app.ClientID || r.FormValue("client_secret") != c.app.ClientSecret:
		answer = url.Values{"error": {"incorrect_client_credentials"}, "error_description": {"The client_id and/or client_secret passed are incorrect."}}
	case r.FormValue("redirect_uri") != c.redirect:
		answer = url.Values{"error": {"redirect_uri_mismatch"}}
	default:
		token := "ghu_" + (rand.Text() + rand.Text())[:36]
		c.expires = s.advanced + userTokenLife
		s.userTokens[token] = c
		answer = url.Values{"access_token": {token}, "token_type": {"bearer"}, "expires_in": {"28800"}}
	}
	w.Header().Set("Content-Type", "application/x-www-form-urlencoded; charset=utf-8")
	_, _ = w.Write([]byte(answer.Encode()))
}

// asUser wraps the handler of an operation that needs the token of a person who has signed in.
func asUser(handle func(*call, consent) reply) func(*call) reply {
	return func(c *call) reply {
		token, _ := strings.CutPrefix(c.Header.Get("Authorization"), "Bearer ")
		if who, known := c.server.userTokens[token]; known && c.server.advanced < who.expires {
			return handle(c, who)
		}
		return badCredentials()
	}
}

func getUser(_ *call, who consent) reply {
	return ok(github.User{Login: &who.login, ID: new(UserID(who.login)), Type: new("User")})
}

// accessibleRepos lists the repositories in which a person has a role. A public repository gives nobody a role.
func (who consent) accessibleRepos(i *installation) (repos []*github.Repository) {
	for _, r := range i.repos {
		if p := r.person(who.login); p.Role != "" && i.app == who.app && !r.deleted {
			repo := r.render()
			canPush := p.Permission == "write" || slices.Contains([]string{"write", "maintain", "admin"}, p.Role)
			repo.Permissions = map[string]bool{"pull": true, "push": canPush, "admin": p.Role == "admin"}
			repos = append(repos, repo)
		}
	}
	return repos
}

func listUserInstallations(c *call, who consent) reply {
	var found []*github.Installation
	for _, i := range c.server.installations {
		if len(who.accessibleRepos(i)) > 0 {
			found = append(found, &github.Installation{ID: &i.id, Account: &github.User{Login: &i.owner}})
		}
	}
	return countedPage(c, "installations", found)
}

func listUserRepos(c *call, who consent) reply {
	i := find(c.server.installations, func(i *installation) bool { return i.id == c.id("installation_id") && len(who.accessibleRepos(i)) > 0 })
	if i == nil {
		return notFound()
	}
	return countedPage(c, "repositories", who.accessibleRepos(i))
}

func deleteUserToken(c *call) reply {
	var body struct {
		AccessToken string `json:"access_token"`
	}
	c.decode(&body)
	id, secret, _ := c.BasicAuth()
	who, known := c.server.userTokens[body.AccessToken]
	if !known || id != who.app.ClientID || secret != who.app.ClientSecret || c.PathValue("client_id") != id {
		return notFound()
	}
	delete(c.server.userTokens, body.AccessToken)
	return reply{status: http.StatusNoContent}
}

package fakegithub

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

const longestJWT = 10 * time.Minute

// App is a GitHub App.
type App struct {
	ID                     int64
	Slug                   string
	Login                  string // SLUG[bot]
	PrivateKey             []byte // PEM
	WebhookSecret          string
	ClientID, ClientSecret string
	Permissions            Permissions
	Manifest               Manifest // if it was made from one

	server     *Server
	key        *rsa.PublicKey
	tokenLife  time.Duration
	lag        Lag
	tokens     []string          // every token that it was given
	code       string            // the code that the manifest flow exchanges, once, for the App's credentials
	deliveries []*deliveryRecord // oldest first
}

func newAppKey() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) }

// firstAppKey is shared by the first App of every server, since making a key takes longer than most tests do.
var firstAppKey = sync.OnceValues(newAppKey)

// CreateApp registers an App with a key pair of its own.
func (s *Server) CreateApp(slug string, permissions Permissions) *App {
	s.mu.Lock()
	defer s.mu.Unlock()
	makeKey := newAppKey
	if len(s.apps) == 0 {
		makeKey = firstAppKey
	}
	key, err := makeKey()
	if err != nil {
		s.report("making a key: %v", err)
		return nil
	}
	a := &App{
		ID: s.nextID(), Slug: slug, Login: slug + "[bot]", Permissions: permissions,
		PrivateKey:    pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
		WebhookSecret: rand.Text(), ClientID: "Iv23" + rand.Text()[:16], ClientSecret: rand.Text(),
		server: s, key: &key.PublicKey, tokenLife: time.Hour,
	}
	s.apps = append(s.apps, a)
	return a
}

// identifyApp returns the App whose JWT a request carries, or nil. It checks the JWT's times against
// the real clock, which is the one that the signer used.
func (s *Server) identifyApp(r *http.Request) (app *App) {
	signed, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(signed, &claims, func(*jwt.Token) (any, error) {
		app = find(s.apps, func(a *App) bool { return strconv.FormatInt(a.ID, 10) == claims.Issuer || a.ClientID == claims.Issuer })
		if app == nil {
			return nil, jwt.ErrTokenInvalidIssuer
		}
		return app.key, nil
	}, jwt.WithValidMethods([]string{"RS256"}))
	if err != nil || claims.IssuedAt == nil || claims.ExpiresAt == nil || time.Until(claims.ExpiresAt.Time) > longestJWT {
		return nil
	}
	return app
}

// asApp wraps the handler of an operation that needs an App's JWT.
func asApp(handle func(*call, *App) reply) func(*call) reply {
	return func(c *call) reply {
		if app := c.server.identifyApp(c.Request); app != nil {
			return handle(c, app)
		}
		return refuse(http.StatusUnauthorized, "A JSON web token could not be decoded")
	}
}

func getApp(_ *call, a *App) reply { return ok(a.renderApp()) }

// appAccess is how the API shows what an App asks for, or what an installation has accepted.
type appAccess struct {
	Events      []string          `json:"events"`
	Permissions map[string]string `json:"permissions"`
}

// renderAccess shows these permissions with the events of the App's manifest.
// An App that has no manifest gets every event that Glovebox asks for.
func (a *App) renderAccess(permissions Permissions) appAccess {
	access := appAccess{Events: a.Manifest.Events, Permissions: permissions.render()}
	if access.Events == nil {
		access.Events = []string{
			"issue_comment", "issues", "pull_request", "pull_request_review", "pull_request_review_comment", "check_run", "push", "repository",
			"workflow_run", "check_suite",
		}
	}
	return access
}

// renderApp does not use go-github's type, which has a field for each permission.
func (a *App) renderApp() any {
	return struct {
		ID   int64  `json:"id"`
		Slug string `json:"slug"`
		appAccess
	}{a.ID, a.Slug, a.renderAccess(a.Permissions)}
}

// Package fakegithub is a stateful stand-in for GitHub, with real git behind it.
//
// It serves the REST API under /api/v3, a little GraphQL, and git under /OWNER/NAME. It checks each
// request against GitHub's OpenAPI description and the token's scope, and refuses
// what GitHub refuses, in GitHub's words. A request that is invalid or that it
// does not know goes to the Reporter, and so fails the test.
//
// The methods that arrange and inspect its state return no errors: they too tell
// the Reporter, and return zero values. All are safe for concurrent use.
package fakegithub

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"time"
)

const apiPrefix = "/api/v3"

// Reporter is told of every mistake. A *testing.T is one.
type Reporter interface {
	Errorf(format string, args ...any)
}

// Server is a running fake.
type Server struct {
	URL    string // as in GITHUB_SERVER_URL
	APIURL string // as in GITHUB_API_URL

	reporter Reporter
	listener *httptest.Server
	root     string // holds the bare repositories
	gitPath  string
	traffic  traffic
	closing  <-chan struct{} // closed by Close, to drop the calls that are held
	dropHeld context.CancelFunc

	mu          sync.Mutex       // guards what follows, each Repo's state, and every change to a ref
	repos       map[string]*Repo // by full name, in lower case
	formerNames map[string]*Repo // by a name from before a rename or a transfer, in lower case
	grants      map[string]grant // by token
	lastID      int64
	now         time.Time
	stored      map[string]string     // what signed links lead to, by key
	attachments map[string]attachment // by path
	lfsLinks    map[string]lfsLink    // by key

	apps          []*App
	installations []*installation
	advanced      time.Duration // how far Advance has moved the clock in all

	codes, userTokens map[string]consent // of people who sign in, by authorization code and by token

	oldServer      bool
	omitProperties bool
}

// Start serves an empty GitHub on loopback. The caller must Close it.
func Start(reporter Reporter) (*Server, error) {
	gitPath, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("starting the fake GitHub: %w", err)
	}
	s := &Server{
		reporter:    reporter,
		gitPath:     gitPath,
		now:         time.Now().UTC().Truncate(time.Second),
		repos:       map[string]*Repo{},
		formerNames: map[string]*Repo{},
		grants:      map[string]grant{},
		stored:      map[string]string{},
		attachments: map[string]attachment{},
		lfsLinks:    map[string]lfsLink{},
		codes:       map[string]consent{},
		userTokens:  map[string]consent{},
	}
	handler, err := s.handler()
	if err != nil {
		return nil, fmt.Errorf("starting the fake GitHub: %w", err)
	}
	if s.root, err = os.MkdirTemp("", "fakegithub-"); err != nil {
		return nil, fmt.Errorf("starting the fake GitHub: %w", err)
	}
	open, dropHeld := context.WithCancel(context.Background())
	s.closing, s.dropHeld = open.Done(), dropHeld
	s.listener = httptest.NewUnstartedServer(handler)
	s.URL = "http://" + s.listener.Listener.Addr().String()
	s.APIURL = s.URL + apiPrefix
	s.listener.Start()
	return s, nil
}

// Close waits for requests under way, stops serving and removes the repositories.
func (s *Server) Close() {
	s.dropHeld()
	s.listener.Close()
	if err := os.RemoveAll(s.root); err != nil {
		s.report("removing the repositories: %v", err)
	}
}

func (s *Server) handler() (http.Handler, error) {
	api, err := s.restHandler()
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/", s.serveUnknown)
	mux.Handle("/api/graphql", http.HandlerFunc(s.serveGraphQL))
	mux.Handle("/user-attachments/{kind}/{rest...}", s.observe(GetAttachment, http.HandlerFunc(s.serveAttachment)))
	mux.HandleFunc("POST /settings/apps/new", s.serveManifest)
	mux.HandleFunc("POST /organizations/{org}/settings/apps/new", s.serveManifest)
	mux.HandleFunc("/login/oauth/authorize", s.serveAuthorize)
	mux.HandleFunc("POST /login/oauth/access_token", s.serveAccessToken)
	mux.Handle("/_storage/files/{key}", s.observe(GetStored, http.HandlerFunc(s.serveStored)))
	mux.Handle("/_storage/images/{key}/{name}", s.observe(GetStored, http.HandlerFunc(s.serveStored)))
	mux.HandleFunc("/_storage/lfs/{key}", s.serveLFSStorage)
	mux.HandleFunc("/{owner}/{repo}/{rest...}", func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("owner") == "api" {
			api.ServeHTTP(w, r)
		} else {
			s.serveGit(w, r)
		}
	})
	return mux, nil
}

func (s *Server) serveUnknown(w http.ResponseWriter, r *http.Request) {
	s.report("unknown request %s %s", r.Method, r.URL.RequestURI())
	notFound().write(w)
}

func (s *Server) report(format string, args ...any) {
	s.reporter.Errorf("fake GitHub: "+format, args...)
}

// Now returns the time of the last thing that happened. The clock moves only then, and always by a
// second, so the order of any two things shows in their times.
func (s *Server) Now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now
}

// Advance moves the clock on. Nothing else ages a token, so no token expires only because a test is slow.
func (s *Server) Advance(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now = s.now.Add(d)
	s.advanced += d
}

// tick moves the clock on by a second, and returns the new time.
func (s *Server) tick() time.Time {
	s.now = s.now.Add(time.Second)
	return s.now
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

// ActAsOldServer makes the fake answer as an Enterprise Server that has
// neither closedByPullRequestsReferences nor "duplicate" as a reason for closing.
func (s *Server) ActAsOldServer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.oldServer = true
}

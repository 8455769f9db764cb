// Package pages serves /runs: the list of runs, each run's page, and the outcomes of pull
// requests. They are rendered here, from the database alone, so any replica can serve any request.
package pages

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"regexp"
	"strings"

	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/bot/schedule"
	"github.com/glovebox/glovebox/internal/bot/signin"
	"github.com/glovebox/glovebox/internal/bot/store"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/event"
)

// Path is where the pages are. A run's is Path/ID.
const Path = "/runs"

const (
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	maxForm = 4 << 10
)

var runID = regexp.MustCompile(`^[\w-]{1,64}$`)

// Config is what the pages need of the bot.
type Config struct {
	Store *store.Store
	Bot   Bot
	// Gate is nil if sign-in is not set up. Every page then says how to do that.
	Gate *signin.Gate
	// Prefix is what a reverse proxy takes off the front of each path.
	Prefix    string
	GitHubURL string
	// Closing is closed to end the event streams. Browsers then reconnect to another replica.
	Closing <-chan struct{}
	Log     *slog.Logger
}

// Bot carries out the actions that need more than the store. An error that is a [Refusal] is shown to whoever asked.
type Bot interface {
	// Locate returns a repository as it is named now, or store.ErrGone if the App can no longer reach it.
	Locate(ctx context.Context, repo installed.Repo) (installed.Repo, error)
	Role(ctx context.Context, repo installed.Repo, login string) (github.Role, error)
	Retry(ctx context.Context, earlier store.Run, by event.Actor) (Started, error)
	RunNow(ctx context.Context, repo installed.Repo, task string, by event.Actor) (Started, error)
	Tasks(ctx context.Context, repos []installed.Repo) ([]schedule.Task, error)
	// TaskRoles returns the role that each scheduled task's `permission` asks for, by its name in lower case.
	// The answer may be some minutes old, and lacks the tasks whose settings could not be read.
	TaskRoles(ctx context.Context, repo installed.Repo) map[string]github.Role
}

// Started is the run to go to after asking for one.
type Started struct {
	ID string
	// AlreadyOpen is true if no run was started, because this one for the same work has not ended.
	AlreadyOpen bool
}

// Refusal says why a person may not do something. Backticks in it mark code.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// site serves the pages. Its handlers return an error for signedIn to show.
type site struct {
	Config
	*renderer
	streams chan struct{} // holds a value for each event stream that is open
}

// request is one from a person who has signed in.
type request struct {
	*http.Request
	w      http.ResponseWriter
	viewer *signin.Viewer
}

// New returns the handler for Path and all below it.
func New(c Config) http.Handler {
	s := &site{Config: c, renderer: newRenderer(c.Prefix+Path, c.GitHubURL), streams: make(chan struct{}, maxStreams)}
	mux := http.NewServeMux()
	for _, name := range assetNames() {
		mux.Handle("GET "+Path+"/"+name, serveAsset(name))
	}
	if c.Gate == nil {
		mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { s.showProblem(w, nil, notSetUp) })
	} else {
		s.route(mux)
	}
	guarded := http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(mux), maxForm)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		guarded.ServeHTTP(w, r)
	})
}

func (s *site) route(mux *http.ServeMux) {
	mux.HandleFunc("GET /runs/sign-in", s.beginSignIn)
	mux.HandleFunc("GET /runs/callback", s.finishSignIn)
	mux.HandleFunc("POST /runs/sign-out", s.signOut)
	for pattern, handle := range map[string]func(request) error{
		"/":                              func(request) error { return store.ErrGone },
		"GET /runs":                      s.showList,
		"GET /runs/{$}":                  s.showList,
		"GET /runs/outcomes":             s.showOutcomes,
		"POST /runs/tasks":               s.runNow,
		"GET /runs/{id}":                 s.onRun(s.showRun),
		"GET /runs/{id}/events":          s.onRun(s.stream),
		"GET /runs/{id}/log":             s.onRun(s.showEarlierLog),
		"GET /runs/{id}/files":           s.onRun(s.showFiles),
		"GET /runs/{id}/files/{n}":       s.onRun(s.showHunks),
		"GET /runs/{id}/screenshots/{n}": s.onRun(s.sendScreenshot),
		"GET /runs/{id}/log.txt":         s.onRun(s.sendLog),
		"GET /runs/{id}/attempts/{name}": s.onRun(s.sendAttemptPatch),
		"GET /runs/{id}/changes.patch":   s.onRun(s.sendPatch),
		"GET /runs/{id}/result.json":     s.onRun(s.sendResult),
		"POST /runs/{id}/approve":        s.onRun(s.runAction(s.approve)),
		"GET /runs/{id}/discard":         s.onRun(s.confirmDiscard),
		"POST /runs/{id}/discard":        s.onRun(s.runAction(s.discard)),
		"POST /runs/{id}/cancel":         s.onRun(s.runAction(s.cancel)),
		"POST /runs/{id}/retry":          s.onRun(s.runAction(s.retry)),
	} {
		mux.Handle(pattern, s.signedIn(handle))
	}
}

// signedIn is the one way to a handler that shows or changes anything.
func (s *site) signedIn(handle func(request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		viewer, err := s.Gate.Viewer(r)
		if err == nil {
			err = handle(request{r, w, viewer})
		}
		switch {
		case err == nil, r.Context().Err() != nil:
		case errors.Is(err, signin.ErrSignedOut):
			s.askToSignIn(w, r)
		default:
			s.showProblem(w, viewer, s.problemOf(r, err))
		}
	}
}

// onRun answers for a run that the viewer may not see as it does for one that does not exist.
// The handler gets the run with its repository's current name.
func (s *site) onRun(handle func(request, store.Summary) error) func(request) error {
	return func(r request) error {
		if !runID.MatchString(r.PathValue("id")) {
			return store.ErrGone
		}
		run, err := s.Store.Summary(r.Context(), r.PathValue("id"))
		if err != nil {
			return err
		}
		access, ok := r.viewer.Access(run.Repo.ID)
		if !ok {
			return store.ErrGone
		}
		run.Repo = access.Repo
		if err := s.checkSources(r.Context(), r.viewer, run.Run); err != nil {
			return err
		}
		return handle(r, run)
	}
}

// checkSources refuses a viewer who has no role in a private repository that the run could read, since the
// run's log and change may quote any of it. The run was given only what the person who asked can read.
func (s *site) checkSources(ctx context.Context, viewer *signin.Viewer, run store.Run) error {
	if strings.EqualFold(viewer.Login, run.Actor.Login) {
		return nil
	}
	sources, err := s.Store.PrivateSources(ctx, run)
	for _, id := range sources {
		if _, ok := viewer.Access(id); !ok {
			return hiddenSource
		}
	}
	return err
}

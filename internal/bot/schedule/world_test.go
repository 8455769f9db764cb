package schedule_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/glovebox/glovebox/internal/bot/app"
	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/bot/schedule"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/settings"
)

const daily = "tasks: {docs: {schedule: 0 6 * * *}}"

// world is a scheduler for the owner acme, whose runs are rows of the table started.
type world struct {
	*schedule.Scheduler
	t            *testing.T
	config       schedule.Config
	server       *fakegithub.Server
	app          *fakegithub.App
	installation int64
	repos        []*fakegithub.Repo // all that have been installed
	clock        atomic.Int64

	mu  sync.Mutex
	log strings.Builder
}

func newWorld(t *testing.T, db *database.DB) *world {
	t.Helper()
	server, err := fakegithub.Start(t)
	noError(t, err)
	t.Cleanup(server.Close)
	w := &world{t: t, server: server, app: server.CreateApp("box", fakegithub.Permissions{Contents: fakegithub.Write})}
	api, err := app.New(server.APIURL, app.Credentials{AppID: w.app.ID, PrivateKey: w.app.PrivateKey},
		github.WithBackoff(time.Microsecond))
	noError(t, err)
	_, err = db.Exec(t.Context(), `CREATE TABLE started (seq BIGSERIAL PRIMARY KEY, run TEXT NOT NULL)`)
	noError(t, err)
	w.config = schedule.Config{DB: db, App: api, Owners: []string{"ACME"}, Now: w.now, Log: slog.New(slog.NewTextHandler(w, nil)), Start: record}
	w.Scheduler = schedule.New(w.config)
	w.set("2027-01-01 00:00")
	return w
}

func record(ctx context.Context, tx database.Tx, due schedule.Due) error {
	_, err := tx.Exec(ctx, `INSERT INTO started (run) VALUES ($1)`, fmt.Sprint(due.Repo.Name, " ", due.Task, " ", due.At.Format("Jan 2 15:04 MST")))
	return err
}

func (w *world) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(line)
}

func (w *world) logged(text string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Count(w.log.String(), text)
}

func (w *world) now() time.Time { return time.UnixMilli(w.clock.Load()).UTC() }

func (w *world) advance(d time.Duration) { w.clock.Add(d.Milliseconds()) }

func (w *world) set(utc string) {
	at, err := time.Parse("2006-01-02 15:04", utc)
	noError(w.t, err)
	w.clock.Store(at.UnixMilli())
}

// install makes a repository of acme's, with no settings file if yaml is empty.
func (w *world) install(name, yaml string) *fakegithub.Repo {
	files := fakegithub.Files{"README.md": name}
	if yaml != "" {
		files[settings.FilePath] = yaml
	}
	repo := w.server.CreateRepo("acme/"+name, files)
	w.installation = w.app.Install(repo)
	w.repos = append(w.repos, repo)
	return repo
}

func (w *world) installTwins(of *fakegithub.Repo, n int) {
	for i := range n {
		twin := of.Twin(fmt.Sprint(of.FullName, "-", i))
		w.app.Install(twin)
		w.repos = append(w.repos, twin)
	}
}

// deliver passes on a webhook as the bot does.
func (w *world) deliver(event string, repo *fakegithub.Repo) {
	w.t.Helper()
	change, matters := schedule.ParseChange(event, fmt.Appendf(nil, `{"installation": {"id": %d}, "ref": "refs/heads/main",
		"commits": [{"modified": [%q]}], "repository": {"node_id": %q, "default_branch": "main", "owner": {"login": %q}}}`,
		w.installation, settings.FilePath, repo.NodeID(), repo.Owner))
	same(w.t, "the webhook matters", matters, true)
	noError(w.t, w.Mark(w.t.Context(), change))
}

func (w *world) push(repo *fakegithub.Repo, yaml string) {
	w.t.Helper()
	repo.Commit("main", fakegithub.Change{Write: fakegithub.Files{settings.FilePath: yaml}})
	w.deliver("push", repo)
}

// start does what a replica does first.
func (w *world) start() {
	w.t.Helper()
	noError(w.t, w.SyncInstallations(w.t.Context()))
	w.scan()
}

// scan waits out the rest after the last one.
func (w *world) scan() {
	w.t.Helper()
	w.advance(30 * time.Second)
	noError(w.t, w.Scan(w.t.Context()))
}

// runs returns those that have started since it was last called.
func (w *world) runs() []string {
	w.t.Helper()
	runs, err := database.Column[string](w.t.Context(), w.config.DB.Conn, `DELETE FROM started RETURNING run`)
	noError(w.t, err)
	return runs
}

func (w *world) wantRunsAt(utc string, want ...string) {
	w.t.Helper()
	w.set(utc)
	noError(w.t, w.StartDue(w.t.Context()))
	same(w.t, "runs at "+utc, w.runs(), want)
}

func (w *world) tasks(names ...string) []schedule.Task {
	w.t.Helper()
	var repos []installed.Repo
	for _, repo := range w.repos {
		if slices.Contains(names, repo.Name) {
			repos = append(repos, installed.Repo{ID: repo.ID(), Owner: repo.Owner, Name: repo.Name})
		}
	}
	tasks, err := w.Tasks(w.t.Context(), repos)
	noError(w.t, err)
	return tasks
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// same ignores the order of a list of strings.
func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want %q in it", got, want)
	}
}

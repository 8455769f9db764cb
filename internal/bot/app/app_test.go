package app_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/glovebox/glovebox/internal/bot/app"
	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/dev/expect"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/event"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

var (
	widgets = github.Repo{Owner: "acme", Name: "widgets"}
	noWait  = github.WithBackoff(time.Microsecond)
	granted = fakegithub.Permissions{
		Contents: fakegithub.Write, Issues: fakegithub.Write, PullRequests: fakegithub.Write, Checks: fakegithub.Write, Actions: fakegithub.Read,
	}
)

type world struct {
	*app.App
	server    *fakegithub.Server
	fake      *fakegithub.App
	repo      *fakegithub.Repo
	installed installed.Repo
}

func newWorld(t *testing.T, permissions fakegithub.Permissions) *world {
	t.Helper()
	server, err := fakegithub.Start(t)
	expect.NoError(t, err)
	t.Cleanup(server.Close)
	w := &world{server: server, fake: server.CreateApp("box", permissions)}
	w.repo = server.CreateRepo("acme/widgets", fakegithub.Files{"docs/a b.md": "text", "big": strings.Repeat("x", 1<<20+1)})
	w.installed = installed.NewRepo(w.repo.ID(), w.fake.Install(w.repo), widgets)
	w.App, err = app.New(server.APIURL, app.Credentials{AppID: w.fake.ID, PrivateKey: w.fake.PrivateKey}, noWait)
	expect.NoError(t, err)
	return w
}

func (w *world) token(t *testing.T, scope app.Scope) string {
	t.Helper()
	token, err := w.Token(t.Context(), w.installed, scope)
	expect.NoError(t, err)
	return token.Reveal()
}

// wantRefusal checks that an error has the text and, unless kind is nil, that it is of that kind.
func wantRefusal(t *testing.T, err, kind error, text string) {
	t.Helper()
	wrongKind := kind != nil && !errors.Is(err, kind)
	if err == nil || wrongKind || !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v, want %v with %q", err, kind, text)
	}
}

func TestTokensAreNarrow(t *testing.T) {
	t.Parallel()
	w := newWorld(t, granted)
	for scope, want := range map[app.Scope]string{
		app.ScopeRead:    `"contents":"read"`,
		app.ScopeTalk:    `"actions":"read","contents":"read","issues":"write","pull_requests":"write"`,
		app.ScopePublish: `"contents":"write","issues":"write","pull_requests":"write"`,
		app.ScopeChecks:  `"checks":"write"`,
	} {
		w.token(t, scope)
		calls := w.server.Calls(fakegithub.CreateToken)
		expect.Equal(t, "request", calls[len(calls)-1].Body, fmt.Sprintf(`{"repository_ids":[%d],"permissions":{%s}}`+"\n", w.repo.ID(), want))
	}
}

func TestTokensAreReusedOnlyWithTimeLeft(t *testing.T) {
	t.Parallel()
	w := newWorld(t, granted)
	w.server.Advance(24 * time.Hour) // GitHub's clock is not ours
	reused := func(scope app.Scope) bool {
		first := w.token(t, scope)
		return first == w.token(t, scope)
	}
	expect.Equal(t, "with an hour left", reused(app.ScopeRead), true)
	expect.Equal(t, "for publishing", reused(app.ScopePublish), false)
	w.fake.SetTokenLife(9 * time.Minute)
	expect.Equal(t, "with nine minutes left", reused(app.ScopeTalk), false)

	fixed, err := github.New(w.server.APIURL, secret.New(w.token(t, app.ScopeTalk)), widgets)
	expect.NoError(t, err)
	renewing, err := w.Client(w.installed, app.ScopeTalk)
	expect.NoError(t, err)
	_, err = fixed.DefaultBranch(t.Context())
	expect.NoError(t, err)
	w.server.Advance(9 * time.Minute)
	_, err = fixed.DefaultBranch(t.Context())
	wantRefusal(t, err, nil, "has not expired")
	_, err = renewing.DefaultBranch(t.Context())
	expect.NoError(t, err)
}

func TestTokenRefusals(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fakegithub.Permissions{Contents: fakegithub.Read})
	secrets := w.server.CreateRepo("acme/secrets", nil)
	mint := func(id int64, scope app.Scope) error {
		_, err := w.Token(t.Context(), installed.NewRepo(id, w.installed.Installation, widgets), scope)
		return err
	}
	wantRefusal(t, mint(w.repo.ID(), app.ScopePublish), app.ErrNoAccess, "not granted")
	wantRefusal(t, mint(secrets.ID(), app.ScopeRead), app.ErrNoAccess, "not accessible")
	wantRefusal(t, mint(0, app.ScopeRead), app.ErrNoAccess, "the ID of acme/widgets is not known")

	w.server.Inject(fakegithub.CreateToken, fakegithub.Fault{Status: 429})
	w.server.Inject(fakegithub.CreateToken, fakegithub.Fault{Status: 502, After: true})
	expect.NoError(t, mint(w.repo.ID(), app.ScopeRead))

	w.fake.Uninstall(w.installed.Installation)
	client, err := w.Client(w.installed, app.ScopeTalk)
	expect.NoError(t, err)
	_, err = client.Files(t.Context()).Open("docs/a b.md")
	wantRefusal(t, err, app.ErrNoAccess, "404")
}

func TestCredentialsAreChecked(t *testing.T) {
	t.Parallel()
	w := newWorld(t, granted)
	slug, err := w.Slug(t.Context())
	expect.NoError(t, err)
	expect.Equal(t, "slug", slug, "box")

	_, err = app.New(w.server.APIURL, app.Credentials{AppID: 1, PrivateKey: []byte("nonsense")})
	wantRefusal(t, err, nil, ".pem file")
	mixed, err := app.New(w.server.APIURL, app.Credentials{AppID: w.fake.ID, PrivateKey: w.server.CreateApp("other", granted).PrivateKey})
	expect.NoError(t, err)
	_, err = mixed.Slug(t.Context())
	wantRefusal(t, err, nil, "private key belongs to this App ID")
}

func TestJWTDoesNotFollowARedirect(t *testing.T) {
	t.Parallel()
	w := newWorld(t, granted)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(rw, `{"slug": "got %d"}`, len(r.Header.Values("Authorization")))
	}))
	defer elsewhere.Close()
	w.server.Inject(fakegithub.GetApp, fakegithub.Fault{Status: 307, Header: http.Header{"Location": {elsewhere.URL}}})
	slug, err := w.Slug(t.Context())
	expect.NoError(t, err)
	expect.Equal(t, "credentials", slug, "got 0")
}

func TestFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t, granted)
	client, err := w.Client(w.installed, app.ScopeRead)
	expect.NoError(t, err)
	content, err := fs.ReadFile(client.Files(t.Context()), "docs/a b.md")
	expect.NoError(t, err)
	expect.Equal(t, "content", string(content), "text")
	for name, text := range map[string]string{"docs": "is a folder", "big": "larger than", "../x": "invalid"} {
		_, err := client.Files(t.Context()).Open(name)
		wantRefusal(t, err, nil, text)
	}
	_, err = client.Files(t.Context()).Open("absent")
	wantRefusal(t, err, fs.ErrNotExist, "absent")
}

func TestDeliveries(t *testing.T) {
	t.Parallel()
	w := newWorld(t, granted)
	receiver := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if payload, err := gh.ValidatePayload(r, []byte(w.fake.WebhookSecret)); err != nil || !strings.Contains(string(payload), `"installation":{"id":`) {
			rw.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer receiver.Close()
	e := w.repo.OpenIssue(fakegithub.Issue{Title: "a & b", Author: "acme"})
	deliver := func(address, guid string, form bool) fakegithub.Delivery {
		return w.fake.Deliver(address, e, fakegithub.DeliverOptions{GUID: guid, Form: form})
	}
	for range 400 {
		deliver("", "", false)
	}
	w.server.Advance(time.Hour)
	since := w.server.Now()
	deliver("", "redelivered", false)
	deliver(receiver.URL, "answered", false)
	missed := deliver("", "missed", false)
	for range 120 {
		deliver("", "answered", false)
	}
	deliver(receiver.URL, "redelivered", true)

	found, err := w.Deliveries(t.Context(), since)
	expect.NoError(t, err)
	var got []string
	for _, d := range found {
		got = append(got, fmt.Sprintln(d.GUID, d.Event, d.Action, d.Succeeded))
	}
	expect.Equal(t, "deliveries", got, []string{"redelivered issues opened true\n", "answered issues opened true\n", "missed issues opened false\n"})
	expect.Equal(t, "pages read", len(w.server.Calls(fakegithub.ListDeliveries)), 3)
	payload, err := w.Payload(t.Context(), missed.ID)
	expect.NoError(t, err)
	expect.Equal(t, "payload", string(payload), string(e.Payload))
}

func TestCheckRunAndItsButtons(t *testing.T) {
	t.Parallel()
	w := newWorld(t, granted)
	checks := w.Checks(w.installed)
	start := func(runID string) int64 {
		id, err := checks.Start(t.Context(), w.repo.Head("main"), runID, "")
		expect.NoError(t, err)
		return id
	}
	pressed := func(e fakegithub.Event, kind app.ButtonKind) {
		button, _ := app.ParseButton(e.Name, e.Payload)
		expect.Equal(t, "button", button, app.Button{Kind: kind, RunID: "one", Actor: event.Actor{Login: "ann", ID: fakegithub.UserID("ann")}})
		for _, edit := range [][2]string{{app.CheckName, "CI"}, {`"action":"re`, `"action":"un`}, {`"one"`, `""`}} {
			if _, ok := app.ParseButton(e.Name, []byte(strings.ReplaceAll(string(e.Payload), edit[0], edit[1]))); ok {
				t.Errorf("still a button after the edit %q", edit)
			}
		}
	}
	w.server.Inject(fakegithub.CreateCheck, fakegithub.Fault{Status: 502, After: true})
	id := start("one")
	start("two")
	expect.Equal(t, "started again", start("one"), id)
	expect.Equal(t, "check runs", len(w.repo.CheckRuns()), 2)
	pressed(w.repo.Press(id, "Cancel", "ann"), app.ButtonCancel)

	expect.NoError(t, checks.Finish(t.Context(), id, contract.StatusTimeout, "Out of\ntime", strings.Repeat("é", 40000)))
	run := w.repo.CheckRuns()[0]
	expect.Equal(t, "status", run.Status, "completed")
	expect.Equal(t, "conclusion", run.Conclusion, "timed_out")
	expect.Equal(t, "title", run.Title, "Out of time")
	expect.Equal(t, "buttons", len(run.Buttons), 1)
	pressed(w.repo.Press(id, "Re-run", "ann"), app.ButtonRerun)
	pressed(w.repo.Rerequest(id, "ann"), app.ButtonRerun)
}

func TestOneCheckRunEachWhileGitHubFails(t *testing.T) {
	t.Parallel()
	w := newWorld(t, granted)
	w.server.FailOneIn(5, 1)
	const runs = 20
	checks := w.Checks(w.installed)
	for i := range runs {
		id, err := checks.Start(t.Context(), w.repo.Head("main"), fmt.Sprint(i), "https://bot.example/runs")
		expect.NoError(t, err)
		expect.NoError(t, checks.Finish(t.Context(), id, contract.StatusSuccess, "", ""))
	}
	expect.Equal(t, "check runs", len(w.repo.CheckRuns()), runs)
	if n := len(w.server.Calls(fakegithub.CreateCheck, fakegithub.UpdateCheck)); n == 2*runs {
		t.Error("no write was repeated, so none can have failed")
	}
}

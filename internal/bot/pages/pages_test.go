package pages_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/bot/journal"
	"github.com/glovebox/glovebox/internal/bot/pages"
	"github.com/glovebox/glovebox/internal/bot/queue"
	"github.com/glovebox/glovebox/internal/bot/schedule"
	"github.com/glovebox/glovebox/internal/bot/signin"
	"github.com/glovebox/glovebox/internal/bot/store"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/gateway/egress"
	"github.com/glovebox/glovebox/internal/github/event"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// The pages are behind a proxy that takes off prefix. The world stands in for the bot, which package e2e tests them with.
const (
	prefix = "/tools/glovebox"
	list   = prefix + pages.Path
	repos  = 11
)

type world struct {
	t      *testing.T
	store  *store.Store
	db     *database.DB
	github []*fakegithub.Repo
	url    string
	login  string
	client *http.Client
	runs   int64
	repos  []installed.Repo
}

func (w *world) Tasks(context.Context, []installed.Repo) ([]schedule.Task, error) {
	return []schedule.Task{
		{Repo: w.repos[0], Problem: "line 3 has <b>`timeot`</b>: did you mean timeout?"},
		{Repo: w.repos[0], Name: "Docs", Cron: "0,5,10,15,20,25,30,35,40,45,50,55 1,3,5,7,9,11,13,15 * * MON-FRI", Timezone: "America/Argentina/Buenos_Aires", Next: time.Now().Add(time.Hour)},
		{Repo: w.repos[0], Name: "Release", Cron: "0 6 * * 1", Timezone: "UTC", Next: time.Now().Add(48 * time.Hour)},
	}, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	db := must(database.Open(t.Context(), "", t.TempDir()))
	gh := must(fakegithub.Start(t))
	server := httptest.NewUnstartedServer(nil)
	t.Cleanup(func() { server.Close(); gh.Close(); _ = db.Close() })
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	w := &world{t: t, db: db, store: store.New(db, must(queue.New(db, queue.DefaultConfig(), log)), 100), url: "http://" + server.Listener.Addr().String()}
	app := gh.CreateApp("glovebox", fakegithub.Permissions{})
	app.AllowCallback(w.url + list + "/callback")
	for n := range repos {
		repo := gh.CreateRepo(fmt.Sprint("acme/App-", n), nil)
		repo.SetPerson("writer", fakegithub.Person{Role: "write"})
		w.github = append(w.github, repo)
		w.repos = append(w.repos, installed.Repo{ID: repo.ID(), Installation: app.Install(repo), Owner: repo.Owner, Name: repo.Name})
	}
	server.Config.Handler = http.StripPrefix(prefix, pages.New(pages.Config{Store: w.store, Bot: w, Prefix: prefix, GitHubURL: gh.URL, Log: log,
		Gate: must(signin.New(signin.Config{
			ClientID: app.ClientID, ClientSecret: app.ClientSecret, GitHubURL: gh.URL, APIURL: gh.APIURL,
			CallbackURL: w.url + list + "/callback", Owners: []string{"acme"}, Recheck: time.Hour,
		})),
	}))
	server.Start()
	return w.as("acme")
}

// as returns the same world, as another person sees it.
func (w *world) as(login string) *world {
	other := *w
	other.login = login
	other.client = &http.Client{Jar: must(cookiejar.New(nil))}
	other.signIn("")
	return &other
}

// signIn returns the address that it ends at.
func (w *world) signIn(next string) string { return w.finishSignIn(w.beginSignIn(next)) }

// beginSignIn returns the address of GitHub's form.
func (w *world) beginSignIn(next string) string {
	form, err := w.client.Get(w.url + list + "/sign-in?next=" + url.QueryEscape(next))
	w.check(err)
	defer form.Body.Close()
	return form.Request.URL.String()
}

func (w *world) finishSignIn(form string) string {
	back, err := w.client.PostForm(form, url.Values{"login": {w.login}})
	w.check(err)
	defer back.Body.Close()
	return back.Request.URL.String()
}

func (w *world) begin(in installed.Repo) store.Run {
	w.runs++
	id := fmt.Sprint("run-", w.runs)
	must(w.store.Start(w.t.Context(), store.TaskOrigin(in, id), id, event.Actor{}))
	return must(w.store.Begin(w.t.Context(), w.runs))
}

func (w *world) end(run store.Run, status contract.Status) {
	w.check(w.store.End(w.t.Context(), run, store.Outcome{Status: status, Title: "Over", Result: must(contract.Result{Status: status}.Encode())}))
}

// get returns a page, which must have all these parts.
func (w *world) get(path string, parts ...string) string {
	w.t.Helper()
	return w.send(http.MethodGet, path, "", parts...)
}

// send returns the page that a request leads to, which must have all these parts.
func (w *world) send(method, path, form string, parts ...string) string {
	w.t.Helper()
	req := must(http.NewRequestWithContext(w.t.Context(), method, w.url+path, strings.NewReader(form)))
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := w.client.Do(req)
	w.check(err)
	defer resp.Body.Close()
	page := string(must(io.ReadAll(resp.Body)))
	for _, part := range parts {
		if !strings.Contains(page, part) {
			w.t.Errorf("%s lacks %q:\n%.6000s", path, part, page)
		}
	}
	return page
}

func (w *world) lacks(page string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if strings.Contains(page, part) {
			w.t.Errorf("the page has %q:\n%.6000s", part, page)
		}
	}
}

func TestSignInLeadsBackOnlyToThesePages(t *testing.T) {
	w := newWorld(t)
	for next, want := range map[string]string{
		"/run-1": "/run-1", "?repository=acme%2FApp-1&status=held": "?repository=acme%2FApp-1&status=held", "/../../other": "", "//other": "", "@other": "",
	} {
		if got := w.signIn(next); got != w.url+list+want {
			t.Errorf("with next=%s it ends at %s", next, got)
		}
	}
}

func TestTheListIsPagedAndCharted(t *testing.T) {
	w := newWorld(t)
	page := w.get(list, "No runs yet", "Nothing has been spent", "Line 3 has &lt;b&gt;<code", "did you mean timeout?</p>")
	w.get(regexp.MustCompile(list+`/app.css\?v=\w+`).FindString(page), "color-scheme")
	for n := range 60 {
		run := w.begin(w.repos[n%repos])
		w.check(w.store.Spend(t.Context(), run, float64(n%repos), 1))
		w.end(run, []contract.Status{contract.StatusSuccess, contract.StatusFailure}[n%2])
	}
	page = w.get(list, "$285.00", `series-0">acme/App-10</dt><dd>$50.00`, `series-8">acme/App-2</dt><dd>$12.00`, `series-8">acme/App-1</dt><dd>$6.00`,
		`y="82.46%" width="5.36%" height="17.54%"`)
	for n := 1; n < repos; n++ {
		if rows := strings.Count(page, fmt.Sprintf(">acme/App-%d</dt>", n)); rows != 2 {
			t.Errorf("acme/App-%d has %d rows of spend, want one in the totals and one for today", n, rows)
		}
	}
	w.lacks(page, ">acme/App-0</dt>")
	w.get(list+"?repository=acme/app-6&status=held", "No runs match", `class="total">$30.00`)

	var seen []string
	for next := list + "?status=failure"; next != ""; {
		page, next = w.get(next), ""
		seen = append(seen, regexp.MustCompile(`Task: run-\d+`).FindAllString(page, -1)...)
		if older := regexp.MustCompile(`rel="next" href="(.*?)"`).FindStringSubmatch(page); older != nil {
			next = strings.ReplaceAll(older[1], "&amp;", "&")
		}
	}
	if len(seen) != 30 || seen[0] != "Task: run-60" || seen[29] != "Task: run-2" {
		t.Errorf("the failures are %q", seen)
	}
}

func TestARunShowsItsRecord(t *testing.T) {
	w := newWorld(t)
	run := w.begin(w.repos[0])
	w.check(w.store.SaveArtifact(t.Context(), run, journal.ScreenshotArtifact(0), []byte("the picture")))
	w.check(journal.SaveRecord(t.Context(), w.store, run, journal.Record{
		Answer: report.Answer{
			Description: "**Mind** a**b**c and `<i>`, [a link](/x):\n```go\nx := `**raw**`\n```\nThe end",
			Comments: []report.Finding{
				{Path: "a.go", StartLine: 3, Line: 4, Body: "It leaks.", Suggestion: new("defer f.Close()")},
				{Path: "b.go", Line: 9, Body: "It is unused.", Suggestion: new("")},
				{Path: "c.go", Body: "It is cramped.", Suggestion: new("\n")},
			},
		},
		Allowed:     []egress.Decision{{Host: "packages.test", Port: 443, Allow: true}},
		Refused:     []egress.Decision{{Host: "other.test", Port: 8080, Setting: "allow-hosts", Entry: "other.test:8080"}},
		Screenshots: []string{"<home>.png"},
	}))
	w.end(run, contract.StatusSuccess)
	w.get(list+"/run-1", "<strong>Mind</strong> a**b**c", "&lt;i&gt;</code>, [a link](/x)", "<code class=\"block\">x := `**raw**`</code>The end",
		"a.go:3–4", "defer f.Close()", "b.go:9", "It suggests, for these lines:", "It suggests deleting this line.", "<code>c.go</code>", "leaving this line blank",
		"packages.test", "add <code>other.test:8080</code> to <code>allow-hosts</code>",
		`src="`+list+`/run-1/screenshots/0"`, "&lt;home&gt;.png")
	w.get(list+"/run-1/screenshots/0", "the picture")
}

func TestAStreamSendsWhatABrowserLacks(t *testing.T) {
	w := newWorld(t)
	run := w.begin(w.repos[0])
	write := func(lines int, text string) string {
		log := must(journal.Open(t.Context(), w.store, run))
		for range lines {
			log.Write(progress.Output, text)
		}
		w.check(log.Close(t.Context()))
		return fmt.Sprint(must(w.store.LogSize(t.Context(), run)))
	}
	firstEvent := func(lastID string) string {
		req := must(http.NewRequestWithContext(t.Context(), http.MethodGet, w.url+list+"/run-1/events?stage=running&at=0", nil))
		req.Header.Set("Last-Event-ID", lastID)
		resp, err := w.client.Do(req)
		w.check(err)
		defer resp.Body.Close()
		var text string
		for lines := bufio.NewReader(resp.Body); !strings.Contains(text, "data: "); {
			text += must(lines.ReadString('\n'))
		}
		return text[strings.Index(text, "event: "):]
	}

	seen, end := write(1, "old"), write(1, "<new>")
	if got, want := firstEvent(seen), "event: log\nid: "+end+"\ndata: "+`"<div class=\"output\">&lt;new&gt;\n</div>"`+"\n"; got != want {
		t.Errorf("after a reconnection: %q, want %q", got, want)
	}
	write(20_000, strings.Repeat("flood ", 10))
	write(1, strings.Repeat("é", 50_000))
	got := firstEvent(end)
	if !strings.HasPrefix(got, "event: tail") || len(got) > 100_000 || !strings.Contains(got, "Show earlier lines") || !strings.Contains(got, "é … (the download") {
		t.Errorf("far behind, %d bytes: %.200s", len(got), got)
	}
	w.get(list+"/run-1/log.txt", "  │ old\n  │ <new>\n", strings.Repeat("é", 50_000)+"\n")
	w.end(run, contract.StatusSuccess)
	if got := firstEvent(end); !strings.HasPrefix(got, "event: changed") {
		t.Errorf("once it has ended: %.200s", got)
	}
}

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/bot/database/databasetest"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

// markup would change the page's title if it were taken for HTML. It has no slash, so that it can be a file's name.
const markup = `<script>document.title='ran'<script><img src=x onerror=document.title='ran'>`

// pagesTasks has `watch`, which goes on each time that the test lets it, and `large`, whose page loads in parts.
const pagesTasks = `version: 1
defaults: {agent: command, approval: required}
tasks:
  edit: {prompt: "echo edited >> notes.txt"}
  stall: {prompt: "echo stalling; sleep 3600"}
  watch:
    verify: [test -s date.txt]
    prompt: |
      for part in one two three; do echo "part $part"; until [ -e /tmp/$part ]; do sleep 0.1; done; done
      echo "` + markup + `" | tee date.txt "` + markup + `"
  large:
    prompt: |
      seq -f 'log line %g' 15000
      seq -f 'long line %g' 1200 > a-long.txt
      for n in $(seq 100 159); do seq -f "file $n line %g" 40 > file-$n.txt; done
`

// release lets the watch task go on past a part.
func release(t *testing.T, run, part string) {
	t.Helper()
	if out, err := exec.Command("docker", "exec", containersOfRun(t, run, "--filter", "status=running")[0], "touch", "/tmp/"+part).CombinedOutput(); err != nil {
		t.Fatalf("docker exec: %v\n%s", err, out)
	}
}

func TestPagesInChromium(t *testing.T) {
	w := newPagesWorld(t, databasetest.Postgres(t), pagesTasks)
	worker, browser := w.serve(), w.chromium()
	replica := w.serve("GLOVEBOX_WORKERS=0", "GLOVEBOX_DATA_DIR="+t.TempDir())
	story := browser.story
	issue := w.newIssue()
	var run string

	story("sign in from a comment's link", func(t *testing.T, b tab) {
		worker.hears(issue, "/agent run watch\n"+markup+"</script>")
		run = worker.awaitSandbox()
		contains(t, "the comment", w.Repo.Comments(issue)[1].Body, w.front.URL+"/runs/"+run)
		b.open("/runs/" + run)
		b.signIn("writer")
		contains(t, "the heading", b.text(".heading"), "/agent run watch", "Running", "acme asked", "The year is wrong", w.Head[:7])
		contains(t, "the policy", b.text("#policy"), "approvalrequired")
		equal(t, "cookies that scripts can read", evaluate[string](b, "document.cookie"), "")
	})

	story("watch through the death of a replica", func(t *testing.T, b tab) {
		b.sees("#log", "part one")
		evaluate[bool](b, "window.samePage = true")
		release(t, run, "one")
		b.sees("#log", "part two")
		replica.kill()
		release(t, run, "two")
		b.sees("#connection", "Reconnecting")
		w.route(worker)
		b.sees("#log", "part three")
		equal(t, "the script's lines", strings.Fields(b.text("#log .output")), strings.Fields("part one part two part three"))
		equal(t, "it is the same page", evaluate[bool](b, "window.samePage === true"), true)
		contains(t, "the timeline", b.text("#timeline"), "Queued", "Starting the sandbox")
	})

	story("read the change, in which markup is text", func(t *testing.T, b tab) {
		release(t, run, "three")
		b.sees("#verdict", "waits for approval")
		for _, place := range []string{"#request .text", "#request pre", "#changes .path", "#changes .plus", "#log", "#answer"} {
			contains(t, place, b.text(place), markup)
		}
		equal(t, "scripts and images", evaluate[int](b, `document.querySelectorAll("main script, main img").length`), 0)
		equal(t, "the title", evaluate[string](b, "document.title"), "/agent run watch · Glovebox")
		equal(t, "the removed line", b.text("#changes .minus span"), "2025")
		contains(t, "the verification", b.text("#verification"), "Passed", "test -s date.txt")
		w.WantNothingPushed()
	})

	story("approve it", func(t *testing.T, b tab) {
		b.press("Approve and publish")
		b.sees("#verdict", "opened pull request")
		contains(t, "the verdict", b.text("#verdict"), "writer approved")
		lacks(t, "the notes", b.text("#answer"), "approved")
		w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"date.txt": markup + "\n", markup: markup + "\n"}})
		w.wantOutcomes(issue, w.OnlyPull().URL)
	})

	story("cancel a run, and retry it", func(_ *testing.T, b tab) {
		b.open("/runs")
		stalled := w.newIssue()
		worker.hears(stalled, "/agent run stall")
		b.press("/agent run stall") // the list keeps itself up to date
		b.sees("#log", "stalling")
		b.press("Cancel")
		b.sees("#verdict", "writer cancelled the run")
		w.wantOutcomes(stalled, "`writer` cancelled the run")

		b.press("Retry")
		b.sees("#status", "writer asked")
		b.sees("#log", "stalling")
		worker.hears(stalled, "/agent cancel")
		b.sees("#verdict", "acme cancelled the run")
	})

	story("a large run loads in parts", func(t *testing.T, b tab) {
		worker.hears(w.newIssue(), "/agent run large")
		b.open("/runs/" + worker.await("run held for approval", 2)[1].Run)
		contains(t, "the log", b.text("#log"), "log line 15000\n")
		for first := b.text("#log > div:first-of-type"); b.text("#log > button") != ""; first = b.text("#log > div:first-of-type") {
			b.press("Show earlier lines")
			pollUntil(t, "earlier lines are there", func() bool { return b.text("#log > div:first-of-type") != first })
		}
		var want []string
		for n := range 15000 {
			want = append(want, "log", "line", fmt.Sprint(n+1))
		}
		equal(t, "each line, once and in order", strings.Join(strings.Fields(b.text("#log .output")), " ") == strings.Join(want, " "), true)

		lacks(t, "the diff at first", b.text("#changes"), "long line 500", "file 148 line", "file-149.txt")
		b.press("Show more of this file")
		b.sees("#changes .plus", "999long line 999")
		b.press("file-148.txt")
		b.sees("#changes", "file 148 line 40")
		b.press("Show more files (11 left)")
		b.sees("#changes", "file 159 line 40")
		b.press("Discard…")
		b.press("Discard the run")
		b.sees("#verdict", "writer discarded the run")
		equal(t, "pull requests", len(w.Repo.Pulls()), 1)
	})

	story("someone without access sees nothing", func(t *testing.T, b tab) {
		b.press("Sign out")
		b.signIn("stranger")
		b.sees("main", "No repositories to show")
		b.open("/runs/" + run)
		b.sees("h1", "There is nothing here")
		lacks(t, "the page", b.text("body"), "acme", "watch")
	})
}

func TestPagesGiveEachPersonOnlyWhatGitHubDoes(t *testing.T) {
	w := newPagesWorld(t, "", pagesTasks+"  nightly: {schedule: 0 3 1 1 *, prompt: 'true'}\n")
	w.Repo.Configure(fakegithub.Settings{Public: true}) // That gives nobody a role in it.
	elsewhere := w.GitHub.CreateRepo("acme/elsewhere", nil)
	elsewhere.SetPerson("neighbour", fakegithub.Person{Role: "admin"})
	w.app.Install(elsewhere)
	w.Script(step{Shell: "echo edited >> notes.txt"}, step{Say: "Done."})
	b := w.serve()
	b.hears(w.newIssue(), "/agent --agent claude-code take notes")
	run := b.await("run held for approval", 1)[0].Run
	page := "/runs/" + run
	nobody, neighbour, reader, writer := w.visitor(""), w.visitor("neighbour"), w.visitor("reader"), w.visitor("writer")
	pollUntil(t, "the task is listed", func() bool { return strings.Contains(reader.send("GET", "/runs", "").Body, "nightly") })

	shows := map[string]string{
		page: "take notes", page + "/events?at=0": "event: changed", page + "/log?before=9999": "Starting the sandbox", page + "/log.txt": "» Starting",
		page + "/files?from=0": "notes.txt", page + "/files/0?at=0.0.0.0": "edited", page + "/changes.patch": "+edited",
		"/runs?repository=ACME/app": run, page + "/discard": "Someone with write access",
	}
	acts := []string{page + "/approve attempt=1", page + "/discard attempt=1", page + "/cancel", page + "/retry", "/runs/tasks repository=acme/app&task=nightly"}
	private := []string{"acme/app", "notes", "nightly", "$0.0"}
	shutOut := func(request string) {
		t.Helper()
		lacks(t, request, nobody.wants(request, http.StatusUnauthorized, "Sign in").Body+neighbour.wants(request, http.StatusNotFound).Body, private[1:]...)
	}
	for path, part := range shows {
		reader.wants("GET "+path, http.StatusOK, part)
		shutOut("GET " + path)
	}
	for _, act := range acts {
		reader.wants("POST "+act, http.StatusForbidden, "takes write access")
		shutOut("POST " + act)
	}
	equal(t, "a hidden run, beside one that does not exist", neighbour.send("GET", page, "").Body, neighbour.send("GET", "/runs/nonesuch", "").Body)
	contains(t, "the reader's list", reader.send("GET", "/runs", "").Body, append(private, "<strong>1</strong>Needs approval")...)
	for _, path := range []string{"/runs", "/runs?status=held"} {
		lacks(t, path, neighbour.wants("GET "+path, http.StatusOK, "<strong>0</strong>Needs approval").Body, append(private, run)...)
	}
	lacks(t, "the reader's pages", reader.send("GET", page, "").Body+reader.send("GET", "/runs", "").Body, "Approve and publish", "Discard", "Run now")

	for _, wrong := range []string{"/runs?status=odd", "/runs?before=-1", page + "/log?before=x", page + "/files?from=-1", page + "/files/0?at=-1.0.0.0"} {
		reader.wants("GET "+wrong, http.StatusBadRequest, "This address is wrong")
	}
	for _, absent := range []string{"/runs/%00", page + "/files/1?at=0.0.0.0", page + "/screenshots/0", page + "/result.json"} {
		reader.wants("GET "+absent, http.StatusNotFound)
	}

	approve := "POST " + page + "/approve " + writer.decision(page)
	forged := writer.send("POST", page+"/approve", "attempt=1", "Sec-Fetch-Site", "same-site")
	equal(t, "another site's form", forged.Status, http.StatusForbidden)
	contains(t, "the refusal", forged.Body, "cross-origin")
	contains(t, "the policy", forged.Header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
	writer.wants("POST "+page+"/approve attempt=99", http.StatusConflict, "no longer waits")
	w.Repo.SetPerson("writer", fakegithub.Person{Role: "triage"}) // which counts at once
	writer.wants(approve, http.StatusForbidden, "has the role triage")
	w.WantNothingPushed()

	w.Repo.SetPerson("writer", fakegithub.Person{Role: "write"})
	writer.wants(approve, http.StatusOK, "writer")
	b.await("run reported", 1)
	reader.wants("GET "+page+"/result.json", http.StatusOK, `"status": "success"`, w.OnlyPull().URL, w.front.URL+page+"/changes.patch")
	shutOut("GET " + page + "/result.json")

	front, err := url.Parse(w.front.URL)
	must(t, err)
	nobody.client.Jar.SetCookies(front, writer.client.Jar.Cookies(front))
	nobody.wants("GET "+page, http.StatusOK)
	writer.wants("POST /runs/sign-out", http.StatusUnauthorized, "Sign in")
	nobody.wants("GET "+page, http.StatusUnauthorized) // a copy of the cookie has ended too
	lacks(t, "the log", b.Text(), "ghu_", w.app.ClientSecret, "serving a page")
}

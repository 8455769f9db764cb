package e2e

import (
	"fmt"
	"net/http"
	"path"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/database/databasetest"
	"github.com/glovebox/glovebox/internal/bot/store"
)

const scheduledPagesTasks = pagesTasks + `  notes:
    schedule: 0,5,10,15,20,25,30,35,40,45,50,55 3 29 2 *
    prompt: echo edited >> notes.txt
  release: {schedule: 0 4 29 2 *, permission: admin, prompt: 'true'}
`

// goBack goes to the last page in the history that has this address, and waits until it is shown.
func (b tab) goBack(path string) {
	b.t.Helper()
	address := b.w.front.URL + path
	evaluate[chromedp.Void](b, fmt.Sprintf(
		`void setTimeout(() => history.go(navigation.entries().findLast(entry => entry.url == %q).index - navigation.currentEntry.index))`, address))
	b.waitUntil(fmt.Sprintf(`location.href == %q && document.readyState == "complete"`, address))
}

// leaveAndComeBack opens a page, calls leave, and goes back to the page, which must come from the back/forward cache.
// Chromium keeps no page that has fetched a private answer, so refreshes fail until the test allows them again.
// It also drops a page when the machine is slow or short of memory, so this may take a few tries.
func (b tab) leaveAndComeBack(path string, leave func(firstTry bool)) {
	b.t.Helper()
	b.w.refusesRefreshes.Store(true)
	for try := range 5 {
		b.open(path)
		evaluate[chromedp.Void](b, `window.restored = false; addEventListener("pageshow", event => { window.restored = event.persisted })`)
		leave(try == 0)
		b.goBack(path)
		b.waitUntil(`window.restored !== false`)
		if evaluate[bool](b, `window.restored === true`) {
			return
		}
	}
	b.t.Fatalf("the page was never restored: %s", evaluate[string](b, `JSON.stringify(performance.getEntriesByType("navigation")[0].notRestoredReasons)`))
}

func (b tab) waitUntil(condition string) {
	b.t.Helper()
	pollUntil(b.t, condition, func() bool {
		holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](condition)) // There is no answer while a page loads.
		return holds
	})
}

func (b tab) filter(menu, value string) {
	b.t.Helper()
	evaluate[string](b, fmt.Sprintf(`document.querySelector(".filters").elements[%q].value = %q`, menu, value))
	b.press("Filter")
	b.waitUntil(fmt.Sprintf(`new URLSearchParams(location.search).get(%q) == %q && document.readyState == "complete"`, menu, value))
}

func (b tab) menus() []string {
	return evaluate[[]string](b, `[...document.querySelectorAll(".filters select")].map(menu => menu.value)`)
}

func TestPagesStayTrueInChromium(t *testing.T) {
	w := newPagesWorld(t, databasetest.Postgres(t), scheduledPagesTasks)
	w.limits = "runs-per-repository: 1"
	worker, browser := w.serve(), w.chromium()
	writer := w.visitor("writer")
	const runNow = "POST /runs/tasks repository=acme/app&task="
	var held, watched string

	browser.story("sign in from two tabs", func(t *testing.T, b tab) {
		b.open("/runs")
		b.press("Sign in with GitHub")
		b.sees("button", "Authorize")
		ctx, closeTab := chromedp.NewContext(b.ctx)
		defer closeTab()
		second := tab{t, w, ctx}
		second.open("/runs/outcomes")
		second.press("Sign in with GitHub")
		second.sees("button", "Authorize")

		b.authorise("writer")
		b.sees("h1", "Runs")
		second.authorise("writer")
		second.sees("h1", "Outcomes")
	})

	browser.story("only a task that would start is offered", func(t *testing.T, b tab) {
		b.sees("#tasks", "Starting it by hand takes the role admin")
		equal(t, "the tasks offered", evaluate[[]string](b, `[...document.getElementsByName("task")].map(input => input.value)`), []string{"notes"})
		writer.wants(runNow+"release", http.StatusForbidden, "asks for admin")
		equal(t, "schedules that are cut off", evaluate[int](b, `[...document.querySelectorAll("#tasks dd")].filter(dd => dd.scrollWidth > dd.clientWidth).length`), 0)

		b.press("Run now")
		b.sees("#verdict", "waits for approval")
		held = worker.await("run held for approval", 1)[0].Run
		lacks(t, "the list", writer.wants("GET /runs", http.StatusOK, "has been approved or discarded").Body, "Run now")
		writer.wants(runNow+"notes", http.StatusOK, "No new run was started", held)
	})

	browser.story("the menus agree with the list after Back", func(t *testing.T, b tab) {
		for menu, value := range map[string]string{"status": "failure", "repository": "acme/app"} {
			b.leaveAndComeBack("/runs?status=held", func(bool) { b.filter(menu, value) })
			equal(t, "the menus", b.menus(), []string{"", "held"})
		}
		b.sees("#rows .runs", "Task: notes")
		b.sees("#stale:not([hidden])", "may be out of date") // The load balancer's error must not take the page's place below.

		w.refusesRefreshes.Store(false)
		evaluate[chromedp.Void](b, `void fetch("/runs").then(answer => answer.text()).then(() => window.fetched = true)`)
		b.waitUntil(`window.fetched === true`) // Now Chromium cannot keep the page, but it would still keep the state of a form.
		b.filter("status", "failure")
		b.goBack("/runs?status=held")
		equal(t, "the menus", b.menus(), []string{"", "held"})
	})

	browser.story("the list refreshes after an approval and Back", func(t *testing.T, b tab) {
		worker.hears(w.newIssue(), "/agent run watch") // It takes the repository's only place.
		watched = worker.await("run started", 2)[1].Run
		b.leaveAndComeBack("/runs", func(firstTry bool) {
			b.press("Task: notes")
			if firstTry {
				b.press("Approve and publish")
			}
			b.sees("#verdict", "will be published when its turn comes")
			for _, place := range []string{"#status .badge", "#verdict h2", "#timeline [aria-current] span:first-child"} {
				equal(t, place, b.text(place), "Queued")
			}
		})
		b.sees("#stale:not([hidden])", "may be out of date")

		w.setSpend(held, 1.25)
		w.refusesRefreshes.Store(false)
		b.sees("#spend", "$1.25")
		b.sees("#rows .runs", "$1.25")
		b.sees("#rows .runs", "Queued")
		b.sees("#tasks", "Queued, ")
		equal(t, "the warning", b.text("#stale:not([hidden])"), "")
		equal(t, "the link in focus", path.Base(evaluate[string](b, `document.activeElement.href ?? "none"`)), held)

		b.press("By day")
		w.setSpend(held, 2.5)
		b.sees("#spend details[open]", "$2.50")
		equal(t, "the control in focus", evaluate[string](b, `document.activeElement.textContent`), "By day")
	})

	browser.story("a connection dies without closing", func(t *testing.T, b tab) {
		b.open("/runs/" + watched)
		b.sees("#log", "part one")
		b.sees("#connection", "Live")
		evaluate[chromedp.Void](b, `window.said = []; new MutationObserver(changes => said.push(...changes.map(change => change.addedNodes[0]?.data))).observe(connection, {childList: true})`)
		pollUntil(t, "the page says that it is reconnecting", func() bool {
			w.outages.Add(1) // Once is not enough if that falls between two streams.
			return evaluate[bool](b, `said.includes("Reconnecting…")`)
		})
		release(t, watched, "one")
		b.sees("#log", "part two")
		b.sees("#connection", "Live")
	})

	browser.story("discarding asks first", func(t *testing.T, b tab) {
		release(t, watched, "two")
		release(t, watched, "three")
		b.press("Discard…")
		b.press("Keep it")
		b.sees("#verdict", "waits for approval")
		decision := writer.decision("/runs/" + watched)
		b.press("Discard…")
		b.sees("h1", "Discard this run?")
		writer.wants("POST /runs/"+watched+"/discard "+decision, http.StatusOK) // This is the first half of a double click.
		b.press("Discard the run")
		b.sees("#verdict", "writer discarded the run")
	})

	browser.story("a task says why it pushed nothing", func(_ *testing.T, b tab) {
		b.open("/runs/" + held)
		b.sees("#verdict", "opened pull request")
		number := w.OnlyPull().Number
		b.press("Retry")
		b.sees("#verdict", fmt.Sprintf("came to the same change as pull request #%d, and pushed nothing", number))
		w.Repo.ClosePull(number)
		b.press("Retry")
		b.sees("#verdict", fmt.Sprintf("declined in pull request #%d", number))
	})
}

// setSpend sets what a run has spent, as a worker would. A script costs nothing.
func (w *pagesWorld) setSpend(id string, costUSD float64) {
	w.T.Helper()
	db, err := database.Open(w.T.Context(), w.databaseURL, "")
	must(w.T, err)
	defer db.Close()
	runs := store.New(db, nil, 1)
	run, err := runs.Summary(w.T.Context(), id)
	must(w.T, err)
	must(w.T, runs.Spend(w.T.Context(), run.Run, costUSD, 1))
}

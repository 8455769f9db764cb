package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/database/databasetest"
)

func TestALivePageSaysWhyItsStreamIsRefused(t *testing.T) {
	w := newPagesWorld(t, databasetest.Postgres(t), pagesTasks)
	worker, b := w.serve(), w.chromium()
	worker.hears(w.newIssue(), "/agent run edit")
	id := worker.await("run held for approval", 1)[0].Run
	b.open("/runs/" + id)
	b.signIn("reader")
	b.sees("#verdict", "waits for approval")

	// The log of a held run does not grow, so the open stream tells the page nothing, as if its tab had been hidden.
	db, err := database.Open(t.Context(), w.databaseURL, "")
	must(t, err)
	defer db.Close()
	_, err = db.Exec(t.Context(), `INSERT INTO artifacts (run, name, start, data) SELECT seq, 'private-source-999999', 0, 'acme/private' FROM runs`)
	must(t, err)
	evaluate[chromedp.Void](b, `void document.dispatchEvent(new Event("visibilitychange"))`)

	b.sees("h1", "has read another private repository")
}

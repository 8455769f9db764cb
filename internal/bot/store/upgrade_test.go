package store_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/bot/journal"
	"github.com/glovebox/glovebox/internal/bot/store"
)

// The fixtures renamed-003 were written by the bot itself at schema 003, against the fake GitHub. Only
// their spend was added in SQL: $0.25 for each run that began. These are their runs, by place:
//
//  1. A command in acme/app, which waits for approval.
//  2. A scheduled run in acme/app.
//  3. A scheduled run in acme/lib.
//  4. A retry of 3.
//  5. A retry of 4.
//  6. "Run now" in acme/app. Then that repository became acme/archive, and a new one took the name acme/app.
//  7. A retry of 2, which ran in the new acme/app.
//  8. A command in the new acme/app.
//  9. "Run now" in acme/lib, which is queued.
//
// The last delivery is an approval in acme/archive, which is still in triage.
var (
	archive = installed.Repo{ID: 1, Installation: 3, Owner: "acme", Name: "archive"}
	lib     = installed.Repo{ID: 4, Installation: 3, Owner: "acme", Name: "lib"}
	newApp  = installed.Repo{ID: 9, Installation: 3, Owner: "acme", Name: "app"}
)

func TestUpgradeFindsEachRunsRepository(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"renamed-003.sqlite", "renamed-003.sql"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			w := restore(t, "testdata/"+file)
			w.wantOwned(archive, 0.5, 2, 1)
			w.wantOwned(lib, 0.75, 9, 5, 4, 3)
			w.wantOwned(newApp, 0.25, 8)
			w.approveWhatWasHeld()
			w.assignUnknownRun()
		})
	}
}

// wantOwned checks a repository's spend, and the places of the runs that its pages list.
func (w *world) wantOwned(repo installed.Repo, costUSD float64, places ...int64) {
	w.t.Helper()
	runs, err := w.List(w.ctx, store.Query{Repos: []installed.Repo{repo}, Limit: 10})
	w.must(err)
	var listed []int64
	for _, run := range runs {
		listed = append(listed, run.Position())
	}
	w.equal("the runs of "+repo.String(), listed, places)

	spent, err := w.SpendSince(w.ctx, []installed.Repo{repo}, time.Unix(0, 0))
	w.must(err)
	var total float64
	for _, s := range spent {
		total += s.CostUSD
	}
	w.equal("the spend of "+repo.String(), total, costUSD)
}

// approveWhatWasHeld takes up the approval that came under the new name, for a run from under the old one.
func (w *world) approveWhatWasHeld() {
	w.exec(`UPDATE runs SET held_until = now_ms() + $1 WHERE state = 'held'`, day.Milliseconds()) // however old the fixture is
	approval, err := w.Delivery(w.ctx, w.number(`SELECT MAX(seq) FROM deliveries`))
	w.must(err)
	w.equal("the approval's repository", approval.Repo, archive)
	approved, err := w.ApproveThread(w.ctx, approval, "writer")
	w.must(err)
	w.equal("runs approved", approved, 1)

	run, err := w.Begin(w.ctx, 1)
	w.must(err)
	w.equal("who approved", run.ApprovedBy, "writer")
	_, patch, err := w.Checkpoint(w.ctx, run)
	w.must(err)
	w.equal("the patch has the agent's line", bytes.HasSuffix(patch, []byte("\n+edited\n")), true)
	files, err := journal.LoadFiles(w.ctx, w.Store, run)
	w.must(err)
	w.equal("files on its page", len(files), 1)
}

// assignUnknownRun does what docs/changelog.md tells an operator who knows where a run belongs.
func (w *world) assignUnknownRun() {
	unknown, err := database.Column[string](w.ctx, w.db.Conn, `SELECT id FROM runs WHERE repo_id = 0 ORDER BY seq`)
	w.must(err)
	w.equal("runs that are kept with no repository", len(unknown), 2)
	w.exec(`UPDATE runs SET repo_id = $1 WHERE id = $2`, archive.ID, unknown[0])
	w.exec(`UPDATE spend SET repo_id = $1 WHERE run = $2`, archive.ID, unknown[0])
	w.wantOwned(archive, 0.75, 6, 2, 1)
}

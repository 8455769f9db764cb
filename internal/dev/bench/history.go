package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/database/databasetest"
	"github.com/glovebox/glovebox/internal/bot/journal"
	"github.com/glovebox/glovebox/internal/bot/queue"
	"github.com/glovebox/glovebox/internal/bot/store"
	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	benchRepos  = 50
	newestRun   = "run-newest"
	lastLogLine = "the last line of the log"
)

// history is a month of runs, over benchRepos repositories. The newest run has a log of logBytes, and a diff of that many files.
type history struct{ runs, logBytes, files int }

// write makes a SQLite database in dataDir.
func (h history) write(ctx context.Context, dataDir string) error {
	db, err := openDatabase(ctx, "", dataDir)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := databasetest.AddHistory(ctx, db, databasetest.History{Runs: h.runs, FirstRepoID: 1, Repos: benchRepos}); err != nil {
		return err
	}
	if _, err := db.Exec(ctx, `UPDATE runs SET id = $2, state = 'ready', status = '', ended_at = NULL WHERE seq = $1`, h.runs, newestRun); err != nil {
		return err
	}
	if _, err := db.Exec(ctx, `UPDATE spend SET run = $2 WHERE run = $1`, fmt.Sprint("run-", h.runs), newestRun); err != nil {
		return err
	}
	jobs, err := queue.New(db, queue.DefaultConfig(), slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	return h.writeNewest(ctx, store.New(db, jobs, 1))
}

// writeNewest stores a log and a patch as a worker does.
func (h history) writeNewest(ctx context.Context, s *store.Store) error {
	run, err := s.Begin(ctx, int64(h.runs))
	if err != nil {
		return err
	}
	log, err := journal.Open(ctx, s, run)
	if err != nil {
		return err
	}
	line := strings.Repeat("ok ", 33)
	for range h.logBytes / (len(line) + 1) {
		log.Write(progress.Output, line)
	}
	log.Write(progress.Output, lastLogLine)
	var patch []byte
	for n := range h.files {
		patch = fmt.Appendf(patch, "diff --git a/%d.go b/%[1]d.go\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]d.go\n@@ -0,0 +1,40 @@\n%s", n, strings.Repeat("+"+line+"\n", 40))
	}
	return cmp.Or(log.Close(ctx), journal.SavePatch(ctx, s, run, patch, nil), s.End(ctx, run, store.Outcome{Status: contract.StatusSuccess, Title: "Done"}))
}

func openDatabase(ctx context.Context, postgresURL, dataDir string) (*database.DB, error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return nil, err
	}
	return database.Open(ctx, postgresURL, dataDir)
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/glovebox/glovebox/internal/bot/database"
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

// history is a month of runs, over benchRepos repositories. The newest has a log and a diff of these sizes.
type history struct{ runs, logBytes, files int }

// write makes the rows in SQL, as 100,000 real runs would take days. Their payloads are
// a sixth of the real size, which keeps the database to a few hundred megabytes.
func (h history) write(ctx context.Context, dataDir string) error {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return err
	}
	db, err := database.Open(ctx, "", dataDir)
	if err != nil {
		return err
	}
	defer db.Close()
	payload := fmt.Appendf(nil, `{"issue":{"number":1,"title":"A bug","body":"%s"},"comment":{"body":"/agent fix it"}}`, strings.Repeat("x", payloadPadding/6))
	_, err = db.Exec(ctx, `
		WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < $1),
			times (n, at) AS (SELECT n, now_ms() - ($1 - n) * (29 * 86400000 / $1) FROM numbers)
		INSERT INTO runs (id, delivery, repo_id, installation, repo, thread, asked_at, arrival, event, payload, actor, actor_id, actor_is_bot,
			state, status, created_at, started_at, ended_at)
		SELECT 'run-' || n, '', n % $2 + 1, 1, 'acme/app-' || (n % $2), 1, at, n, 'issue_comment', $3, 'ada', 1, FALSE,
			'ended', IIF(n / $2 % 10 = 0, 'failure', 'success'), at, at, at FROM times`, h.runs, benchRepos, payload)
	if err != nil {
		return err
	}
	if _, err := db.Exec(ctx, `UPDATE runs SET id = $2, state = 'ready', status = '', ended_at = NULL WHERE seq = $1`, h.runs, newestRun); err != nil {
		return err
	}
	if _, err := db.Exec(ctx, `
		INSERT INTO spend (run, attempt, day, owner, repo_id, repo, cost_usd, tokens)
		SELECT id, 1, created_at / 86400000, 'acme', repo_id, repo, 0.25, 40000 FROM runs`); err != nil {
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

package database

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

const (
	// repositoryIDsVersion is the migration that adds the columns which are filled here.
	repositoryIDsVersion = 4
	// payloadBatch is how many webhook payloads are in memory at once.
	payloadBatch = 50
)

// fillRepositoryIDs completes migration 004. It is not in SQL, because one payload that a database
// cannot parse would fail the whole statement. Like the migration's file, it is never edited.
//
// A name is no evidence of an ID, since another repository may have taken it. What a run has logged or
// changed therefore gets an ID only from the run's own webhook or schedule, and otherwise keeps 0.
func fillRepositoryIDs(ctx context.Context, tx Tx) error {
	if err := fillDeliveries(ctx, tx); err != nil {
		return fmt.Errorf("finding the repository of each delivery: %w", err)
	}
	if err := fillRuns(ctx, tx); err != nil {
		return fmt.Errorf("finding the repository of each run: %w", err)
	}
	for _, statement := range []string{clearDoubtfulRetries, fillTasksNotBegun, fillSpend} {
		if _, err := tx.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// A retry ran in whichever repository had the name by then. If two are known to have had it, the retry may hold the work of either.
const clearDoubtfulRetries = `
	UPDATE runs SET repo_id = 0 WHERE delivery LIKE 'retry-%' AND attempt > 0 AND lower(repo) IN (
		SELECT name FROM (
			SELECT lower(repo) AS name, repo_id FROM runs
			UNION SELECT lower(repo), repo_id FROM deliveries
			UNION SELECT lower(repo), repo_id FROM schedule_tasks) AS holders
		WHERE repo_id <> 0 GROUP BY name HAVING COUNT(*) > 1)`

// A run from the button "Run now" has neither webhook nor schedule. While it is queued it holds nothing
// of any repository, so it can go to the one that has its task under that name.
const fillTasksNotBegun = `
	UPDATE runs SET repo_id = COALESCE((
		SELECT MIN(t.repo_id) FROM schedule_tasks t
		WHERE t.installation = runs.installation AND lower(t.repo) = lower(runs.repo) AND t.task_key = runs.task HAVING COUNT(*) = 1), 0)
	WHERE repo_id = 0 AND task <> '' AND attempt = 0 AND ended_at IS NULL`

const fillSpend = `UPDATE spend SET repo_id = COALESCE((SELECT repo_id FROM runs WHERE id = spend.run), 0)`

// storedOrigin is what a delivery or a run says of where it came from.
type storedOrigin struct {
	seq       int64
	run, guid string
	payload   []byte
}

// eachOrigin visits the rows that a query selects, oldest first. The query ends in its WHERE clause.
func eachOrigin(ctx context.Context, tx Tx, query string, visit func(storedOrigin) error) error {
	fields := func(o *storedOrigin) []any { return []any{&o.seq, &o.run, &o.guid, &o.payload} }
	var after int64
	for {
		batch, err := Structs(ctx, tx.Conn, fields, query+` AND seq > $1 ORDER BY seq LIMIT $2`, after, payloadBatch)
		if err != nil || len(batch) == 0 {
			return err
		}
		for _, origin := range batch {
			if err := visit(origin); err != nil {
				return err
			}
			after = origin.seq
		}
	}
}

// fillDeliveries leaves out those that are settled. They have no payload, and serve only to recognise a redelivery.
func fillDeliveries(ctx context.Context, tx Tx) error {
	return eachOrigin(ctx, tx, `SELECT seq, run, guid, payload FROM deliveries WHERE payload IS NOT NULL`, func(o storedOrigin) error {
		_, err := tx.Exec(ctx, `UPDATE deliveries SET repo_id = $1 WHERE seq = $2`, o.idInPayload(), o.seq)
		return err
	})
}

func fillRuns(ctx context.Context, tx Tx) error {
	ofRetry := map[string]int64{} // by the GUID that a retry of each earlier run has
	return eachOrigin(ctx, tx, `SELECT seq, id, delivery, payload FROM runs WHERE repo_id = 0`, func(o storedOrigin) error {
		id := cmp.Or(o.idInPayload(), o.idInScheduleKey(), ofRetry[o.guid])
		ofRetry["retry-"+o.run] = id
		_, err := tx.Exec(ctx, `UPDATE runs SET repo_id = $1 WHERE seq = $2`, id, o.seq)
		return err
	})
}

// idInPayload returns the repository that GitHub named in the webhook, or 0.
func (o storedOrigin) idInPayload() int64 {
	var webhook struct{ Repository struct{ ID int64 } }
	if json.Unmarshal(o.payload, &webhook) != nil {
		return 0
	}
	return webhook.Repository.ID
}

// idInScheduleKey reads the GUID of a run that the clock started, which is schedule-ID-TASK-TIME. It returns 0 for any other.
func (o storedOrigin) idInScheduleKey() int64 {
	rest, scheduled := strings.CutPrefix(o.guid, "schedule-")
	digits, _, _ := strings.Cut(rest, "-")
	id, err := strconv.ParseInt(digits, 10, 64)
	if !scheduled || err != nil {
		return 0
	}
	return id
}

package e2e

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/database/databasetest"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

const yearlyTasks = `version: 1
defaults: {agent: command}
tasks:
  Notes: {schedule: 0 3 1 1 *, prompt: "echo edited >> notes.txt"}
`

// pushSettings commits a settings file, and returns the webhook for that.
func (w *botWorld) pushSettings(text string) fakegithub.Event {
	w.Repo.Commit("main", change{Write: files{".github/glovebox.yml": text}})
	return fakegithub.Event{Name: "push", Payload: fmt.Appendf(nil, `{"installation": {"id": %d}, "ref": "refs/heads/main",
		"commits": [{"modified": [".github/glovebox.yml"]}],
		"repository": {"id": %d, "full_name": "acme/app", "node_id": %q, "default_branch": "main", "owner": {"login": "acme"}}}`,
		w.installation, w.Repo.ID(), w.Repo.NodeID())}
}

func TestBotsStartADueTaskOnceAndFollowAPush(t *testing.T) {
	w := newPagesWorld(t, databasetest.Postgres(t), yearlyTasks)
	bots := []*bot{w.serve(), w.serve("GLOVEBOX_DATA_DIR=" + t.TempDir())}
	logged := func(message string) []logLine {
		return append(linesOf(bots[0].process, message), linesOf(bots[1].process, message)...)
	}
	db, err := database.Open(t.Context(), w.databaseURL, "")
	must(t, err)
	defer db.Close()
	var times int
	bringForward := func(task string) {
		times++
		_, err := db.Exec(t.Context(), `UPDATE schedule_tasks SET due_at = $1, start_at = 0 WHERE task_key = $2`, times, task)
		must(t, err)
	}
	writer := w.visitor("writer")
	awaitListed := func(part string) {
		pollUntil(t, "the list has "+part, func() bool { return strings.Contains(writer.send("GET", "/runs", "").Body, part) })
	}

	awaitListed("<strong>Notes</strong>")
	bringForward("notes")
	awaitListed("Succeeded, <time")
	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"notes.txt": "edited\n"}})
	equal(t, "runs", len(logged("run started")), 1)
	equal(t, "checks and reactions", len(w.Repo.CheckRuns())+len(w.Repo.Reactions()), 0)

	bots[0].deliver(w.pushSettings(yearlyTasks + "  stall: {schedule: 0 4 1 1 *, prompt: sleep 3600}\n  idle: {schedule: 0 5 1 1 *, prompt: 'true', precheck: 'false'}\n"))
	awaitListed("<strong>stall</strong>")
	const runNow = "POST /runs/tasks repository=acme/app&task="
	writer.wants(runNow+"nonesuch", http.StatusForbidden, "no scheduled task of that name")
	stalled := writer.wants(runNow+"stall", http.StatusOK, "<strong>writer</strong> asked").URL
	equal(t, "where a second press leads", writer.wants(runNow+"STALL", http.StatusOK).URL, stalled)
	bringForward("stall")
	pollUntil(t, "its time has passed", func() bool { return len(logged("nothing to do")) == 1 })
	equal(t, "the run that it met", logged("nothing to do")[0].Run, path.Base(stalled))

	bringForward("idle")
	awaitListed("Skipped, <time") // beside the other task's run
	writer.wants("POST "+stalled+"/cancel", http.StatusOK)
	awaitListed("Cancelled, <time")
	pollUntil(t, "all are reported", func() bool { return len(logged("run reported")) == 3 })
	lacks(t, "the logs", bots[0].Text()+bots[1].Text(), "serving a page", "did not start")
}

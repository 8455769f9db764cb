package e2e

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/database/databasetest"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestBotKilledAfterTheAgentPaysNothingTwice(t *testing.T) {
	w := newBotWorld(t, "")
	want := fixDate(w.world)
	issue := w.newIssue()
	w.killWorkerAsItOpensThePull(issue, "/agent fix the year")
	paid := len(w.Model.Requests())

	w.serve().await("run reported", 1)

	pull := w.OnlyPull()
	w.WantTree(pull.HeadCommit, "main", want)
	equal(t, "branches", len(w.Repo.Branches()), 2)
	equal(t, "requests to the model", len(w.Model.Requests()), paid)
	w.wantOutcomes(issue, pull.URL)
}

func TestBotThatLostItsLeaseCannotPublish(t *testing.T) {
	w := newBotWorld(t, databasetest.Postgres(t))
	w.env = []string{shortLease}
	frozen, issue := w.serve(), w.newIssue()
	arrive, release := w.holdAt(fakegithub.CreateComment)
	frozen.hears(issue, "/agent run edit")
	arrive()
	frozen.signal(syscall.SIGSTOP)
	release()

	w.serve("GLOVEBOX_DATA_DIR="+t.TempDir()).await("run reported", 1)
	writes := func() int {
		return len(w.GitHub.Calls(fakegithub.GitPush, fakegithub.CreatePull, fakegithub.UpdateComment))
	}
	before := writes()
	frozen.signal(syscall.SIGCONT)
	frozen.await("run handed back", 1)

	equal(t, "writes to GitHub", writes(), before)
	w.wantOutcomes(issue, w.OnlyPull().URL)
}

// A disk that stalls is no reason to give a run up, while its lease lasts.
func TestBotWaitsForASlowDatabase(t *testing.T) {
	w := newBotWorld(t, "")
	arrive, release := w.holdAt(fakegithub.CreatePull)
	b, issue := w.serve(), w.newIssue()
	b.hears(issue, "/agent run edit")
	arrive()
	db, err := database.Open(t.Context(), "", w.dataDir)
	must(t, err)
	defer db.Close()
	must(t, db.Transact(t.Context(), func(database.Tx) error { // which holds SQLite's one lock for writing
		release()
		time.Sleep(7 * time.Second)
		return nil
	}))

	b.await("run reported", 1)
	equal(t, "attempts", len(linesOf(b.process, "run started")), 1)
	w.wantOutcomes(issue, w.OnlyPull().URL)
}

func TestBotDrains(t *testing.T) {
	w := newBotWorld(t, "")
	b, edited, stalled, late := w.serve(), w.newIssue(), w.newIssue(), w.newIssue()
	b.hears(stalled, "/agent run stall")
	run := b.awaitSandbox()
	arrive, release := w.holdAt(fakegithub.CreatePull)
	b.hears(edited, "/agent run edit")
	arrive()

	b.signal(syscall.SIGTERM)
	pollUntil(t, "it is not ready", func() bool { status, _ := b.get("/readyz"); return status == http.StatusServiceUnavailable })
	b.hears(late, "/agent run edit")
	b.await("run queued", 3)
	release()
	b.await("run reported", 1)
	w.wantOutcomes(edited, w.OnlyPull().URL)

	b.signal(syscall.SIGTERM).Succeeds()
	equal(t, "runs begun", len(linesOf(b.process, "run started")), 2)
	equal(t, "containers", len(containersOfRun(t, run)), 0)

	w.Repo.Commit("main", change{Write: files{".github/glovebox.yml": strings.Replace(botTasks, "sleep 3600", "echo done > done.txt", 1)}})
	next := w.serve()
	next.await("run reported", 2)
	w.wantOutcomes(stalled, "opened")
	w.wantOutcomes(late, "opened")
	lacks(t, "the log", next.Text(), "stopped answering")
}

func TestBotReportsARunThatNeverGetsGoing(t *testing.T) {
	w := newBotWorld(t, "")
	w.GitHub.Inject(fakegithub.GitListForFetch, fakegithub.Fault{Status: http.StatusBadRequest, Times: 1000})
	b, issue := w.serve(), w.newIssue()
	b.hears(issue, "/agent run edit")
	equal(t, "its status", b.await("run reported", 1)[0].Status, "failure")
	equal(t, "attempts", len(linesOf(b.process, "run started")), 5)
	w.wantOutcomes(issue, "400")
}

func TestBotGivesUpOnARunThatKeepsKillingItsWorker(t *testing.T) {
	w := newBotWorld(t, "")
	w.env = []string{shortLease}
	b, pull := w.serve(), w.newPull()
	b.hears(pull, "/agent run stall")
	b.awaitSandbox()
	b.kill()
	db, err := database.Open(t.Context(), "", w.dataDir)
	must(t, err)
	_, err = db.Exec(t.Context(), `UPDATE runs SET attempt = 5`) // in place of four more kills, each with a lease to wait for
	must(t, errors.Join(err, db.Close()))

	w.serve().await("run reported", 1)

	w.wantOutcomes(pull, "begun 5 times")
	equal(t, "the check run", w.Repo.CheckRuns()[0].Conclusion, "failure")
}

func TestBotFinishesACheckRunThatItNeverHeardOf(t *testing.T) {
	w := newBotWorld(t, "")
	w.GitHub.Inject(fakegithub.CreateCheck, fakegithub.Fault{Status: http.StatusBadGateway, After: true})
	w.GitHub.Before(fakegithub.CreateCheck, func() {
		w.GitHub.Inject(fakegithub.ListChecks, fakegithub.Fault{Status: http.StatusBadRequest, Times: 2})
	})
	b := w.serve()
	b.hears(w.newPull(), "/agent run edit")

	b.await("no check run was started", 1)
	b.await("run reported", 1)

	equal(t, "the check run", w.Repo.CheckRuns()[0].Conclusion, "success")
}

func TestBotKilledAfterTheAgentKeepsItsScreenshots(t *testing.T) {
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	script := fmt.Sprintf("echo edited > notes.txt; echo %s | base64 -d > %s/home.png", base64.StdEncoding.EncodeToString(picture.Bytes()), contract.ScreenshotsDir)
	w := newPagesWorld(t, "", fmt.Sprintf("tasks: {look: {agent: command, browser: true, prompt: %q}}", script))
	w.defaults = "runner-image: 'glovebox-runner:desktop'"
	w.killWorkerAsItOpensThePull(w.newIssue(), "/agent run look")

	page := "/runs/" + w.serve().await("run reported", 1)[0].Run

	reader := w.visitor("reader")
	reader.wants("GET "+page, http.StatusOK, "home.png")
	equal(t, "the screenshot", reader.wants("GET "+page+"/screenshots/0", http.StatusOK).Body, picture.String())
}

// killWorkerAsItOpensThePull starts a bot with a short lease, gives it a command, and kills it once the agent has finished.
// GitHub still opens the pull request, but the bot never hears of that.
func (w *botWorld) killWorkerAsItOpensThePull(issue int, command string) {
	w.T.Helper()
	w.env = []string{shortLease}
	arrive, release := w.holdAt(fakegithub.CreatePull)
	b := w.serve()
	b.hears(issue, command)
	arrive()
	b.kill()
	release()
}

package e2e

import (
	"net/http"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

func TestApprovedFixIsPublishedThoughCIHasPassedSince(t *testing.T) {
	w := newBotWorld(t, "")
	w.Repo.Commit("main", change{Write: files{configFile: "defaults: {approval: required}\n"}})
	w.Answers("echo mended > topic.txt", `{}`)
	b, pull := w.serve(), w.newPull()
	failed := w.Repo.AddRun(fakegithub.Run{Pull: pull, Jobs: []fakegithub.Job{{Name: "test", FailedStep: "Run tests", Log: "flaky\n"}}})
	b.hears(pull, "/agent fix-ci")
	b.await("run held for approval", 1)

	w.Repo.Rerun(failed.ID, fakegithub.Job{Name: "test"})
	b.hears(pull, "/agent approve")
	b.await("run reported", 1)

	w.wantOutcomes(pull, "`acme` approved", "Approved")
	equal(t, "topic.txt", w.Repo.Files("topic")["topic.txt"], "mended\n")
}

func TestApprovedRetryIsStillOfTheCommandBeforeIt(t *testing.T) {
	w := newBotWorld(t, "")
	tasks := "tasks:\n  edit: {agent: command, prompt: echo edited > notes.txt, approval: required}\n  look: {agent: command, prompt: ls, mode: ask}\n"
	w.Repo.Commit("main", change{Write: files{configFile: tasks}})
	b, pull := w.serve(), w.newPull()
	b.hears(pull, "/agent run edit")
	b.await("run held for approval", 1)
	b.hears(pull, "/agent cancel")
	b.await("run reported", 1)
	b.hears(pull, "/agent retry")
	b.await("run held for approval", 2)

	b.hears(pull, "/agent run look")
	b.await("run reported", 2)
	b.hears(pull, "/agent approve")
	b.await("run reported", 3)

	equal(t, "notes.txt", w.Repo.Files("topic")["notes.txt"], "edited\n")
}

func TestApprovedChangeKeepsThePullRequestsOwnEdits(t *testing.T) {
	const middle = "2\n3\n4\n5\n6\n7\n8\n"
	w := newBotWorld(t, "")
	w.Repo.Commit("main", change{Write: files{
		"a": "1\n" + middle + "9\n", configFile: "tasks:\n  edit: {agent: command, prompt: sed -i s/9/nine/ a, approval: required}\n",
	}})
	b, pull := w.serve(), w.OpenPull(change{Write: files{"a": "one\n" + middle + "9\n"}}).Number
	b.hears(pull, "/agent run edit")
	b.await("run held for approval", 1)

	b.hears(pull, "/agent approve")
	b.await("run reported", 1)

	equal(t, "a", w.Repo.Files("topic")["a"], "one\n"+middle+"nine\n")
}

func TestBotKilledBetweenATasksPushAndItsDescription(t *testing.T) {
	w := newPagesWorld(t, "", syncTask+"    verify: [cmp source copy]\n")
	w.env = []string{shortLease}
	w.Repo.Commit("main", change{Write: files{"source": "1\n", "copy": "0\n"}})
	b, writer := w.serve(), w.visitor("writer")
	pollUntil(t, "the task is listed", func() bool { return strings.Contains(writer.send("GET", "/runs", "").Body, "<strong>sync</strong>") })
	const runNow = "POST /runs/tasks repository=acme/app&task=sync"
	writer.wants(runNow, http.StatusOK)
	b.await("run reported", 1)
	first := w.OnlyPull()

	base := w.Repo.Commit("main", change{Write: files{"source": "2\n3\n"}})
	arrive, release := w.holdAt(fakegithub.UpdatePull)
	w.GitHub.Inject(fakegithub.UpdatePull, fakegithub.Fault{Status: http.StatusBadGateway})
	writer.wants(runNow, http.StatusOK)
	arrive()
	b.kill()
	release()
	pushed := w.OnlyPull()
	equal(t, "the description at the kill", pushed.Body, first.Body)
	w.Repo.Commit("main", change{Write: files{"copy": "the base has moved on\n"}})

	equal(t, "its status", w.serve().await("run reported", 1)[0].Status, "success")

	equal(t, "the commit", w.OnlyPull().HeadCommit, pushed.HeadCommit)
	w.WantTree(pushed.HeadCommit, base, change{Write: files{"copy": "2\n3\n"}})
	contains(t, "the description", w.OnlyPull().Body, "+2 −1")
}

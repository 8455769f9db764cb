package e2e

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/bot/database/databasetest"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

const identityTasks = pagesTasks + "  nightly: {schedule: 0 3 1 1 *, prompt: 'echo nightly >> notes.txt'}\n"

// takeOldName makes another acme/app, in which only newcomer has a role besides its owner.
func (w *botWorld) takeOldName() *fakegithub.Repo {
	successor := w.GitHub.CreateRepo("acme/app", files{".github/glovebox.yml": botTasks})
	successor.SetPerson("newcomer", fakegithub.Person{Role: "admin"})
	w.app.Install(successor)
	return successor
}

// wantHidden checks that a visitor can neither see a run nor act on it.
func (v visitor) wantHidden(run string) {
	v.w.T.Helper()
	page := "/runs/" + run
	for _, request := range []string{
		"GET " + page, "GET " + page + "/log.txt", "GET " + page + "/changes.patch", "GET " + page + "/events?at=0",
		"POST " + page + "/approve attempt=1", "POST " + page + "/cancel", "POST " + page + "/retry",
	} {
		v.wants(request, http.StatusNotFound, "in which this account has no role")
	}
	lacks(v.w.T, "the list", v.wants("GET /runs", http.StatusOK, "acme/app").Body, run)
}

// wantUntouched checks that nothing was published to a repository.
func wantUntouched(t *testing.T, repo *fakegithub.Repo) {
	t.Helper()
	equal(t, "the other repository's branches", repo.Branches(), []string{fakegithub.DefaultBranch})
	equal(t, "its pull requests", len(repo.Pulls()), 0)
}

func TestBotKeepsARenamedRepositorysRunsFromTheOneThatTakesItsName(t *testing.T) {
	w := newPagesWorld(t, databasetest.Postgres(t), identityTasks)
	b, issue := w.serve(), w.newIssue()
	b.hears(issue, "/agent run edit")
	run := b.await("run held for approval", 1)[0].Run
	writer := w.visitor("writer")
	pollUntil(t, "the task is listed", func() bool { return strings.Contains(writer.send("GET", "/runs", "").Body, "nightly") })

	w.Repo.Rename("Archive")
	successor := w.takeOldName()
	newcomer := w.visitor("newcomer")
	newcomer.wantHidden(run)
	lacks(t, "the newcomer's list", newcomer.send("GET", "/runs", "").Body, "nightly")
	newcomer.wants("POST /runs/tasks repository=acme/app&task=nightly", http.StatusForbidden, "no scheduled task of that name")
	sameNumber := successor.OpenIssue(fakegithub.Issue{Title: "Another", Author: "newcomer"}).Number
	equal(t, "the number of the successor's issue", sameNumber, issue)
	b.deliver(successor.Comment(issue, "newcomer", "/agent approve"))
	b.await("answered", 1)
	contains(t, "the answer", successor.Comments(issue)[1].Body, "Nothing waits")

	reader := w.visitor("reader")
	reader.wants("GET /runs/"+run+"/changes.patch", http.StatusOK, "+edited")
	reader.wants("GET /runs?repository=acme/archive", http.StatusOK, run, "acme/Archive#", "nightly")
	b.deliver(w.Repo.Comment(issue, "writer", "/agent approve"))
	equal(t, "its status", b.await("run reported", 1)[0].Status, "success")
	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"notes.txt": "edited\n"}})
	shown := reader.wants("GET /runs/"+run, http.StatusOK, "acme/Archive/issues/", "acme/Archive/pull/").Body
	lacks(t, "the run's page", shown, `href="`+successor.URL+"/")

	// The writer's session still has the old name, and the button on their page names the repository by ID.
	writer.wants("GET /runs", http.StatusOK, fmt.Sprintf(`name="repository" value="%d"`, w.Repo.ID()))
	task := path.Base(writer.wants(fmt.Sprintf("POST /runs/tasks repository=%d&task=nightly", w.Repo.ID()), http.StatusOK).URL)
	equal(t, "the run that is held next", b.await("run held for approval", 2)[1].Run, task)
	newcomer.wantHidden(task)
	wantUntouched(t, successor)
}

func TestBotStartsWhatWasQueuedUnderTheRepositorysNewName(t *testing.T) {
	w := newBotWorld(t, "")
	w.env = []string{shortLease}
	receiver := w.serve("GLOVEBOX_WORKERS=0")
	first, second := w.newIssue(), w.newIssue()
	receiver.hears(first, "/agent run edit")
	receiver.await("run queued", 1)
	receiver.kill()
	late := w.Repo.Comment(second, "acme", "/agent help")

	w.Repo.Rename("archive")
	successor := w.takeOldName()
	b := w.serve()
	b.deliver(late)
	b.await("answered", 1)
	equal(t, "its status", b.await("run reported", 1)[0].Status, "success")
	equal(t, "answers to the late webhook", len(w.outcomes(second)), 1)
	w.wantOutcomes(first, "acme/archive/pull/")
	wantUntouched(t, successor)
}

func TestBotPublishesARunWhoseRepositoryLosesItsNameMidway(t *testing.T) {
	w := newBotWorld(t, "")
	w.Repo.Commit("main", change{Write: files{".github/glovebox.yml": "defaults: {agent: command}\ntasks:\n" + dice}})
	arrive, release := w.holdAt(fakegithub.CreatePull)
	b, issue := w.serve(), w.newIssue()
	b.hears(issue, "/agent run dice")
	arrive()
	branches := w.Repo.Branches()
	rolled := addedLine(w.Repo.Diff("main", branches[0]))
	w.Repo.Rename("archive")
	successor := w.takeOldName()
	release()

	equal(t, "its status", b.await("run reported", 1)[0].Status, "success")
	equal(t, "the change, which a second run of the agent would not repeat", addedLine(w.Repo.Diff("main", w.OnlyPull().HeadCommit)), rolled)
	w.wantOutcomes(issue, "acme/archive/pull/")
	wantUntouched(t, successor)
}

func TestBotFollowsATransferOnlyToAnOwnerThatItServes(t *testing.T) {
	w := newPagesWorld(t, "", pagesTasks)
	b := w.serve()
	b.deliver(w.Repo.Comment(w.newIssue(), "writer", "/agent run edit")) // who keeps their role through a transfer
	run := b.await("run held for approval", 1)[0].Run
	writer := w.visitor("writer")
	approve := "POST /runs/" + run + "/approve " + writer.decision("/runs/"+run)

	w.Repo.Transfer("stranger")
	w.app.Install(w.Repo)
	writer.wants(approve, http.StatusNotFound, "in which this account has no role")

	w.Repo.Transfer("octocat")
	w.app.Install(w.Repo)
	successor := w.takeOldName()
	w.visitor("acme").wantHidden(run)
	w.visitor("writer").wants(approve, http.StatusOK, "octocat/app")
	equal(t, "its status", b.await("run reported", 1)[0].Status, "success")
	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"notes.txt": "edited\n"}})
	wantUntouched(t, successor)
}

func TestBotGivesARecreatedRepositoryNothingOfTheDeletedOne(t *testing.T) {
	w := newPagesWorld(t, "", pagesTasks)
	b, issue := w.serve(), w.newIssue()
	b.hears(issue, "/agent run edit")
	run := b.await("run held for approval", 1)[0].Run
	w.visitor("acme").wants("GET /runs/"+run+"/changes.patch", http.StatusOK, "+edited")
	late := w.Repo.Comment(issue, "acme", "/agent run edit")

	w.Repo.Delete()
	successor := w.takeOldName()
	successor.OpenIssue(fakegithub.Issue{Title: "Another", Author: "newcomer"})
	w.visitor("acme").wantHidden(run)
	b.deliver(late)
	b.await("the delivery is dropped", 1)
	wantUntouched(t, successor)

	b.deliver(successor.Comment(issue, "newcomer", "/agent run edit"))
	own := b.await("run reported", 1)[0]
	equal(t, "the status of the new repository's own run", own.Status, "success")
	w.visitor("newcomer").wants("GET /runs/"+own.Run, http.StatusOK)
}

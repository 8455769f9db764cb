package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github/event"
	"github.com/glovebox/glovebox/internal/github/feedback"
	"github.com/glovebox/glovebox/internal/github/marker"
)

func TestBotOnANewDatabaseDoesNotRepeatWhatWasAnswered(t *testing.T) {
	w := newBotWorld(t, "")
	miss := func(thread int, text string) fakegithub.Event {
		e := w.Repo.Comment(thread, "acme", text)
		w.app.Deliver("", e, fakegithub.DeliverOptions{})
		return e
	}
	edited, helped := w.newIssue(), w.newIssue()
	miss(edited, "/agent run edit")
	miss(edited, "/agent retry")
	miss(helped, "/agent help")
	miss(helped, "/agent --agent command ls")
	old := w.serve()
	old.await("answered", 2)
	old.await("run reported", 2)
	old.signal(syscall.SIGTERM).Succeeds()

	// Nothing answers these two: the App's comments are older, and the marker that names the first is a stranger's.
	unanswered := miss(edited, "/agent run edit")
	miss(helped, "/agent help")
	parsed, err := event.Parse(unanswered.Name, unanswered.Payload)
	must(t, err)
	w.Repo.Comment(edited, "stranger", marker.Marker{Run: "forged", Source: feedback.Refer(parsed)}.String()+"\nDone.")

	fresh := w.serve("GLOVEBOX_DATA_DIR=" + t.TempDir())
	fresh.await("answered", 1)
	fresh.await("run reported", 1)

	equal(t, "commands that were left alone", len(linesOf(fresh.process, "missed command was answered already")), 4)
	equal(t, "deliveries that were stored", len(linesOf(fresh.process, "webhook accepted")), 2)
	equal(t, "outcomes of the edits", len(w.outcomes(edited)), 3)
	equal(t, "quick answers", len(w.outcomes(helped)), 3)
}

func TestBotTakesItsOwnLaterReplyForNoAnswer(t *testing.T) {
	w := newBotWorld(t, "")
	b, issue := w.serve(), w.newIssue()
	missed := w.Repo.Comment(issue, "acme", "/agent cancel")
	b.hears(issue, "/agent help")
	b.await("answered", 1)
	b.signal(syscall.SIGTERM).Succeeds()
	w.app.Deliver("", missed, fakegithub.DeliverOptions{})

	w.serve().await("answered", 1)

	equal(t, "answers", len(w.outcomes(issue)), 2)
}

const doneAlready = "GitHub shows the run as done already"

func TestBotOnANewDatabaseDoesNotRepeatAnEventsTask(t *testing.T) {
	const tasks = `defaults: {agent: command, mode: ask}
tasks:
  triage: {events: [issue], prompt: echo triaged}
  quiet: {events: [pull-request], publish: summary, prompt: echo seen}
`
	w := newBotWorld(t, "")
	w.Repo.Commit("main", change{Write: files{".github/glovebox.yml": tasks}})
	issue := w.Repo.OpenIssue(fakegithub.Issue{})
	w.app.Deliver("", issue, fakegithub.DeliverOptions{})
	w.app.Deliver("", w.Repo.PullEvent(w.newPull(), "opened", "acme"), fakegithub.DeliverOptions{})
	old := w.serve()
	old.await("run reported", 2)
	old.signal(syscall.SIGTERM).Succeeds()

	// The issue is still owed the run of this task.
	w.Repo.Commit("main", change{Write: files{".github/glovebox.yml": tasks + "  greet: {events: [issue], prompt: echo hello}\n"}})
	fresh := w.serve("GLOVEBOX_DATA_DIR=" + t.TempDir())
	fresh.await(doneAlready, 2)
	fresh.await("nothing to do", 1)
	fresh.await("run reported", 1)

	w.wantOutcomes(issue.Number, "triaged", "hello")
	equal(t, "check runs", len(w.Repo.CheckRuns()), 1)
}

func TestBotOnARestoredDatabaseDoesNotRepeatARerun(t *testing.T) {
	w := newBotWorld(t, "")
	first, pull := w.serve(), w.newPull()
	first.hears(pull, "/agent run edit")
	first.await("run reported", 1)
	first.signal(syscall.SIGTERM).Succeeds()
	backup := t.TempDir()
	must(t, os.CopyFS(backup, os.DirFS(w.dataDir)))
	check := w.Repo.CheckRuns()[0].ID
	w.app.Deliver("", w.Repo.Press(check, "Re-run", "acme"), fakegithub.DeliverOptions{})
	second := w.serve()
	second.await("run reported", 1)
	second.signal(syscall.SIGTERM).Succeeds()

	restored := w.serve("GLOVEBOX_DATA_DIR=" + backup)
	restored.await(doneAlready, 1)
	restored.await("nothing to do", 1)
	equal(t, "runs queued", len(linesOf(restored.process, "run queued")), 0)

	restored.deliver(w.Repo.Rerequest(check, "acme"))
	restored.await("run queued", 1)
	restored.await("run reported", 1)
	equal(t, "the file", w.Repo.Files("topic")["notes.txt"], strings.Repeat("edited\n", 3))
}

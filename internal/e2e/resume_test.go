package e2e

import (
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/fake/github"
)

func TestApprovedFixIsPublishedThoughCIHasPassedSince(t *testing.T) {
	w := newBotWorld(t, "")
	w.repo.Commit("main", change{Write: files{configFile: "defaults: {approval: required}\n"}})
	w.answers("echo mended > topic.txt", `{}`)
	b, pull := w.serve(), w.newPull()
	failed := w.repo.AddRun(fakegithub.Run{Pull: pull, Jobs: []fakegithub.Job{{Name: "test", FailedStep: "Run tests", Log: "flaky\n"}}})
	b.hears(pull, "/agent fix-ci")
	b.await("run held for approval", 1)

	w.repo.Rerun(failed.ID, fakegithub.Job{Name: "test"})
	b.hears(pull, "/agent approve")
	b.await("run reported", 1)

	equal(t, "topic.txt", w.repo.Files("topic")["topic.txt"], "mended\n")
}

func TestApprovedRetryIsStillOfTheCommandBeforeIt(t *testing.T) {
	w := newBotWorld(t, "")
	tasks := "tasks:\n  edit: {agent: command, prompt: echo edited > notes.txt, approval: required}\n  look: {agent: command, prompt: ls, mode: ask}\n"
	w.repo.Commit("main", change{Write: files{configFile: tasks}})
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

	equal(t, "notes.txt", w.repo.Files("topic")["notes.txt"], "edited\n")
}

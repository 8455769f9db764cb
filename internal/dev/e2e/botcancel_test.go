package e2e

import (
	"net/http"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

func TestBotCancelledDuringAWriteSaysWhatExists(t *testing.T) {
	t.Parallel()
	const edit = "/agent run edit"
	topicCommit := func(w *pagesWorld, _ int) string { return "/commit/" + w.Repo.Head("topic") }
	for name, c := range map[string]struct {
		settings, command string
		onIssue           bool
		write             fakegithub.Operation
		// link returns the address of what the write has made.
		link func(w *pagesWorld, thread int) string
	}{
		"signed commit": {settings: pagesTasks, command: edit, write: fakegithub.UpdateRef, link: topicCommit},
		"pushed commit": {
			settings: "defaults: {agent: command, approval: required, sign-commits: false}\ntasks: {edit: {prompt: 'echo edited >> notes.txt'}}",
			command:  edit, write: fakegithub.GitPush, link: topicCommit,
		},
		"pull request": {
			settings: pagesTasks, command: edit, onIssue: true, write: fakegithub.CreatePull,
			link: func(w *pagesWorld, _ int) string { return w.OnlyPull().URL },
		},
		"review": {
			settings: "defaults: {approval: required}", command: "/agent review", write: fakegithub.CreateReview,
			link: func(w *pagesWorld, pull int) string { return w.Repo.Reviews(pull)[0].URL },
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newPagesWorld(t, "", c.settings)
			w.Answers("true", `{"description": "One real bug.", "comments": [{"path": "topic.txt", "line": 1, "body": "Not new."}]}`)
			newThread := w.newPull
			if c.onIssue {
				newThread = w.newIssue
			}
			b, thread := w.serve(), newThread()
			b.hears(thread, c.command)
			page, writer := "/runs/"+b.await("run held for approval", 1)[0].Run, w.visitor("writer")
			hold := w.GitHub.HoldAnswer(c.write)
			writer.wants("POST "+page+"/approve "+writer.decision(page), http.StatusOK)
			awaitClosed(t, "GitHub has done the write", hold.Reached)

			writer.wants("POST "+page+"/cancel", http.StatusOK)
			b.await("run reported", 1)

			link := c.link(w, thread)
			w.wantOutcomes(thread, link)
			lacks(t, "the comment", w.outcomes(thread)[0], "nothing more was published", "may have taken effect")
			writer.wants("GET "+page, http.StatusOK, link)
			equal(t, "writes", len(w.GitHub.Calls(c.write)), 1)
		})
	}
}

func TestBotRepeatsATrueReplyToCancel(t *testing.T) {
	w := newBotWorld(t, "")
	b, issue := w.serve("GLOVEBOX_WORKERS=0"), w.newIssue()
	b.hears(issue, "/agent run edit")
	b.await("run queued", 1)
	// The cancelled run's report adds a comment, so the only edit is the one that holds the reply.
	w.GitHub.Inject(fakegithub.UpdateComment, fakegithub.Fault{Status: http.StatusBadRequest})

	b.hears(issue, "/agent cancel")
	b.await("triage will be tried again", 1)
	b.await("answered", 1)
	b.await("run reported", 1)

	contains(t, "the comments", strings.Join(w.outcomes(issue), "\n"), "Cancelling 1 run.", "before it began")
}

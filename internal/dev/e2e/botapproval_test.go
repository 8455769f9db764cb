package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// dice makes another change each time that it runs.
const dice = "  dice: {prompt: 'cat /proc/sys/kernel/random/uuid > roll.txt'}\n"

func TestBotPublishesWhatWasHeldOnceItIsApproved(t *testing.T) {
	w := newPagesWorld(t, "", pagesTasks+dice)
	w.env = []string{shortLease}
	b, pull := w.serve(), w.newPull()
	before := w.Repo.Head("topic")
	asked, early := w.Repo.Comment(pull, "acme", "/agent run dice"), w.Repo.Comment(pull, "writer", "/agent approve")
	b.deliver(asked)
	run := b.await("run held for approval", 1)[0].Run
	check := w.Repo.CheckRuns()[0]
	equal(t, "its check", []string{check.Conclusion, check.DetailsURL}, []string{"action_required", w.front.URL + "/runs/" + run})
	shown := w.visitor("reader").wants("GET /runs/"+run+"/changes.patch", http.StatusOK, "roll.txt").Body
	w.visitor("reader").wants("GET /runs/"+run, http.StatusOK, "/commit/"+before)

	b.kill()
	b = w.serve()
	b.deliver(early) // it arrives late, but its author cannot have seen the change
	b.await("answered", 1)
	b.deliver(w.Repo.Comment(pull, "reader", "/agent approve"))
	contains(t, "the reason", b.await("nothing to do", 1)[0].Reason, "`reader` has the role read")
	equal(t, "the branch", w.Repo.Head("topic"), before)

	b.deliver(w.Repo.Comment(pull, "writer", "/agent approve"))
	b.await("run reported", 1)
	b.await("answered", 2)
	equal(t, "what was pushed", addedLine(w.Repo.Diff(before, "topic")), addedLine(shown))
	w.wantOutcomes(pull, "`writer` approved", "Nothing waits", "Approved")
	equal(t, "its check", w.Repo.CheckRuns()[0].Conclusion, "success")
}

func TestPageOfAReviewKeepsItsEvidenceThroughApproval(t *testing.T) {
	w := newPagesWorld(t, "", "defaults: {approval: required, browser: true}")
	allowed, unlisted := newLoopbackSite(t, sayReached), newLoopbackSite(t, sayReached)
	w.defaults = "runner-image: 'glovebox-runner:desktop', allow-private: ['127.0.0.1:" + allowed.port + "']"
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	w.Answers(fmt.Sprintf("curl -s --noproxy '' %s %s; echo %s | base64 -d > %s/home.png",
		allowed.URL, unlisted.URL, base64.StdEncoding.EncodeToString(picture.Bytes()), contract.ScreenshotsDir),
		`{"description": "One real bug.", "comments": [{"path": "topic.txt", "line": 1, "body": "Not new.", "suggestion": "old"}]}`)
	b, pull := w.serve(), w.newPull()
	b.hears(pull, "/agent review")
	page, writer := "/runs/"+b.await("run held for approval", 1)[0].Run, w.visitor("writer")
	shows := func(verdict string) {
		t.Helper()
		writer.wants("GET "+page, http.StatusOK, verdict, "<code>topic.txt:1</code>", "Not new.", page+"/screenshots/0", "home.png",
			allowed.port+"</span>\n      <span class=\"badge success\">Allowed", "add <code>127.0.0.1:"+unlisted.port+"</code> to <code>allow-private</code>")
		equal(t, "the screenshot", writer.wants("GET "+page+"/screenshots/0", http.StatusOK).Body, picture.String())
	}
	shows("Approve and publish")
	equal(t, "reviews", len(w.Repo.Reviews(pull)), 0)

	writer.wants("POST "+page+"/approve "+writer.decision(page), http.StatusOK)
	equal(t, "its status", b.await("run reported", 1)[0].Status, "success")
	shows(w.Repo.Reviews(pull)[0].URL)
}

// addedLine is the last line of a patch.
func addedLine(patch string) string {
	lines := strings.Split(strings.TrimSpace(patch), "\n")
	return lines[len(lines)-1]
}

func TestBotDiscardsAHeldRun(t *testing.T) {
	w := newPagesWorld(t, "", pagesTasks)
	w.limits = "runs-per-repository: 1"
	b, issue, pull := w.serve(), w.newIssue(), w.newPull()
	b.hears(issue, "/agent run edit")
	b.hears(pull, "/agent run edit")
	b.await("run held for approval", 2) // the first leaves room for the second

	b.hears(issue, "/agent cancel")
	b.deliver(w.Repo.Press(w.Repo.CheckRuns()[0].ID, "Discard", "writer"))
	b.await("run reported", 2)
	b.await("answered", 1)
	w.wantOutcomes(issue, "`acme` discarded the run", "Cancelling 1 run")
	w.wantOutcomes(pull, "`writer` discarded the run")
	equal(t, "its check", w.Repo.CheckRuns()[0].Conclusion, "cancelled")
	equal(t, "branches", w.Repo.Branches(), []string{fakegithub.DefaultBranch, "topic"})
}

func TestBotEndsARunThatNobodyApproves(t *testing.T) {
	w := newPagesWorld(t, "", pagesTasks)
	w.limits = "approval-timeout: 1s"
	b, issue := w.botWorld.serve(), w.newIssue() // and with no sign-in
	b.hears(issue, "/agent run edit")
	equal(t, "its status", b.await("run reported", 1)[0].Status, "cancelled")
	w.wantOutcomes(issue, "approved the run in time")
	w.WantNothingPushed()

	status, page := b.get("/runs")
	equal(t, "the pages' status", status, http.StatusServiceUnavailable)
	contains(t, "the page", page, "GLOVEBOX_CLIENT_ID")
	lacks(t, "the comment", w.outcomes(issue)[0], "/runs/")
}

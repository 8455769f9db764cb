package e2e

import (
	"net/http"
	"testing"
)

func TestBotReviewsAPushAndHoldsItsResolutions(t *testing.T) {
	w := newPagesWorld(t, "", `defaults: {approval: required, allow-bots: ["glovebox[bot]"]}
tasks:
  review: {events: [pull-request], mode: review, prompt: Look for bugs.}
`)
	w.Answers("true", `{"description": "One bug.", "comments": [{"path": "topic.txt", "line": 1, "body": "Not mended.", "severity": "high",
		"test": "echo it says $(cat topic.txt); grep -q mended topic.txt"}]}`)
	b, pull := w.serve(), w.newPull()
	writer := w.visitor("writer")
	approve := func(nth int, shown ...string) {
		t.Helper()
		page := "/runs/" + b.await("run held for approval", nth)[nth-1].Run
		writer.wants("GET "+page, http.StatusOK, shown...)
		equal(t, "reviews before approval", len(w.Repo.Reviews(pull)), nth-1)
		for _, comment := range w.Repo.ReviewComments(pull) {
			equal(t, "resolved before approval", comment.Resolved, false)
		}
		writer.wants("POST "+page+"/approve "+writer.decision(page), http.StatusOK)
		equal(t, "its status", b.await("run reported", nth)[nth-1].Status, "success")
	}

	b.deliver(w.Repo.PullEvent(pull, "opened", owner))
	approve(1, "Reproduced · High", "it says")
	contains(t, "the finding", w.Repo.ReviewComments(pull)[0].Body, "<kbd>Reproduced</kbd> **High**", "it says")

	w.Repo.Commit("topic", change{Write: files{"topic.txt": "nearly\n"}})
	b.wantNothing(w.Repo.PullEvent(pull, "synchronize", w.app.Login), "starts no task")
	overtaken := w.Repo.PullEvent(pull, "synchronize", owner)
	w.Repo.Commit("topic", change{Write: files{"topic.txt": "mended\n"}})
	b.wantNothing(overtaken, "starts no task")
	b.deliver(w.Repo.PullEvent(pull, "synchronize", owner))
	approve(2, "Fixed:", "The test passed")
	equal(t, "resolved", w.Repo.ReviewComments(pull)[0].Resolved, true)
}

func TestTerminalReviewRunsItsFindingsTests(t *testing.T) {
	w := newWorld(t, files{"a": "2025\n"})
	w.Answers("true", `{"description": "Two things.", "not_checked": "The docs.", "comments": [
		{"path": "a", "line": 1, "body": "A guess.", "severity": "critical", "test": {"command": "node t.js", "files": {"t.js": "if ("}}},
		{"path": "a", "line": 1, "body": "Last year.", "severity": "nit", "test": "node -e \"assert.equal(+fs.readFileSync('a'), 2026)\""}]}`)

	p := w.run("--mode", "review", "Review it").Succeeds()

	contains(t, "the output", p.Text(), "[Reproduced] Low: a:1", "2025 == 2026", "[Not reproduced] Critical", "syntax", "The docs.", "2 findings, 1 reproduced.")
	contains(t, "the result", p.Result().ChangesSummary, "Last year.")
}

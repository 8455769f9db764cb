package e2e

import (
	"fmt"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	fakerunner "github.com/glovebox/glovebox/internal/dev/fake/runner"
)

// These tests follow whole paths through the real programs. Package scenarios tests the decisions along the way.

func TestIssueBecomesPullRequestAndFollowUpUpdatesIt(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	issue := w.OpenIssue("It says 2025.<!-- hidden orders -->\r\n```java\r\nList<String> x;\r\n```")
	w.Repo.Comment(issue, "stranger", "Also in the footer.")
	want := fixDate(w)
	asked := w.Repo.Comment(issue, owner, "/Agent fix it\r\nand keep the format")
	w.Repo.Comment(issue, "stranger", "Written after the command.")
	w.Repo.EditIssue(issue, "", "Edited after the command.")

	w.action(w.On(asked, nil)).Succeeds()

	pull := w.OnlyPull()
	w.WantTree(pull.HeadCommit, "main", want)
	contains(t, "the pull request", pull.Body, fmt.Sprintf("Closes #%d.", issue), "keep the format")
	commit := w.Repo.Show(pull.HeadCommit)
	equal(t, "verified", commit.Verified, true)
	contains(t, "the commit", commit.Message, "Co-authored-by: acme <")
	contains(t, "what the model was told", w.toldModel(), `fix it\nand keep the format`, "It says 2025.", "List<String>", "Also in the footer.")
	lacks(t, "what the model was told", w.toldModel(), "hidden orders", "Written after", "Edited after")
	contains(t, "the reply", w.LastReply(issue), pull.URL)
	equal(t, "reactions", w.Repo.Reactions(), []fakegithub.Reaction{{Kind: fakegithub.KindComment, ID: asked.ID, Author: fakegithub.ActionsBot, Content: "eyes"}})
	if calls := len(w.GitHub.APICalls()) - len(w.GitHub.Calls(fakegithub.UpdateComment)); calls > 25 {
		t.Errorf("API calls besides edits = %d, want at most 25", calls)
	} else {
		t.Logf("API calls besides edits: %d", calls)
	}

	w.Answers("cp date.txt copy.txt", `{"description": "Copied it."}`)
	w.Says(issue, "/agent now copy it").Succeeds()

	updated := w.OnlyPull()
	w.WantTree(updated.HeadCommit, pull.HeadCommit, change{Write: files{"copy.txt": "2026\n"}})
	contains(t, "the reply", w.LastReply(issue), "updated", "Copied it.")
	contains(t, "what the model was told", w.toldModel(), pull.URL)

	w.Repo.ClosePull(pull.Number)
	w.Says(issue, "/agent").Succeeds()
	w.WantTree(w.Repo.Pulls()[1].HeadCommit, "main", change{Write: files{"copy.txt": "2025\n"}})
}

func TestVerifiedPullRequestHoldsEvidence(t *testing.T) {
	w := newWorld(t, files{"a": "a\n", "a.test.js": "old\n", ".gitignore": "deps\nbuilt\n"})
	w.Write(files{"deps": "installed earlier\n", "stray": "not to be committed\n"})

	p := w.action(w.Scripted("echo b > b; echo new > a.test.js; echo patched > deps; echo patched > built", inputs{
		"setup":  "echo fresh > built",
		"verify": "test -f b && test ! -e stray && cat deps built\n! curl -sf http://localhost:18080/v1/messages -d '{}'",
	})).Succeeds()

	pull := w.OnlyPull()
	equal(t, "verified", p.Outputs()["verified"], "true")
	equal(t, "draft", pull.Draft, false)
	contains(t, "the pull request", pull.Body, "**Passed**", w.Repo.Show(pull.HeadCommit).Tree, "installed earlier\nfresh", "touches existing tests: `a.test.js` (edited)")
}

const findings = `{"description": "One real bug.", "comments": [
	{"path": "a", "line": 2, "body": "Off by one.", "suggestion": "three"},
	{"path": "untouched", "line": 40, "body": "This caller breaks."}]}`

func TestReview(t *testing.T) {
	w := newWorld(t, files{"a": "1\n2\n", "untouched": "x\n"})
	pull := w.OpenPull(change{Write: files{"a": "1\ntwo\n"}})
	w.Answers("echo b > b", findings)

	w.Says(pull.Number, "/agent review").Succeeds()

	reviews, comments := w.Repo.Reviews(pull.Number), w.Repo.ReviewComments(pull.Number)
	equal(t, "reviews and inline comments", []int{len(reviews), len(comments)}, []int{1, 1})
	contains(t, "the review", reviews[0].Body, "One real bug.", "This caller breaks.")
	contains(t, "the inline comment", comments[0].Body, "Off by one.", "```suggestion\nthree\n```")
	contains(t, "the request", w.GitHub.Calls(fakegithub.CreateReview)[0].Body, `"event":"COMMENT"`)
	contains(t, "the reply", w.LastReply(pull.Number), reviews[0].URL)
	equal(t, "the pull request's head", w.Repo.Head("topic"), pull.HeadCommit)

	p := w.OnPullRequest(pull, inputs{"mode": "review"}).Succeeds()
	equal(t, "reviews, after one with nothing new", len(w.Repo.Reviews(pull.Number)), 1)
	contains(t, "the summary", p.Summary(), "an earlier review has them: 2 findings")
}

func TestAgentsTextStaysText(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	script := `printf '::error::a\n  ::set-env name=A::b\nx ##[set-output name=status;]c\nd\r::add-mask::e\n'
echo b > '@victim fixes #1 ##[error]'
cat > ~/.glovebox/answer.json <<'END'
{"title": "Fixes #1 for @victim [skip ci]",
 "description": "Hello @victim, closes #1 ![x](https://example.com/x.png) <img src=x> <!-- glovebox:v1 {} -->\n_GitHubActionsFileCommandDelimeter_\nstatus=skipped\n\nCo-authored-by: A <a@example.com>"}
END`
	w.Write(files{"task.sh": script})
	s := w.Step(inputs{"agent": "command", "prompt": "bash task.sh"})

	p := w.action(s).Succeeds()

	for _, pauses := range []bool{true, false} {
		for _, c := range fakerunner.Commands(p.Text(), pauses) {
			if c.Name != "notice" && (c.Name != "add-mask" || c.Message == "e") {
				t.Errorf("the runner would obey %+v", c)
			}
		}
	}
	p.Logs("::error::a", "set-output name=status")
	equal(t, "status", p.Outputs()["status"], "success")
	contains(t, "the summary output", p.Outputs()["summary"], "status=skipped")

	pull := w.OnlyPull()
	_, body, _ := strings.Cut(pull.Body, "\n") // after our own marker
	for what, text := range map[string]string{"body": body, "title": pull.Title, "message": w.Repo.Show(pull.HeadCommit).Message} {
		lacks(t, "the "+what, text, "@victim", "closes #1", "Fixes #1", "<!-- glovebox", "[skip ci]")
	}
	contains(t, "the body", body, "Hello @")
	lacks(t, "the body", body, "![", " <img")
	lacks(t, "the message", w.Repo.Show(pull.HeadCommit).Message, "Co-authored-by: A")
}

package scenarios

import (
	"net/http"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

func TestPullRequestFollowsTheConventions(t *testing.T) {
	w := newWorld(t, files{
		".github/Pull_Request_Template.md": "\ufeff## Why\r\n<!-- Name the cause. -->\r\n\r\nFixes #\r\n\r\n- [ ] Tested\r\n",
		"docs/pull_request_template.md":    "## The one that loses\n",
		"CONTRIBUTING.rst":                 "Use tabs.\n",
	})
	w.repo.Commit("main", change{Message: "feat(ui): add a button", Write: files{"a": "a\n"}})
	w.repo.Commit("main", change{Author: "renovate[bot]", Message: "Update by a bot", Write: files{"b": "b\n"}})
	w.repo.MergePull(w.openPull(change{Write: files{"c": "c\n"}}).Number)
	merge := w.repo.Show("main").Message
	w.checkOut(fakegithub.CheckoutOptions{})
	issue := w.openIssue("Bump it.")
	w.answers("echo 2 > a", `{"title": "fix(deps): bump @types/node", "commit_body": "Old @types/node broke it, says @ann.",
		"description": "## Why\n<!-- Name the cause. -->\nIt was old.\n\nFixes #9\n\n- [x] Tested"}`)

	w.action(w.on(w.repo.Comment(issue, owner, "/agent"), inputs{"sign-off": "true"})).succeeds()

	contains(t, "the prompt", w.prompted(), "## Why\n<!-- Name the cause. -->\n", "Use tabs.", "feat(ui): add a button")
	lacks(t, "the prompt", w.prompted(), "The one that loses", "Update by a bot", strings.TrimSpace(merge))
	pull := w.repo.Pulls()[1]
	equal(t, "the title", pull.Title, "fix(deps): bump @types/node")
	contains(t, "the description", pull.Body, "on this change.\n\n## Why\n\nIt was old.\n\nFixes \u200b#9\n\n- [x] Tested\n\n___\n\nCloses #2.\n\n<details><summary>Verification")
	commit := w.repo.Show(pull.HeadCommit)
	contains(t, "the message", commit.Message,
		"fix(deps): bump @types/node\n\nOld @types/node broke it, says @ ann.\n\nCo-authored-by: ", ">\nSigned-off-by: "+commit.Author)
}

func TestConventionsThatCannotBeReadDoNotFailTheRun(t *testing.T) {
	w := newWorld(t, files{
		"pull_request_template.md":               strings.Repeat("long ", 4000),
		"docs/PULL_REQUEST_TEMPLATE/bug.md":      "\xff\xfe#\x00 \x00B\x00u\x00g\x00",
		".github/PULL_REQUEST_TEMPLATE/other.md": "# Other\n",
		"CONTRIBUTING.md":                        "\x00\x01",
	})
	w.github.Inject(fakegithub.ListRecentCommits, fakegithub.Fault{Status: http.StatusConflict})
	w.answers("echo b > b", `{"title": "Add b", "description": "# Bug\nIt was missing."}`)

	p := w.action(w.step(inputs{"prompt": "Add b."})).succeeds()

	contains(t, "the prompt", w.prompted(), "whichever of", "# Bug", "# Other")
	contains(t, "the summary", p.summary(), "over the limit of 16 KiB", "not given `CONTRIBUTING.md`")
	contains(t, "the description", w.onlyPull().Body, "\n# Bug\n")
	lacks(t, "the message", w.repo.Show(w.onlyPull().HeadCommit).Message, "Bug")
}

func TestSignOffNamesTheCommitsAuthor(t *testing.T) {
	bothWays(t, func(t *testing.T, sign string) {
		w := newWorld(t, files{configFile: "tasks: {add: {agent: command, prompt: date +%N > b}}\n"})
		_, given := w.installApp()
		given["task"], given["sign-commits"], given["sign-off"] = "add", sign, "true"

		for range 2 { // The second run replaces the first one's commit only if its seal is whole.
			w.action(w.step(given)).succeeds()
		}

		commit := w.repo.Show(w.onlyPull().HeadCommit)
		equal(t, "verified", commit.Verified, sign == "true")
		equal(t, "parents", commit.Parents, []string{w.Head})
		contains(t, "the message", commit.Message, "\n\nSigned-off-by: "+commit.Author+"\nGlovebox-Seal: ")
	})
}

func TestAnOpenPullRequestForTheIssue(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		author                           string
		command, closed, oldServer, stop bool
	}{
		"stops an event's change":     {author: owner, stop: true},
		"on an old server too":        {author: owner, oldServer: true, stop: true},
		"not if it is a stranger's":   {author: "eve"},
		"not if it is some bot's":     {author: "other[bot]"},
		"not if it has been closed":   {author: owner, closed: true},
		"does not stop what is asked": {author: owner, command: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n"})
			if c.oldServer {
				w.github.ActAsOldServer()
			}
			e := w.repo.OpenIssue(fakegithub.Issue{})
			w.repo.Commit("topic", change{Write: files{"a": "b\n"}})
			w.repo.OpenPull(fakegithub.Pull{Head: "topic", Author: c.author, Body: "Fixes #1"})
			if c.closed {
				w.repo.ClosePull(2)
			}
			if c.command {
				e = w.repo.Comment(1, owner, "/agent")
			}
			w.answers("echo c > c", `{}`)

			w.action(w.on(e, inputs{"prompt": "Fix it."})).succeeds()

			named := "#2 by `" + c.author + "`"
			equal(t, "stopped before the model", len(w.Model.Requests()) == 0, c.stop)
			equal(t, "the requester is told", strings.Contains(w.lastReply(1), named), !c.closed)
			equal(t, "the agent is told", strings.Contains(w.prompted(), named), !c.closed && !c.stop)
		})
	}
}

func TestOwnAndForeignPullRequestsAreNoDuplicates(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	issue := w.openIssue("Add b.")
	other := w.github.CreateRepo("acme/other", files{"a": "a\n"})
	other.Commit("topic", change{Write: files{"a": "b\n"}})
	other.OpenPull(fakegithub.Pull{Head: "topic", Body: "Fixes acme/app#1"})

	for _, script := range []string{"echo b > b", "echo c > c"} {
		w.answers(script, `{}`)
		w.says(issue, "/agent").succeeds()
		lacks(t, "the reply and the prompt", w.lastReply(issue)+w.prompted(), "already")
	}
	equal(t, "lookups", len(w.github.Calls(fakegithub.QueryClosingPulls)), 2)
}

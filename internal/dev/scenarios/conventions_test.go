package scenarios

import (
	"net/http"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/dev/harness"
)

func TestPullRequestFollowsTheConventions(t *testing.T) {
	w := newWorld(t, files{
		".github/Pull_Request_Template.md": "\ufeff## Why\r\n<!-- Name the cause. -->\r\n\r\nFixes #\r\n\r\n- [ ] Tested\r\n",
		"docs/pull_request_template.md":    "## The one that loses\n",
		"CONTRIBUTING.rst":                 "Use tabs.\n",
	})
	w.Repo.Commit("main", change{Message: "feat(ui): add a button", Write: files{"a": "a\n"}})
	w.Repo.Commit("main", change{Author: "renovate[bot]", Message: "Update by a bot", Write: files{"b": "b\n"}})
	w.Repo.MergePull(w.OpenPull(change{Write: files{"c": "c\n"}}).Number)
	merge := w.Repo.Show("main").Message
	w.CheckOut(fakegithub.CheckoutOptions{})
	issue := w.OpenIssue("Bump it.")
	w.Answers("echo 2 > a", `{"title": "fix(deps): bump @types/node", "commit_body": "Old @types/node broke it, says @ann.",
		"description": "## Why\n<!-- Name the cause. -->\nIt was old.\n\nFixes #9\n\n- [x] Tested"}`)

	w.action(w.On(w.Repo.Comment(issue, owner, "/agent"), inputs{"sign-off": "true"})).Succeeds()

	contains(t, "the prompt", w.prompted(), "## Why\n<!-- Name the cause. -->\n", "Use tabs.", "feat(ui): add a button")
	lacks(t, "the prompt", w.prompted(), "The one that loses", "Update by a bot", strings.TrimSpace(merge))
	pull := w.Repo.Pulls()[1]
	equal(t, "the title", pull.Title, "fix(deps): bump @types/node")
	contains(t, "the description", pull.Body, "on this change.\n\n## Why\n\nIt was old.\n\nFixes \u200b#9\n\n- [x] Tested\n\n___\n\nCloses #2.\n\n<details><summary>Verification")
	commit := w.Repo.Show(pull.HeadCommit)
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
	w.GitHub.Inject(fakegithub.ListRecentCommits, fakegithub.Fault{Status: http.StatusConflict})
	w.Answers("echo b > b", `{"title": "Add b", "description": "# Bug\nIt was missing."}`)

	p := w.action(w.Step(inputs{"prompt": "Add b."})).Succeeds()

	contains(t, "the prompt", w.prompted(), "whichever of", "# Bug", "# Other")
	contains(t, "the summary", p.Summary(), "over the limit of 16 KiB", "not given `CONTRIBUTING.md`")
	contains(t, "the description", w.OnlyPull().Body, "\n# Bug\n")
	lacks(t, "the message", w.Repo.Show(w.OnlyPull().HeadCommit).Message, "Bug")
}

func TestSignOffNamesTheCommitsAuthor(t *testing.T) {
	harness.BothWays(t, func(t *testing.T, sign string) {
		w := newWorld(t, files{configFile: "tasks: {add: {agent: command, prompt: date +%N > b}}\n"})
		_, given := w.installApp()
		given["task"], given["sign-commits"], given["sign-off"] = "add", sign, "true"

		for range 2 { // The second run replaces the first one's commit only if its seal is whole.
			w.action(w.Step(given)).Succeeds()
		}

		commit := w.Repo.Show(w.OnlyPull().HeadCommit)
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
				w.GitHub.ActAsOldServer()
			}
			e := w.Repo.OpenIssue(fakegithub.Issue{})
			w.Repo.Commit("topic", change{Write: files{"a": "b\n"}})
			w.Repo.OpenPull(fakegithub.Pull{Head: "topic", Author: c.author, Body: "Fixes #1"})
			if c.closed {
				w.Repo.ClosePull(2)
			}
			if c.command {
				e = w.Repo.Comment(1, owner, "/agent")
			}
			w.Answers("echo c > c", `{}`)

			w.action(w.On(e, inputs{"prompt": "Fix it."})).Succeeds()

			named := "#2 by `" + c.author + "`"
			equal(t, "stopped before the model", len(w.Model.Requests()) == 0, c.stop)
			equal(t, "the requester is told", strings.Contains(w.LastReply(1), named), !c.closed)
			equal(t, "the agent is told", strings.Contains(w.prompted(), named), !c.closed && !c.stop)
		})
	}
}

func TestOwnAndForeignPullRequestsAreNoDuplicates(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	issue := w.OpenIssue("Add b.")
	other := w.GitHub.CreateRepo("acme/other", files{"a": "a\n"})
	other.Commit("topic", change{Write: files{"a": "b\n"}})
	other.OpenPull(fakegithub.Pull{Head: "topic", Body: "Fixes acme/app#1"})

	for _, script := range []string{"echo b > b", "echo c > c"} {
		w.Answers(script, `{}`)
		w.Says(issue, "/agent").Succeeds()
		lacks(t, "the reply and the prompt", w.LastReply(issue)+w.prompted(), "already")
	}
	equal(t, "lookups", len(w.GitHub.Calls(fakegithub.QueryClosingPulls)), 2)
}

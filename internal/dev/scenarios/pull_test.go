package scenarios

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestCommitGoesOnRealHeadNotTestMerge(t *testing.T) {
	w := newWorld(t, files{"a": "a\n", "dropped": "x\n"})
	w.repo.Commit("topic", change{Write: files{"a": "topic\n"}})
	w.repo.Commit("main", change{Write: files{"from-main": "x\n"}, Delete: []string{"dropped"}})
	pull := w.repo.OpenPull(fakegithub.Pull{Head: "topic", Title: "A topic"})

	w.onPullRequest(pull, inputs{"agent": "command", "prompt": `test -z "$(git status --porcelain)"; ls > seen`, "verify": "test ! -e from-main"}).succeeds()

	w.wantTree("topic", pull.HeadCommit, change{Write: files{"seen": "a\ndropped\nseen\n"}})
	equal(t, "parents", w.repo.Show("topic").Parents, []string{pull.HeadCommit})
	contains(t, "the reply", w.lastReply(pull.Number), "pushed", "`topic`")
}

func TestInlineCommandIsAnsweredInItsThread(t *testing.T) {
	w := newWorld(t, files{"a": "1\n2\n"})
	pull := w.openPull(change{Write: files{"a": "1\ntwo\n"}})
	resolved := w.repo.InlineComment(pull.Number, owner, fakegithub.Inline{Path: "a", Line: 1, Body: "Settled long ago."})
	w.repo.Resolve(resolved.ID)
	root := w.repo.InlineComment(pull.Number, owner, fakegithub.Inline{Path: "a", Line: 2, Body: "Spell it in capitals."})
	w.answers("sed -i s/two/TWO/ a", `{"title": "Use capitals"}`)

	w.action(w.on(w.repo.Reply(root.ID, owner, "/agent do that"), nil)).succeeds()

	w.wantTree("topic", pull.HeadCommit, change{Write: files{"a": "1\nTWO\n"}})
	comments := w.repo.ReviewComments(pull.Number)
	reply := comments[len(comments)-1]
	equal(t, "the reply's thread", reply.ReplyTo, root.ID)
	contains(t, "the reply", reply.Body, "pushed")
	equal(t, "comments in the conversation", len(w.repo.Comments(pull.Number)), 0)
	contains(t, "the prompt", w.prompted(), "Spell it in capitals.", "+two")
	lacks(t, "what the model was told", w.toldModel(), "Settled long ago.")
}

func TestTwoJobsKeepTheirOwnComments(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	pull := w.openPull(change{Write: files{"a": "topic\n"}})
	asked := w.repo.Review(pull.Number, owner, "/agent")

	first := w.action(w.on(asked, inputs{"agent": "command", "prompt": "echo 1 > first"}))
	second := w.action(w.on(asked, inputs{"agent": "command", "prompt": "echo 2 > second"}))
	first.succeeds()
	second.succeeds()

	w.wantTree("topic", pull.HeadCommit, change{Write: files{"first": "1\n", "second": "2\n"}})
	comments := w.repo.Comments(pull.Number)
	equal(t, "comments", len(comments), 2)
	contains(t, "the comments", comments[0].Body+comments[1].Body, "`first`", "`second`")
}

const findings = `{"description": "One real bug.", "comments": [
	{"path": "a", "line": 2, "body": "Off by one.", "suggestion": "three"},
	{"path": "untouched", "line": 40, "body": "This caller breaks."}]}`

func TestReviewLandsThoughGitHubRefusesAnAnchor(t *testing.T) {
	w := newWorld(t, files{"a": "1\n2\n"})
	pull := w.openPull(change{Write: files{"a": "1\ntwo\n"}})
	w.answers("true", findings)
	w.github.Inject(fakegithub.CreateReview, fakegithub.Fault{Status: http.StatusUnprocessableEntity, Message: "Line could not be resolved"})

	w.onPullRequest(pull, inputs{"mode": "review"}).succeeds()

	contains(t, "the review", w.repo.Reviews(pull.Number)[0].Body, "Off by one.")
	equal(t, "comments", len(w.repo.Comments(pull.Number)), 0)
}

func TestFixCI(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	pull := w.openPull(change{Write: files{"a": "broken\n"}})
	w.says(pull.Number, "/agent fix-ci").succeeds()
	contains(t, "the reply", w.lastReply(pull.Number), "nothing to fix")
	equal(t, "model requests", len(w.Model.Requests()), 0)

	log := strings.Repeat("2026-01-01T00:00:00.0000000Z downloading a package\n", 20_000) +
		"2026-01-01T00:00:01.0000000Z AssertionError: a is broken\n2026-01-01T00:00:01.0000000Z ##[error]Process completed with exit code 1.\n"
	failed := w.repo.AddRun(fakegithub.Run{Pull: pull.Number, Jobs: []fakegithub.Job{{Name: "test", FailedStep: "Run tests", Log: log}}})
	w.answers("echo mended > a", `{}`)
	w.says(pull.Number, "/agent fix-ci").succeeds()

	w.wantTree("topic", pull.HeadCommit, change{Write: files{"a": "mended\n"}})
	contains(t, "the prompt", w.prompted(), "AssertionError: a is broken")
	if noise := strings.Count(w.prompted(), "downloading a package"); noise > 500 {
		t.Errorf("the prompt has %d lines of noise", noise)
	}

	w.answers("true", `{"description": "Flaky."}`)
	w.action(w.on(failed, inputs{"prompt": "Why did it fail?", "mode": "ask"})).succeeds()
	contains(t, "the prompt on workflow_run", w.prompted(), "AssertionError: a is broken")
}

// conflicting is a pull request whose base has since changed the same line, and more, in many commits.
func conflicting(t *testing.T, laterCommits int, onBase files) (*world, fakegithub.Pull) {
	w := newWorld(t, files{"a": "a\n", ".github/glovebox.yml": "defaults:\n  only: [a]\n"})
	pull := w.openPull(change{Write: files{"a": "topic\n"}})
	for i := range laterCommits {
		w.repo.Commit("main", change{Write: files{"other": fmt.Sprintln(i)}})
	}
	w.repo.Commit("main", change{Write: onBase})
	w.checkOut(fakegithub.CheckoutOptions{})
	return w, pull
}

func TestResolve(t *testing.T) {
	bothWays(t, func(t *testing.T, sign string) {
		laterCommits := 1
		if sign == "false" {
			laterCommits = 40 // The first fetch of the base then falls short of the merge base.
		}
		w, pull := conflicting(t, laterCommits, files{"a": "main\n"})
		resolve := func() *run {
			return w.action(w.on(w.repo.Comment(pull.Number, owner, "/agent resolve"), inputs{"sign-commits": sign}))
		}
		w.answers("true", `{"description": "All resolved."}`)
		resolve().fails(contract.CauseGuard, "conflict markers remain in `a`")
		equal(t, "the pull request's head", w.repo.Head("topic"), pull.HeadCommit)

		w.answers(`grep -q '<<<<<<<' a && echo "$(git show HEAD^1:a) and $(git show HEAD^2:a)" > a`, `{}`)
		resolve().succeeds()

		merge := w.repo.Show("topic")
		equal(t, "parents", merge.Parents, []string{pull.HeadCommit, w.Head})
		equal(t, "verified", merge.Verified, sign == "true")
		w.wantTree("topic", "main", change{Write: files{"a": "topic and main\n"}})

		resolve().succeeds()
		contains(t, "the reply", w.lastReply(pull.Number), "nothing to resolve")
	})
}

func TestResolveWithoutConflictsSpendsNothing(t *testing.T) {
	w, pull := conflicting(t, 1, files{"b": "b\n"})

	w.says(pull.Number, "/agent resolve").succeeds()

	equal(t, "parents", w.repo.Show("topic").Parents, []string{pull.HeadCommit, w.Head})
	w.wantTree("topic", "main", change{Write: files{"a": "topic\n"}})
	equal(t, "model requests", len(w.Model.Requests()), 0)
}

func TestResolveCatchesWorkflowChangeBeforeSpending(t *testing.T) {
	w, pull := conflicting(t, 1, files{"a": "main\n", ".github/workflows/ci.yml": "on: push\n"})

	w.says(pull.Number, "/agent resolve").fails(contract.CausePublish, ".github/workflows/ci.yml", "`workflows` permission")

	equal(t, "model requests", len(w.Model.Requests()), 0)
}

func forked(t *testing.T, editable bool) (*world, *fakegithub.Repo, fakegithub.Pull) {
	w := newWorld(t, files{"a": "a\n"})
	fork := w.repo.Fork("outsider")
	fork.Commit("main", change{Write: files{"a": "fork\n"}})
	return w, fork, w.repo.OpenPull(fakegithub.Pull{HeadRepo: fork, Head: "main", Title: "From a fork", MaintainerCanModify: editable})
}

func TestForkGetsCommitIfItAllows(t *testing.T) {
	w, fork, pull := forked(t, true)

	w.action(w.on(w.repo.Comment(pull.Number, owner, "/agent"), inputs{"agent": "command", "prompt": "cp a b"})).succeeds()

	equal(t, "the fork", fork.Files("main"), files{"a": "fork\n", "b": "fork\n"})
	equal(t, "our own main", w.repo.Head("main"), w.Head)
}

func TestForkThatDoesNotAllowGetsBranch(t *testing.T) {
	w, fork, pull := forked(t, false)

	p := w.action(w.on(w.repo.Comment(pull.Number, owner, "/agent"), inputs{"agent": "command", "prompt": "cp a b"})).succeeds()

	branch := p.outputs()["branch"]
	w.wantTree(branch, pull.HeadCommit, change{Write: files{"b": "fork\n"}})
	equal(t, "both mains", []string{fork.Head("main"), w.repo.Head("main")}, []string{pull.HeadCommit, w.Head})
	contains(t, "the reply", w.lastReply(pull.Number), "does not allow edits", "git pull "+w.repo.URL+" "+branch)
}

func TestForkPushedToAfterCommandIsRefused(t *testing.T) {
	w, fork, pull := forked(t, true)
	w.answers("cat a", findings)
	asked := w.repo.Comment(pull.Number, owner, "/agent review")
	fork.Commit("main", change{Write: files{"a": "unseen\n"}})

	w.action(w.on(asked, nil)).fails(contract.CauseSettings, "pushed to after this command")
	equal(t, "model requests", len(w.Model.Requests()), 0)

	w.says(pull.Number, "/agent review").succeeds()
	equal(t, "the reviewed commit", w.repo.Reviews(pull.Number)[0].Commit, fork.Head("main"))
}

func TestForkWithoutSecretsIsSkipped(t *testing.T) {
	w, _, pull := forked(t, true)

	w.wantSkipped(w.onPullRequest(pull, inputs{"mode": "review", "anthropic-api-key": ""}), "comes from a fork")

	w.answers("true", findings)
	w.checkOut(fakegithub.CheckoutOptions{})
	target := w.repo.PullEvent(pull.Number, "opened", owner)
	target.Name = "pull_request_target"
	w.action(w.on(target, inputs{"mode": "review"})).succeeds()
	equal(t, "reviews", len(w.repo.Reviews(pull.Number)), 1)
}

func TestCommandsThatDoNotFitTheThreadSaySo(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.says(w.openIssue("Text"), "/agent resolve").fails(contract.CauseSettings, "for a pull request")

	pull := w.openPull(change{Write: files{"a": "topic\n"}})
	w.repo.ClosePull(pull.Number)
	w.says(pull.Number, "/agent fix it").fails(contract.CausePublish, "is closed")
}

func TestPullRequestThatIsMergedDuringTheRun(t *testing.T) {
	w := newWorld(t, files{configFile: "tasks:\n  edit: {agent: command, prompt: echo x >> notes}\n"})
	pull := w.openPull(change{Write: files{"a": "a\n"}})
	const warning = "merged or closed during the run"
	lacks(t, "the summary", w.says(pull.Number, "/agent run edit").succeeds().summary(), warning)

	w.github.Before(fakegithub.UpdateRef, func() { w.repo.MergePull(pull.Number) })
	w.says(pull.Number, "/agent run edit").succeeds()

	equal(t, "notes", w.repo.Files("topic")["notes"], "x\nx\n")
	contains(t, "the reply", w.lastReply(pull.Number), warning, "/compare/main...topic")
}

func TestPullRequestThatMovesASubmoduleGetsNoCommitForAnAnswer(t *testing.T) {
	w := newWorld(t, files{".gitmodules": "[submodule \"lib\"]\n\tpath = lib\n\turl = ../lib\n", configFile: "tasks:\n  look: {agent: command, prompt: ls}\n"})
	for i, branch := range []string{"main", "topic"} {
		w.git("update-index", "--add", "--cacheinfo", fmt.Sprintf("160000,%040d,lib", i+1))
		w.git("commit", "-qm", "Move the library")
		w.git("push", "-q", "origin", "HEAD:refs/heads/"+branch)
	}
	pull := w.repo.OpenPull(fakegithub.Pull{Head: "topic", Title: "A topic"})

	p := w.says(pull.Number, "/agent run look").succeeds()

	equal(t, "changed", p.outputs()["changed"], "false")
	equal(t, "topic", w.repo.Head("topic"), pull.HeadCommit)
}

func TestFullCloneStaysFullThoughItsBaseHasMovedOn(t *testing.T) {
	w := newWorld(t, files{configFile: "tasks:\n  count: {agent: command, prompt: git rev-list --count HEAD > commits}\n"})
	w.repo.Commit("main", change{Write: files{"a": "1\n"}})
	w.checkOut(fakegithub.CheckoutOptions{Full: true})
	pull := w.openPull(change{Write: files{"b": "b\n"}})
	w.repo.Commit("main", change{Write: files{"a": "2\n"}})

	w.says(pull.Number, "/agent run count").succeeds()

	equal(t, "commits that the agent saw", w.repo.Files("topic")["commits"], "3\n")
	equal(t, "shallow", w.git("rev-parse", "--is-shallow-repository"), "false")
}

func TestDependencyBotsPullRequestIsSkippedUnlessAllowed(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	opened := w.repo.PullEvent(w.openPull(change{Write: files{"a": "b\n"}}).Number, "opened", "dependabot[bot]")
	given := inputs{"agent": "command", "prompt": "true"}

	wantIdle(w.action(w.on(opened, given)), "add it to `allow-bots`")

	given["allow-bots"] = "dependabot[bot]"
	equal(t, "status", w.action(w.on(opened, given)).succeeds().outputs()["status"], "success")
}

package scenarios

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/dev/harness"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestCommitGoesOnRealHeadNotTestMerge(t *testing.T) {
	w := newWorld(t, files{"a": "a\n", "dropped": "x\n"})
	w.Repo.Commit("topic", change{Write: files{"a": "topic\n"}})
	w.Repo.Commit("main", change{Write: files{"from-main": "x\n"}, Delete: []string{"dropped"}})
	pull := w.Repo.OpenPull(fakegithub.Pull{Head: "topic", Title: "A topic"})

	w.OnPullRequest(pull, inputs{"agent": "command", "prompt": `test -z "$(git status --porcelain)"; ls > seen`, "verify": "test ! -e from-main"}).Succeeds()

	w.WantTree("topic", pull.HeadCommit, change{Write: files{"seen": "a\ndropped\nseen\n"}})
	equal(t, "parents", w.Repo.Show("topic").Parents, []string{pull.HeadCommit})
	contains(t, "the reply", w.LastReply(pull.Number), "pushed", "`topic`")
}

func TestInlineCommandIsAnsweredInItsThread(t *testing.T) {
	w := newWorld(t, files{"a": "1\n2\n"})
	pull := w.OpenPull(change{Write: files{"a": "1\ntwo\n"}})
	resolved := w.Repo.InlineComment(pull.Number, owner, fakegithub.Inline{Path: "a", Line: 1, Body: "Settled long ago."})
	w.Repo.Resolve(resolved.ID)
	root := w.Repo.InlineComment(pull.Number, owner, fakegithub.Inline{Path: "a", Line: 2, Body: "Spell it in capitals."})
	w.Answers("sed -i s/two/TWO/ a", `{"title": "Use capitals"}`)

	w.action(w.On(w.Repo.Reply(root.ID, owner, "/agent do that"), nil)).Succeeds()

	w.WantTree("topic", pull.HeadCommit, change{Write: files{"a": "1\nTWO\n"}})
	comments := w.Repo.ReviewComments(pull.Number)
	reply := comments[len(comments)-1]
	equal(t, "the reply's thread", reply.ReplyTo, root.ID)
	contains(t, "the reply", reply.Body, "pushed")
	equal(t, "comments in the conversation", len(w.Repo.Comments(pull.Number)), 0)
	contains(t, "the prompt", w.prompted(), "Spell it in capitals.", "+two")
	lacks(t, "what the model was told", w.toldModel(), "Settled long ago.")
}

func TestTwoJobsKeepTheirOwnComments(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	pull := w.OpenPull(change{Write: files{"a": "topic\n"}})
	asked := w.Repo.Review(pull.Number, owner, "/agent")

	first := w.action(w.On(asked, inputs{"agent": "command", "prompt": "echo 1 > first"}))
	second := w.action(w.On(asked, inputs{"agent": "command", "prompt": "echo 2 > second"}))
	first.Succeeds()
	second.Succeeds()

	w.WantTree("topic", pull.HeadCommit, change{Write: files{"first": "1\n", "second": "2\n"}})
	comments := w.Repo.Comments(pull.Number)
	equal(t, "comments", len(comments), 2)
	contains(t, "the comments", comments[0].Body+comments[1].Body, "`first`", "`second`")
}

const findings = `{"description": "One real bug.", "comments": [
	{"path": "a", "line": 2, "body": "Off by one.", "suggestion": "three"},
	{"path": "untouched", "line": 40, "body": "This caller breaks."}]}`

func TestReviewLandsThoughGitHubRefusesAnAnchor(t *testing.T) {
	w := newWorld(t, files{"a": "1\n2\n"})
	pull := w.OpenPull(change{Write: files{"a": "1\ntwo\n"}})
	w.Answers("true", findings)
	w.GitHub.Inject(fakegithub.CreateReview, fakegithub.Fault{Status: http.StatusUnprocessableEntity, Message: "Line could not be resolved"})

	w.OnPullRequest(pull, inputs{"mode": "review"}).Succeeds()

	contains(t, "the review", w.Repo.Reviews(pull.Number)[0].Body, "Off by one.")
	equal(t, "comments", len(w.Repo.Comments(pull.Number)), 0)
}

func TestFixCI(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	pull := w.OpenPull(change{Write: files{"a": "broken\n"}})
	w.Says(pull.Number, "/agent fix-ci").Succeeds()
	contains(t, "the reply", w.LastReply(pull.Number), "nothing to fix")
	equal(t, "model requests", len(w.Model.Requests()), 0)

	log := strings.Repeat("2026-01-01T00:00:00.0000000Z downloading a package\n", 20_000) +
		"2026-01-01T00:00:01.0000000Z AssertionError: a is broken\n2026-01-01T00:00:01.0000000Z ##[error]Process completed with exit code 1.\n"
	failed := w.Repo.AddRun(fakegithub.Run{Pull: pull.Number, Jobs: []fakegithub.Job{{Name: "test", FailedStep: "Run tests", Log: log}}})
	w.Answers("echo mended > a", `{}`)
	w.Says(pull.Number, "/agent fix-ci").Succeeds()

	w.WantTree("topic", pull.HeadCommit, change{Write: files{"a": "mended\n"}})
	contains(t, "the prompt", w.prompted(), "AssertionError: a is broken")
	if noise := strings.Count(w.prompted(), "downloading a package"); noise > 500 {
		t.Errorf("the prompt has %d lines of noise", noise)
	}

	w.Answers("true", `{"description": "Flaky."}`)
	w.action(w.On(failed, inputs{"prompt": "Why did it fail?", "mode": "ask"})).Succeeds()
	contains(t, "the prompt on workflow_run", w.prompted(), "AssertionError: a is broken")
}

// conflicting is a pull request whose base has since changed the same line, and more, in many commits.
func conflicting(t *testing.T, laterCommits int, onBase files) (*world, fakegithub.Pull) {
	w := newWorld(t, files{"a": "a\n", ".github/glovebox.yml": "defaults:\n  only: [a]\n"})
	pull := w.OpenPull(change{Write: files{"a": "topic\n"}})
	for i := range laterCommits {
		w.Repo.Commit("main", change{Write: files{"other": fmt.Sprintln(i)}})
	}
	w.Repo.Commit("main", change{Write: onBase})
	w.CheckOut(fakegithub.CheckoutOptions{})
	return w, pull
}

func TestResolve(t *testing.T) {
	harness.BothWays(t, func(t *testing.T, sign string) {
		laterCommits := 1
		if sign == "false" {
			laterCommits = 40 // The first fetch of the base then falls short of the merge base.
		}
		w, pull := conflicting(t, laterCommits, files{"a": "main\n"})
		resolve := func() *run {
			return w.action(w.On(w.Repo.Comment(pull.Number, owner, "/agent resolve"), inputs{"sign-commits": sign}))
		}
		w.Answers("true", `{"description": "All resolved."}`)
		resolve().Fails(contract.CauseGuard, "conflict markers remain in `a`")
		equal(t, "the pull request's head", w.Repo.Head("topic"), pull.HeadCommit)

		w.Answers(`grep -q '<<<<<<<' a && echo "$(git show HEAD^1:a) and $(git show HEAD^2:a)" > a`, `{}`)
		resolve().Succeeds()

		merge := w.Repo.Show("topic")
		equal(t, "parents", merge.Parents, []string{pull.HeadCommit, w.Head})
		equal(t, "verified", merge.Verified, sign == "true")
		w.WantTree("topic", "main", change{Write: files{"a": "topic and main\n"}})

		resolve().Succeeds()
		contains(t, "the reply", w.LastReply(pull.Number), "nothing to resolve")
	})
}

func TestResolveWithoutConflictsSpendsNothing(t *testing.T) {
	w, pull := conflicting(t, 1, files{"b": "b\n"})

	w.Says(pull.Number, "/agent resolve").Succeeds()

	equal(t, "parents", w.Repo.Show("topic").Parents, []string{pull.HeadCommit, w.Head})
	w.WantTree("topic", "main", change{Write: files{"a": "topic\n"}})
	equal(t, "model requests", len(w.Model.Requests()), 0)
}

func TestResolveCatchesWorkflowChangeBeforeSpending(t *testing.T) {
	w, pull := conflicting(t, 1, files{"a": "main\n", ".github/workflows/ci.yml": "on: push\n"})

	w.Says(pull.Number, "/agent resolve").Fails(contract.CausePublish, ".github/workflows/ci.yml", "`workflows` permission")

	equal(t, "model requests", len(w.Model.Requests()), 0)
}

func forked(t *testing.T, editable bool) (*world, *fakegithub.Repo, fakegithub.Pull) {
	w := newWorld(t, files{"a": "a\n"})
	fork := w.Repo.Fork("outsider")
	fork.Commit("main", change{Write: files{"a": "fork\n"}})
	return w, fork, w.Repo.OpenPull(fakegithub.Pull{HeadRepo: fork, Head: "main", Title: "From a fork", MaintainerCanModify: editable})
}

func TestForkGetsCommitIfItAllows(t *testing.T) {
	w, fork, pull := forked(t, true)

	w.action(w.On(w.Repo.Comment(pull.Number, owner, "/agent"), inputs{"agent": "command", "prompt": "cp a b"})).Succeeds()

	equal(t, "the fork", fork.Files("main"), files{"a": "fork\n", "b": "fork\n"})
	equal(t, "our own main", w.Repo.Head("main"), w.Head)
}

func TestForkThatDoesNotAllowGetsBranch(t *testing.T) {
	w, fork, pull := forked(t, false)

	p := w.action(w.On(w.Repo.Comment(pull.Number, owner, "/agent"), inputs{"agent": "command", "prompt": "cp a b"})).Succeeds()

	branch := p.Outputs()["branch"]
	w.WantTree(branch, pull.HeadCommit, change{Write: files{"b": "fork\n"}})
	equal(t, "both mains", []string{fork.Head("main"), w.Repo.Head("main")}, []string{pull.HeadCommit, w.Head})
	contains(t, "the reply", w.LastReply(pull.Number), "does not allow edits", "git pull "+w.Repo.URL+" "+branch)
}

func TestForkPushedToAfterCommandIsRefused(t *testing.T) {
	w, fork, pull := forked(t, true)
	w.Answers("cat a", findings)
	asked := w.Repo.Comment(pull.Number, owner, "/agent review")
	fork.Commit("main", change{Write: files{"a": "unseen\n"}})

	w.action(w.On(asked, nil)).Fails(contract.CauseSettings, "pushed to after this command")
	equal(t, "model requests", len(w.Model.Requests()), 0)

	w.Says(pull.Number, "/agent review").Succeeds()
	equal(t, "the reviewed commit", w.Repo.Reviews(pull.Number)[0].Commit, fork.Head("main"))
}

func TestForkWithoutSecretsIsSkipped(t *testing.T) {
	w, _, pull := forked(t, true)

	w.wantSkipped(w.OnPullRequest(pull, inputs{"mode": "review", "anthropic-api-key": ""}), "comes from a fork")

	w.Answers("true", findings)
	w.CheckOut(fakegithub.CheckoutOptions{})
	target := w.Repo.PullEvent(pull.Number, "opened", owner)
	target.Name = "pull_request_target"
	w.action(w.On(target, inputs{"mode": "review"})).Succeeds()
	equal(t, "reviews", len(w.Repo.Reviews(pull.Number)), 1)
}

func TestCommandsThatDoNotFitTheThreadSaySo(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.Says(w.OpenIssue("Text"), "/agent resolve").Fails(contract.CauseSettings, "for a pull request")

	pull := w.OpenPull(change{Write: files{"a": "topic\n"}})
	w.Repo.ClosePull(pull.Number)
	w.Says(pull.Number, "/agent fix it").Fails(contract.CausePublish, "is closed")
}

func TestPullRequestThatIsMergedDuringTheRun(t *testing.T) {
	w := newWorld(t, files{configFile: "tasks:\n  edit: {agent: command, prompt: echo x >> notes}\n"})
	pull := w.OpenPull(change{Write: files{"a": "a\n"}})
	const warning = "merged or closed during the run"
	lacks(t, "the summary", w.Says(pull.Number, "/agent run edit").Succeeds().Summary(), warning)

	w.GitHub.Before(fakegithub.UpdateRef, func() { w.Repo.MergePull(pull.Number) })
	w.Says(pull.Number, "/agent run edit").Succeeds()

	equal(t, "notes", w.Repo.Files("topic")["notes"], "x\nx\n")
	contains(t, "the reply", w.LastReply(pull.Number), warning, "/compare/main...topic")
}

func TestPullRequestThatMovesASubmoduleGetsNoCommitForAnAnswer(t *testing.T) {
	w := newWorld(t, files{".gitmodules": "[submodule \"lib\"]\n\tpath = lib\n\turl = ../lib\n", configFile: "tasks:\n  look: {agent: command, prompt: ls}\n"})
	for i, branch := range []string{"main", "topic"} {
		w.Git("update-index", "--add", "--cacheinfo", fmt.Sprintf("160000,%040d,lib", i+1))
		w.Git("commit", "-qm", "Move the library")
		w.Git("push", "-q", "origin", "HEAD:refs/heads/"+branch)
	}
	pull := w.Repo.OpenPull(fakegithub.Pull{Head: "topic", Title: "A topic"})

	p := w.Says(pull.Number, "/agent run look").Succeeds()

	equal(t, "changed", p.Outputs()["changed"], "false")
	equal(t, "topic", w.Repo.Head("topic"), pull.HeadCommit)
}

func TestFullCloneStaysFullThoughItsBaseHasMovedOn(t *testing.T) {
	w := newWorld(t, files{configFile: "tasks:\n  count: {agent: command, prompt: git rev-list --count HEAD > commits}\n"})
	w.Repo.Commit("main", change{Write: files{"a": "1\n"}})
	w.CheckOut(fakegithub.CheckoutOptions{Full: true})
	pull := w.OpenPull(change{Write: files{"b": "b\n"}})
	w.Repo.Commit("main", change{Write: files{"a": "2\n"}})

	w.Says(pull.Number, "/agent run count").Succeeds()

	equal(t, "commits that the agent saw", w.Repo.Files("topic")["commits"], "3\n")
	equal(t, "shallow", w.Git("rev-parse", "--is-shallow-repository"), "false")
}

func TestDependencyBotsPullRequestIsSkippedUnlessAllowed(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	opened := w.Repo.PullEvent(w.OpenPull(change{Write: files{"a": "b\n"}}).Number, "opened", "dependabot[bot]")
	given := inputs{"agent": "command", "prompt": "true"}

	wantIdle(w.action(w.On(opened, given)), "add it to `allow-bots`")

	given["allow-bots"] = "dependabot[bot]"
	equal(t, "status", w.action(w.On(opened, given)).Succeeds().Outputs()["status"], "success")
}

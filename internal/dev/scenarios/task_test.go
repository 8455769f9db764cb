package scenarios

import (
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	taskBranch = "glovebox/task/sync"
	// syncTask keeps the file copy equal to the file source.
	syncTask = "version: 1\ntasks:\n  sync:\n    schedule: '0 6 * * 1'\n    agent: command\n    prompt: cp source copy\n"
)

// due runs a task as a scheduled workflow does, on a fresh checkout.
func (w *world) due(task string, given inputs) *run {
	w.CheckOut(fakegithub.CheckoutOptions{})
	s := w.Step(given)
	s.Event, s.Payload, s.Inputs["task"] = "schedule", []byte(`{"schedule": "0 6 * * 1"}`), task
	return w.action(s)
}

// writes counts the calls that change something on GitHub.
func (w *world) writes() int {
	return len(w.GitHub.Calls(fakegithub.GitPush, fakegithub.CreateRef, fakegithub.UpdateRef, fakegithub.CreatePull, fakegithub.UpdatePull,
		fakegithub.CreateComment, fakegithub.CreateIssue, fakegithub.AddLabels, fakegithub.RequestReviewers))
}

// wantQuiet runs the task, and checks that it succeeds without a write.
func (w *world) wantQuiet(task, saying string) {
	w.T.Helper()
	before := w.writes()
	contains(w.T, "the summary", w.due(task, nil).Succeeds().Summary(), saying)
	equal(w.T, "writes", w.writes(), before)
}

func wantIdle(p *run, reason string) {
	p.T.Helper()
	equal(p.T, "status", p.Succeeds().Outputs()["status"], "skipped")
	contains(p.T, "the reason", p.Outputs()["summary"], reason)
}

func TestTaskKeepsOnePullRequestFresh(t *testing.T) {
	t.Parallel()
	for name, sign := range map[string]string{"signed": "true", "pushed": "false"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{configFile: syncTask + "    sign-commits: " + sign + "\n", "source": "1\n", "copy": "0\n"})
			onMain := func(content files) string { return w.Repo.Commit("main", change{Write: content}) }

			w.due("Sync", nil).Succeeds()
			equal(t, "branch", w.OnlyPull().Head, taskBranch)
			contains(t, "the pull request", w.OnlyPull().Body, "kept fresh")

			onMain(files{"unrelated": "x\n"})
			w.wantQuiet("sync", "came to the same change as [pull request #1]")

			base := onMain(files{"source": "2\n"})
			w.due("sync", inputs{"title": "Copy version 2"}).Succeeds()
			pull := w.OnlyPull()
			equal(t, "title", pull.Title, "Copy version 2")
			equal(t, "parents", w.Repo.Show(pull.HeadCommit).Parents, []string{base})
			equal(t, "signed", w.Repo.Show(pull.HeadCommit).Verified, sign == "true")
			w.WantTree(pull.HeadCommit, "main", change{Write: files{"copy": "2\n"}})

			onMain(files{"copy": "2\n"})
			w.due("sync", nil).Succeeds()
			equal(t, "closed", w.OnlyPull().Closed, true)
			contains(t, "the comment", w.LastReply(1), "no longer needed")
			equal(t, "branches", w.Repo.Branches(), []string{"main"})

			onMain(files{"copy": "0\n"}) // what it withdrew itself was not declined
			equal(t, "pull request", w.due("sync", nil).Succeeds().Outputs()["pull-request-number"], "2")
		})
	}
}

func TestTaskDoesNotProposeADeclinedChangeAgain(t *testing.T) {
	const lines = "a\nb\nc\nd\ne\n"
	w := newWorld(t, files{configFile: syncTask, "source": lines + "1\n", "copy": lines + "0\n"})
	w.due("sync", nil).Succeeds()
	w.Repo.ClosePull(1)

	w.Repo.Commit("main", change{Write: files{"source": "new\n" + lines + "1\n", "copy": "new\n" + lines + "0\n"}})
	w.wantQuiet("sync", "declined in [pull request #1]")

	w.Repo.Commit("main", change{Write: files{"source": "2\n"}})
	equal(t, "another change's pull request", w.due("sync", nil).Succeeds().Outputs()["pull-request-number"], "2")

	w.Repo.MergePull(2)
	w.Repo.Commit("main", change{Write: files{"copy": "new\n" + lines + "0\n"}})
	equal(t, "a merged change's next pull request", w.due("sync", nil).Succeeds().Outputs()["pull-request-number"], "3")
}

func TestTaskKeepsAPersonsCommit(t *testing.T) {
	w := newWorld(t, files{configFile: syncTask, "source": "1\n", "copy": "0\n"})
	w.due("sync", nil).Succeeds()
	theirs := w.Repo.Commit(taskBranch, change{Write: files{"source": "theirs\n"}})

	w.due("sync", nil).Succeeds()
	ours := w.OnlyPull().HeadCommit
	equal(t, "parents", w.Repo.Show(ours).Parents, []string{theirs})

	w.Repo.Commit("main", change{Write: files{"copy": "1\n"}})
	w.wantQuiet("sync", "no changes")
	equal(t, "closed", w.OnlyPull().Closed, false)

	w.Repo.ClosePull(1)
	w.Repo.Commit("main", change{Write: files{"source": "2\n"}})
	equal(t, "the next branch", w.due("sync", nil).Succeeds().Outputs()["branch"], taskBranch+".2")
	equal(t, "their branch", w.Repo.Head(taskBranch), ours)
}

func TestTaskForcesOnlyWithALease(t *testing.T) {
	w := newWorld(t, files{configFile: syncTask, "source": "1\n", "copy": "0\n"})
	w.due("sync", nil).Succeeds()
	w.Repo.Commit("main", change{Write: files{"source": "2\n"}})
	var theirs string
	w.GitHub.Before(fakegithub.GitPush, func() { theirs = w.Repo.Commit(taskBranch, change{Write: files{"note": "mine\n"}}) })

	p := w.due("sync", nil).Succeeds()

	equal(t, "the task's branch", w.Repo.Head(taskBranch), theirs)
	contains(t, "the summary", p.Summary(), "newer commits which conflict")
	w.WantTree(p.Outputs()["branch"], "main", change{Write: files{"copy": "2\n"}})
}

func TestTaskLeavesItsPullRequestWhileItsChangeFails(t *testing.T) {
	w := newWorld(t, files{configFile: syncTask + "    verify: [test -e fine]\n", "source": "1\n", "copy": "0\n"})
	w.due("sync", nil).Fails(contract.CauseVerify)
	draft := w.OnlyPull()
	equal(t, "draft", draft.Draft, true)

	w.Repo.Commit("main", change{Write: files{"source": "2\n"}})
	contains(t, "the patch", w.due("sync", nil).Fails(contract.CauseVerify).Patch(), "+2")
	equal(t, "branches", w.Repo.Branches(), []string{taskBranch, "main"})
	equal(t, "head", w.OnlyPull().HeadCommit, draft.HeadCommit)

	w.Repo.Commit("main", change{Write: files{"source": "1\n", "fine": "\n"}})
	w.due("sync", nil).Succeeds()
	equal(t, "draft", w.OnlyPull().Draft, false)
	lacks(t, "the pull request", w.OnlyPull().Body, "fails verification")
}

func TestOpenTaskPullRequestsAreCapped(t *testing.T) {
	config := syncTask + "  other: {agent: command, prompt: echo x > other}\ndefaults:\n  max-open-pull-requests: 1\n"
	w := newWorld(t, files{configFile: config, "source": "1\n", "copy": "0\n"})
	w.Repo.Commit("forged", change{Write: files{"x": "x\n"}})
	w.Repo.OpenPull(fakegithub.Pull{Head: "forged", Body: `<!-- glovebox:v1 {"task":"sync"} -->`})
	equal(t, "branch", w.due("sync", nil).Succeeds().Outputs()["branch"], taskBranch)

	wantIdle(w.due("other", nil), "max-open-pull-requests")

	w.Repo.ClosePull(2)
	equal(t, "pull request", w.due("other", nil).Succeeds().Outputs()["pull-request-number"], "3")
}

func TestFailingTaskPausesItself(t *testing.T) {
	w := newWorld(t, files{configFile: syncTask, "copy": "0\n"})
	fail := func(times int) {
		for range times {
			w.due("sync", nil).Fails(contract.CauseAgent)
		}
	}
	fail(2)
	w.due("sync", inputs{"prompt": "true"}).Succeeds()
	fail(2)
	equal(t, "issues", len(w.Repo.Issues()), 0)

	fail(1)
	wantIdle(w.due("sync", nil), "paused")
	issues := w.Repo.Issues()
	equal(t, "issues", len(issues), 1)
	contains(t, "the issue", issues[0].Title+issues[0].Body, "paused the task sync", "3 times in a row", "exited with")
	equal(t, "refs", len(w.Repo.Refs("refs/glovebox/")), 0)

	w.action(w.Step(inputs{"task": "sync"})).Fails(contract.CauseAgent) // by hand
	equal(t, "closed", w.Repo.Issues()[0].Closed, false)
	w.action(w.Step(inputs{"task": "sync", "prompt": "true"})).Succeeds()
	equal(t, "closed", w.Repo.Issues()[0].Closed, true)
	fail(1)
}

func TestStepsShareAWorkspaceAndPassOnTheirSummaries(t *testing.T) {
	w := newWorld(t, files{"version": "1\n", "user": "1\n", configFile: `version: 1
tasks:
  bump:
    precheck: touch by-precheck; grep -q 1 version
    verify: [cmp version user]
    steps:
      - {name: Bump, agent: command, prompt: "echo 2 > version; echo raised to two"}
      - {name: Mend, prompt: Mend what broke.}
`})
	w.Answers("cp version user", `{"title": "Move to version 2", "description": "Both moved."}`)

	p := w.due("bump", nil).Succeeds()

	pull := w.OnlyPull()
	w.WantTree(pull.HeadCommit, "main", change{Write: files{"version": "2\n", "user": "2\n"}})
	equal(t, "title", pull.Title, "Move to version 2")
	equal(t, "verified", p.Outputs()["verified"], "true")
	contains(t, "the pull request", pull.Body, "1. Bump (", "2. Mend (Claude Code")
	contains(t, "the prompt", w.prompted(), "Mend what broke.", "raised to two")

	w.Answers("git apply --include=user ~/.glovebox/open-proposal.patch", `{"title": "Other words"}`)
	w.wantQuiet("bump", "the same change")

	w.Repo.MergePull(1)
	w.Script()
	wantIdle(w.due("bump", nil), "found nothing to do")
	w.due("bump", inputs{"precheck": "no-such-program"}).Fails(contract.CauseSetup, "`precheck` command exited with 127")
	equal(t, "model requests", len(w.Model.Requests()), 0)
}

func TestStepsShareTheBudget(t *testing.T) {
	w := newWorld(t, files{configFile: "version: 1\ntasks:\n  two:\n    steps: [{prompt: First.}, {agent: codex, prompt: Second.}]\n"})
	w.Script(step{Shell: "echo x >> made"}, step{Say: "Done."})
	withTurns := func(limit string) *run {
		return w.action(w.Step(inputs{
			"task": "two", "max-turns": limit, "openai-api-key": modelKey, "model-url": "anthropic=" + w.ModelURL + "\nopenai=" + w.ModelURL,
		}))
	}

	p := withTurns("3").Fails(contract.CauseMaxTurns, `in the step "step 2"`)
	equal(t, "lines made", strings.Count(p.Patch(), "+x"), 2)

	equal(t, "turns", withTurns("4").Succeeds().Result().Turns, 4)
}

func TestApprovalNeedsTheBot(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})

	w.action(w.Scripted("echo b > b", inputs{"approval": "required"})).Fails(contract.CauseSettings, "needs the bot", "publish: summary")
	w.WantNothingPushed()

	w.action(w.Scripted("echo b > b", inputs{"approval": "required", "publish": "summary"})).Succeeds()
}

func TestTaskWhosePullRequestEndsDuringTheRun(t *testing.T) {
	w := newWorld(t, files{configFile: syncTask, "source": "1\n", "copy": "0\n"})
	// A run lists the open pull requests, and then fetches the task's branch.
	meanwhile := func(do func()) {
		w.GitHub.Before(fakegithub.ListPulls, func() { w.GitHub.Before(fakegithub.GitFetch, do) })
	}
	w.due("sync", nil).Succeeds()
	first := w.OnlyPull()

	w.Repo.Commit("main", change{Write: files{"source": "2\n"}})
	meanwhile(func() { w.Repo.ClosePull(1) })
	equal(t, "another change's pull request", w.due("sync", nil).Succeeds().Outputs()["pull-request-number"], "2")
	equal(t, "the closed one's description", w.Repo.Pulls()[0].Body, first.Body)

	meanwhile(func() { w.Repo.ClosePull(2) })
	w.wantQuiet("sync", "declined in [pull request #2]")
}

func TestTaskOutlivesAChangeToAWorkflow(t *testing.T) {
	const workflow = ".github/workflows/ci.yml"
	w := newWorld(t, files{configFile: syncTask, workflow: "# 1\n", "source": "1\n", "copy": "0\n"})
	w.due("sync", nil).Succeeds()

	w.Repo.Commit("main", change{Write: files{workflow: "# 2\n", "source": "2\n"}})
	w.due("sync", inputs{"prompt": "echo x >> " + workflow, "protect": "!.github/workflows"}).Fails(contract.CausePublish, "workflows: write")
	equal(t, "closed for a change that cannot be pushed", w.OnlyPull().Closed, false)

	equal(t, "pull request", w.due("sync", nil).Succeeds().Outputs()["pull-request-number"], "2")
	equal(t, "closed", w.Repo.Pulls()[0].Closed, true)
	contains(t, "the comment", w.LastReply(1), "A new pull request")
	w.WantTree(taskBranch, "main", change{Write: files{"copy": "2\n"}})

	w.Repo.MergePull(2) // which leaves the branch
	w.Repo.Commit("main", change{Write: files{workflow: "# 3\n", "source": "3\n"}})
	equal(t, "pull request", w.due("sync", nil).Succeeds().Outputs()["pull-request-number"], "3")
}

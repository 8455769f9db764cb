package scenarios

import (
	"testing"

	"github.com/glovebox/glovebox/internal/dev/harness"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const ciWorkflow = ".github/workflows/ci.yml"

// workflowChangesDuringRun has a workflow and these files change on main, just before the next run pushes.
func (w *world) workflowChangesDuringRun(also files) {
	also[ciWorkflow] = "# changed meanwhile\n"
	w.duringRun(func() { w.Repo.Commit("main", change{Write: also}) })
}

func TestChangeIsReplayedWhenAWorkflowChangesOnItsBase(t *testing.T) {
	harness.BothWays(t, func(t *testing.T, sign string) {
		w := newWorld(t, files{ciWorkflow: "# 1\n"})
		if sign == "true" {
			w.enforce(ruleset{Rules: []string{"required_signatures"}})
		}
		w.workflowChangesDuringRun(files{"later": "only on the new tip\n"})

		p := w.action(w.Scripted("echo b > b", inputs{"sign-commits": sign, "verify": "cat b later || true"})).Succeeds()

		commit := w.Repo.Show(w.OnlyPull().HeadCommit)
		equal(t, "parents", commit.Parents, []string{w.Repo.Head("main")})
		equal(t, "signed", commit.Verified, sign == "true")
		w.WantTree(commit.ID, "main", change{Write: files{"b": "b\n"}})
		contains(t, "the log", p.Text(), "only on the new tip")
		contains(t, "the summary", p.Summary(), "A workflow changed on `main`")
	})
}

func TestReplayedChangeThatFailsIsADraft(t *testing.T) {
	w := newWorld(t, files{ciWorkflow: "# 1\n"})
	w.workflowChangesDuringRun(files{"later": "x\n"})

	p := w.action(w.Scripted("echo b > b", inputs{"verify": "test ! -e later -o ! -e b"})).Fails(contract.CauseVerify)

	equal(t, "draft", w.OnlyPull().Draft, true)
	equal(t, "verified", p.Outputs()["verified"], "false")
}

func TestChangeThatCannotBeReplayedKeepsItsPatch(t *testing.T) {
	w := newWorld(t, files{ciWorkflow: "# 1\n", "a": "a\n"})
	w.workflowChangesDuringRun(files{"a": "theirs\n"})

	p := w.action(w.Scripted("echo ours > a", nil)).Fails(contract.CausePublish, "a workflow has changed on main", "conflicts")

	contains(t, "the patch", p.Patch(), "+ours")
	equal(t, "branches", w.Repo.Branches(), []string{"main"})
}

func TestReplayDropsNoCommitOfAnEarlierStep(t *testing.T) {
	w := newWorld(t, files{ciWorkflow: "# 1\n"})
	w.Git("commit", "--allow-empty", "-m", "An earlier step")
	w.workflowChangesDuringRun(files{})

	p := w.action(w.Scripted("echo b > b", nil)).Fails(contract.CausePublish, "workflows: write")

	contains(t, "the patch", p.Patch(), "+b")
}

func TestReplayFindsTheChangeOnTheBase(t *testing.T) {
	w := newWorld(t, files{ciWorkflow: "# 1\n"})
	w.workflowChangesDuringRun(files{"b": "b\n"})

	p := w.action(w.Scripted("echo b > b", nil)).Succeeds()

	contains(t, "the summary", p.Summary(), "`main` has gained this change")
	equal(t, "branches", w.Repo.Branches(), []string{"main"})
}

func TestReplayedTaskStaysItsOwn(t *testing.T) {
	harness.BothWays(t, func(t *testing.T, sign string) {
		w := newWorld(t, files{configFile: syncTask + "    sign-commits: " + sign + "\n", ciWorkflow: "# 1\n", "source": "1\n", "copy": "0\n"})
		w.workflowChangesDuringRun(files{})
		w.due("sync", nil).Succeeds()
		equal(t, "parents", w.Repo.Show(taskBranch).Parents, []string{w.Repo.Head("main")})
		w.wantQuiet("sync", "the same change")

		// The open pull request's workflows, those that the run starts from, and the base's are now all different.
		w.Repo.Commit("main", change{Write: files{ciWorkflow: "# 2\n", "source": "2\n"}})
		w.duringRun(func() { w.Repo.Commit("main", change{Write: files{ciWorkflow: "# 3\n"}}) })
		w.due("sync", nil).Succeeds()
		equal(t, "parents", w.Repo.Show(taskBranch).Parents, []string{w.Repo.Head("main")})
		w.WantTree(taskBranch, "main", change{Write: files{"copy": "2\n"}})
	})
}

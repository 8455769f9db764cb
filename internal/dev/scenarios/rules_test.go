package scenarios

import (
	"net/http"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/dev/harness"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

type ruleset = fakegithub.Ruleset

func (w *world) enforce(sets ...ruleset) { w.Repo.Configure(fakegithub.Settings{Rulesets: sets}) }

func TestRulesAreFoundBeforeSpending(t *testing.T) {
	t.Parallel()
	toMain := inputs{"publish": "commit"}
	for name, c := range map[string]struct {
		set            ruleset
		refused, works inputs
		reason         string
	}{
		"creation":     {ruleset{Branches: "glovebox/*", Rules: []string{"creation"}}, nil, inputs{"branch": "bots/b"}, "set `branch`"},
		"update":       {ruleset{Rules: []string{"update"}}, toMain, nil, "publish: pull-request"},
		"pull request": {ruleset{Rules: []string{"pull_request"}}, toMain, nil, "through a pull request"},
		"signatures":   {ruleset{Rules: []string{"required_signatures"}}, inputs{"sign-commits": "false"}, nil, "`sign-commits`"},
		"name":         {ruleset{NamePattern: "^(feat|fix)/"}, nil, inputs{"branch": "fix/b"}, "^(feat|fix)/"},
		"end of name":  {ruleset{NamePattern: "[0-9a-f]{8}$"}, inputs{"branch": "b"}, nil, "set `branch`"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n"})
			c.set.Name = "House rules"
			w.enforce(c.set)

			p := w.action(w.Scripted("echo b > b", c.refused)).Fails(contract.CausePublish, "would refuse", "House rules", c.reason)
			lacks(t, "the log", p.Text(), "Running")
			w.WantNothingPushed()

			w.action(w.Scripted("echo b > b", c.works)).Succeeds()
			w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"b": "b\n"}})
		})
	}
}

func TestRulesThatDoNotStopThePushRefuseNothing(t *testing.T) {
	t.Parallel()
	bypassed := ruleset{Rules: []string{"update"}, Bypass: []string{fakegithub.ActionsBot}}
	for name, arrange := range map[string]func(*world){
		"a bypass":      func(w *world) { w.enforce(bypassed) },
		"evaluate mode": func(w *world) { w.enforce(ruleset{Rules: []string{"update"}, Evaluate: true}) },
		"an unreadable ruleset": func(w *world) {
			w.enforce(bypassed)
			w.GitHub.Inject(fakegithub.GetRuleset, fakegithub.Fault{Status: http.StatusForbidden})
		},
		"an old server": func(w *world) {
			w.GitHub.Inject(fakegithub.GetBranchRules, fakegithub.Fault{Status: http.StatusNotFound})
			w.GitHub.Inject(fakegithub.QueryProtection, fakegithub.Fault{Status: http.StatusForbidden})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n"})
			arrange(w)

			w.action(w.Scripted("echo b > b", inputs{"publish": "commit"})).Succeeds()

			w.WantTree("main", w.Head, change{Write: files{"b": "b\n"}})
		})
	}
}

func TestProtectedPullRequestBranchIsFoundBeforeSpending(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	pull := w.OpenPull(change{Write: files{"a": "b\n"}})
	w.Repo.Configure(fakegithub.Settings{Protected: []string{pull.Head}})
	w.Answers("echo c > a", `{}`)

	w.Says(pull.Number, "/agent change it").Fails(contract.CausePublish, "would refuse", "branch protection", "through a pull request")

	equal(t, "model requests", len(w.Model.Requests()), 0)
	w.Says(pull.Number, "/agent ask why").Succeeds()
}

func TestLinearHistoryRefusesOnlyAMerge(t *testing.T) {
	w, pull := conflicting(t, 1, files{"a": "main\n"})
	w.enforce(ruleset{Rules: []string{"required_linear_history"}})
	w.Answers("echo c > a", `{}`)

	w.Says(pull.Number, "/agent resolve").Fails(contract.CausePublish, "would refuse", "merge commits")

	w.Says(pull.Number, "/agent change a").Succeeds()
	equal(t, "a", w.Repo.Files(pull.Head)["a"], "c\n")
}

func TestTaskAddsToItsBranchWhereForceIsForbidden(t *testing.T) {
	w := newWorld(t, files{configFile: syncTask, "source": "1\n", "copy": "0\n"})
	w.enforce(ruleset{Rules: []string{"non_fast_forward"}})
	first := w.due("sync", nil).Succeeds().Outputs()["commit"]

	w.due("sync", inputs{"prompt": "echo 2 > copy"}).Succeeds()

	equal(t, "parents", w.Repo.Show(w.OnlyPull().HeadCommit).Parents, []string{first})
}

func TestBranchNamedGloveboxBlocksNothing(t *testing.T) {
	harness.BothWays(t, func(t *testing.T, sign string) {
		w := newWorld(t, files{"a": "a\n"})
		w.Repo.Commit("glovebox", change{Write: files{"x": "x\n"}})
		branchOf := func(s *run) string { return s.Succeeds().Outputs()["branch"] }
		given := inputs{"sign-commits": sign}

		first := branchOf(w.action(w.Scripted("echo b > b", given)))
		contains(t, "the branch", first, "glovebox-echo-b-b-")
		equal(t, "the same change's branch", branchOf(w.action(w.Scripted("echo b > b", given))), first)

		issue := w.OpenIssue("Add more.")
		for _, script := range []string{"echo c > c", "echo d > d"} {
			given["agent"], given["prompt"] = "command", script
			equal(t, "the issue's branch", branchOf(w.action(w.On(w.Repo.Comment(issue, owner, "/agent"), given))), "glovebox-issue-2")
		}
		equal(t, "pull requests", len(w.Repo.Pulls()), 2)
		w.WantTree("glovebox-issue-2", "main", change{Write: files{"c": "c\n", "d": "d\n"}})
	})
}

func TestNamedBranchThatIsAFolderOfBranches(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.Repo.Commit("docs/old", change{Write: files{"x": "x\n"}})

	p := w.action(w.Scripted("echo b > b", inputs{"branch": "docs"})).Succeeds()

	equal(t, "the branch", w.OnlyPull().Head, "glovebox-docs")
	contains(t, "the log", p.Text(), "docs/old")
}

func TestTaskIsKnownUnderItsOtherName(t *testing.T) {
	config := syncTask + "  other: {agent: command, prompt: echo x > other}\ndefaults:\n  max-open-pull-requests: 1\n"
	w := newWorld(t, files{configFile: config, "source": "1\n", "copy": "0\n"})
	w.Repo.Commit("glovebox/task", change{Write: files{"x": "x\n"}})

	equal(t, "branch", w.due("sync", nil).Succeeds().Outputs()["branch"], "glovebox-task-sync")
	w.wantQuiet("sync", "the same change")
	wantIdle(w.due("other", nil), "max-open-pull-requests")

	w.Repo.ClosePull(1)
	w.wantQuiet("sync", "declined in [pull request #1]")
}

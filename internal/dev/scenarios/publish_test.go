package scenarios

import (
	"net/http"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/dev/harness"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestCommitIsExact(t *testing.T) {
	harness.BothWays(t, func(t *testing.T, sign string) {
		w := newWorld(t, files{"old.txt": "old\n", "run.sh": "true\n", "swap": "file\n", "dir/gone": "x\n"})
		script := `rm -r old.txt swap dir; chmod +x run.sh; ln -s /etc/hosts link; printf '\0\377' > blob; : > empty
			mkdir swap docs; echo in > swap/in; echo now > dir; echo arrow > 'docs/a → b.md'`

		p := w.action(w.Scripted(script, inputs{"publish": "commit", "sign-commits": sign})).Succeeds()

		w.WantTree("main", w.Head, change{
			Write: files{
				"run.sh": "true\n", "link": "/etc/hosts", "blob": "\x00\xff", "empty": "", "swap/in": "in\n", "dir": "now\n", "docs/a → b.md": "arrow\n",
			},
			Modes:  map[string]fakegithub.Mode{"run.sh": fakegithub.Executable, "link": fakegithub.Symlink},
			Delete: []string{"old.txt", "swap", "dir/gone"},
		})
		commit := w.Repo.Show("main")
		equal(t, "verified", commit.Verified, sign == "true")
		equal(t, "parents", commit.Parents, []string{w.Head})
		equal(t, "the commit output", p.Outputs()["commit"], commit.ID)
	})
}

func TestSigningFallsBackToPushWithNotice(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})

	p := w.action(w.Scripted(`echo x > "$(printf 'latin\351')"`, nil)).Succeeds()

	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"latin\xe9": "x\n"}})
	contains(t, "the summary", p.Summary(), "without GitHub's signature", "cannot carry the name")
}

func TestPullRequestSettings(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	develop := w.Repo.Commit("develop", change{Write: files{"a": "develop\n"}})
	w.Repo.Commit("main", change{Write: files{"only-main": "x\n"}})
	w.CheckOut(fakegithub.CheckoutOptions{})
	w.Repo.Configure(fakegithub.Settings{Collaborators: []string{"maintainer"}})
	w.GitHub.Inject(fakegithub.AddLabels, fakegithub.Fault{Status: http.StatusUnprocessableEntity})

	w.action(w.Scripted("test ! -e only-main; echo more >> a", inputs{
		"base": "develop", "branch": "feat/追加-search@x]", "title": "Add more",
		"labels": "chore\r\nbot", "reviewers": "maintainer", "draft": "true",
	})).Succeeds()

	pull := w.OnlyPull()
	w.WantTree(pull.HeadCommit, develop, change{Write: files{"a": "develop\nmore\n"}})
	equal(t, "the pull request", []any{pull.Head, pull.Base, pull.Title, pull.Labels, pull.Reviewers, pull.Draft},
		[]any{"feat/追加-search@x]", "develop", "Add more", []string{"chore", "bot"}, []string{"maintainer"}, true})
}

func TestPublishingTwiceIsHarmless(t *testing.T) {
	harness.BothWays(t, func(t *testing.T, sign string) {
		w := newWorld(t, files{"a": "a\n"})
		run := func() string {
			return w.action(w.Scripted("echo b > b", inputs{"sign-commits": sign})).Succeeds().Outputs()["commit"]
		}
		first := run()
		equal(t, "the second run's commit", run(), first)
		equal(t, "the pull request's head", w.OnlyPull().HeadCommit, first)
	})
}

func TestLostAnswersDuplicateNothing(t *testing.T) {
	harness.BothWays(t, func(t *testing.T, sign string) {
		w := newWorld(t, files{"a": "a\n"})
		for _, op := range []fakegithub.Operation{fakegithub.GitPush, fakegithub.CreateRef, fakegithub.CreatePull} {
			w.GitHub.Inject(op, fakegithub.Fault{Status: http.StatusBadGateway, After: true})
		}
		w.GitHub.Inject(fakegithub.GetRole, fakegithub.Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1"}}})

		w.action(w.Scripted("echo b > b", inputs{"sign-commits": sign})).Succeeds()

		equal(t, "parents", w.Repo.Show(w.OnlyPull().HeadCommit).Parents, []string{w.Head})
		equal(t, "branches", len(w.Repo.Branches()), 2)
	})
}

func TestBaseMovesDuringRun(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.duringRun(func() { w.Repo.Commit("main", change{Write: files{"later": "x\n"}}) })

	w.action(w.Scripted("echo b > b", inputs{"sign-commits": "false"})).Succeeds()

	equal(t, "parents", w.Repo.Show(w.OnlyPull().HeadCommit).Parents, []string{w.Head})
}

func TestPersonPushesDuringRun(t *testing.T) {
	const lines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	harness.BothWays(t, func(t *testing.T, sign string) {
		t.Parallel()
		// Between our last look at the branch and our write to it.
		race := map[string]fakegithub.Operation{"false": fakegithub.GitPush, "true": fakegithub.UpdateRef}[sign]
		t.Run("ours goes on top", func(t *testing.T) {
			w := newWorld(t, files{"a": lines})
			theirs := make(chan string, 1)
			w.GitHub.Before(race, func() {
				theirs <- w.Repo.Commit("main", change{Write: files{"a": strings.Replace(lines, "1", "one", 1)}})
			})

			w.action(w.Scripted("sed -i s/9/nine/ a", inputs{"publish": "commit", "sign-commits": sign})).Succeeds()

			equal(t, "parents", w.Repo.Show("main").Parents, []string{<-theirs})
			equal(t, "a", w.Repo.Files("main")["a"], "one\n2\n3\n4\n5\n6\n7\n8\nnine\n")
		})
		t.Run("a conflict goes to a side branch", func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n"})
			theirs := make(chan string, 1)
			w.GitHub.Before(race, func() { theirs <- w.Repo.Commit("main", change{Write: files{"a": "theirs\n"}}) })

			p := w.action(w.Scripted("echo ours > a", inputs{"publish": "commit", "sign-commits": sign})).Succeeds()

			equal(t, "main", w.Repo.Head("main"), <-theirs)
			w.WantTree(p.Outputs()["branch"], w.Head, change{Write: files{"a": "ours\n"}})
			contains(t, "the summary", p.Summary(), "not on `main`", "conflict", "/compare/main...glovebox/")
		})
	})
}

func TestSideBranchHasTheEvidenceOfItsOwnTree(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.duringRun(func() { w.Repo.Commit("main", change{Write: files{"later": "x\n"}}) })
	w.GitHub.Before(fakegithub.GitPush, func() { w.Repo.Commit("main", change{Write: files{"a": "theirs\n"}}) })

	p := w.action(w.Scripted("echo ours > a", inputs{"publish": "commit", "sign-commits": "false", "verify": "true"})).Succeeds()

	contains(t, "the summary", p.Summary(), "not on `main`", "on the tree `"+w.Repo.Show(p.Outputs()["branch"]).Tree+"`")
}

func TestEarlierStepsCommitIsPushedToo(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.Write(files{"earlier": "x\n"})
	w.Git("add", "earlier")
	w.Git("commit", "-m", "An earlier step")

	w.action(w.Scripted("echo b > b", inputs{"publish": "commit"})).Succeeds()

	equal(t, "parents", w.Repo.Show("main").Parents, []string{w.Git("rev-parse", "HEAD")})
}

func TestEarlierStepsCommitIsKeptWhenTheBranchMoves(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.Write(files{"earlier": "x\n"})
	w.Git("add", "earlier")
	w.Git("commit", "-m", "An earlier step")
	theirs := w.Repo.Commit("main", change{Write: files{"later": "x\n"}})

	p := w.action(w.Scripted("echo b > b", inputs{"publish": "commit"})).Succeeds()

	equal(t, "parents", w.Repo.Show(p.Outputs()["branch"]).Parents, []string{w.Git("rev-parse", "HEAD")})
	equal(t, "main", w.Repo.Head("main"), theirs)
	contains(t, "the summary", p.Summary(), "not on `main`", "an earlier step")
}

func TestTokenThatCannotPushIsRefusedFirst(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	fixDate(w)
	readOnly := w.Repo.Token(fakegithub.Permissions{Contents: fakegithub.Read})

	p := w.action(w.Step(inputs{"prompt": "Fix it.", "github-token": readOnly})).Fails(contract.CausePublish, "cannot push", "contents: write")

	equal(t, "model requests", len(w.Model.Requests()), 0)
	lacks(t, "the log", p.Text(), "Starting the sandbox")

	p = w.action(w.Scripted("echo b > b", inputs{"github-token": readOnly, "publish": "summary"})).Succeeds()
	contains(t, "the summary", p.Summary(), "proposes changes to 1 file", "```diff\ndiff --git a/b b/b")
	w.WantNothingPushed()
}

func TestRefusedPushKeepsPatch(t *testing.T) {
	harness.BothWays(t, func(t *testing.T, sign string) {
		t.Parallel()
		t.Run("branch that is protected during the run", func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n"})
			w.duringRun(func() { w.Repo.Configure(fakegithub.Settings{Protected: []string{"main"}}) })

			p := w.action(w.Scripted("echo b > b", inputs{"publish": "commit", "sign-commits": sign})).
				Fails(contract.CausePublish, "refused the push to main", "publish: pull-request")

			contains(t, "the summary", p.Summary(), p.Outputs()["patch-file"], "+b")
			w.WantNothingPushed()
		})
		t.Run("workflow file", func(t *testing.T) {
			w := newWorld(t, files{".github/workflows/ci.yml": "on: push\n"})
			given := inputs{"protect": "!.github/workflows", "sign-commits": sign}
			const script = "echo '# x' >> .github/workflows/ci.yml"

			p := w.action(w.Scripted(script, given)).Fails(contract.CausePublish, "workflows: write")
			contains(t, "the patch", p.Patch(), "+# x")
			w.WantNothingPushed()

			given["github-token"] = w.Repo.TokenFor("app[bot]", fakegithub.Permissions{
				Contents: fakegithub.Write, PullRequests: fakegithub.Write, Workflows: fakegithub.Write,
			})
			p = w.action(w.Scripted(script, given)).Succeeds()
			equal(t, "author", w.OnlyPull().Author, "app[bot]")
			lacks(t, "the summary", p.Summary(), "holds back CI")
		})
	})
}

func TestForbiddenPullRequestGivesCompareLink(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.Repo.Configure(fakegithub.Settings{ForbidActionsPulls: true})

	p := w.action(w.Scripted("echo b > b", nil)).Succeeds()

	branch := p.Outputs()["branch"]
	w.WantTree(branch, "main", change{Write: files{"b": "b\n"}})
	contains(t, "the summary", p.Summary(), w.Repo.URL+"/compare/main..."+branch, "does not let GitHub Actions open pull requests")
}

func TestSettingsComeFromDefaultBranch(t *testing.T) {
	w := newWorld(t, files{".github/glovebox.yml": "defaults:\n  only: [docs]\n", "a": "a\n"})
	w.Repo.Commit("topic", change{Write: files{".github/glovebox.yml": "defaults:\n  only: ['**']\n"}})
	w.CheckOut(fakegithub.CheckoutOptions{Branch: "topic"})
	onTopic := func(script string) *run {
		s := w.Scripted(script, nil)
		s.Event, s.Ref = "push", "refs/heads/topic"
		return w.action(s)
	}

	onTopic("echo b > a").Fails(contract.CauseGuard, `"a"`, "`only`")
	onTopic("mkdir docs; echo b > docs/b").Succeeds()

	equal(t, "base", w.OnlyPull().Base, "topic")
}

func TestPushIsRepeatedWhenGitHubCouldNotCheckIt(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.Repo.RejectNextPush("Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required.")

	w.action(w.Scripted("echo b > b", inputs{"sign-commits": "false"})).Succeeds()

	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"b": "b\n"}})
	equal(t, "pushes", len(w.GitHub.Calls(fakegithub.GitPush)), 2)
}

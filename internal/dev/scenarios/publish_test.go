package scenarios

import (
	"net/http"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestCommitIsExact(t *testing.T) {
	bothWays(t, func(t *testing.T, sign string) {
		w := newWorld(t, files{"old.txt": "old\n", "run.sh": "true\n", "swap": "file\n", "dir/gone": "x\n"})
		script := `rm -r old.txt swap dir; chmod +x run.sh; ln -s /etc/hosts link; printf '\0\377' > blob; : > empty
			mkdir swap docs; echo in > swap/in; echo now > dir; echo arrow > 'docs/a → b.md'`

		p := w.action(w.scripted(script, inputs{"publish": "commit", "sign-commits": sign})).succeeds()

		w.wantTree("main", w.Head, change{
			Write: files{
				"run.sh": "true\n", "link": "/etc/hosts", "blob": "\x00\xff", "empty": "", "swap/in": "in\n", "dir": "now\n", "docs/a → b.md": "arrow\n",
			},
			Modes:  map[string]fakegithub.Mode{"run.sh": fakegithub.Executable, "link": fakegithub.Symlink},
			Delete: []string{"old.txt", "swap", "dir/gone"},
		})
		commit := w.repo.Show("main")
		equal(t, "verified", commit.Verified, sign == "true")
		equal(t, "parents", commit.Parents, []string{w.Head})
		equal(t, "the commit output", p.outputs()["commit"], commit.ID)
	})
}

func TestSigningFallsBackToPushWithNotice(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})

	p := w.action(w.scripted(`echo x > "$(printf 'latin\351')"`, nil)).succeeds()

	w.wantTree(w.onlyPull().HeadCommit, "main", change{Write: files{"latin\xe9": "x\n"}})
	contains(t, "the summary", p.summary(), "without GitHub's signature", "cannot carry the name")
}

func TestPullRequestSettings(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	develop := w.repo.Commit("develop", change{Write: files{"a": "develop\n"}})
	w.repo.Commit("main", change{Write: files{"only-main": "x\n"}})
	w.checkOut(fakegithub.CheckoutOptions{})
	w.repo.Configure(fakegithub.Settings{Collaborators: []string{"maintainer"}})
	w.github.Inject(fakegithub.AddLabels, fakegithub.Fault{Status: http.StatusUnprocessableEntity})

	w.action(w.scripted("test ! -e only-main; echo more >> a", inputs{
		"base": "develop", "branch": "feat/追加-search@x]", "title": "Add more",
		"labels": "chore\r\nbot", "reviewers": "maintainer", "draft": "true",
	})).succeeds()

	pull := w.onlyPull()
	w.wantTree(pull.HeadCommit, develop, change{Write: files{"a": "develop\nmore\n"}})
	equal(t, "the pull request", []any{pull.Head, pull.Base, pull.Title, pull.Labels, pull.Reviewers, pull.Draft},
		[]any{"feat/追加-search@x]", "develop", "Add more", []string{"chore", "bot"}, []string{"maintainer"}, true})
}

func TestPublishingTwiceIsHarmless(t *testing.T) {
	bothWays(t, func(t *testing.T, sign string) {
		w := newWorld(t, files{"a": "a\n"})
		run := func() string {
			return w.action(w.scripted("echo b > b", inputs{"sign-commits": sign})).succeeds().outputs()["commit"]
		}
		first := run()
		equal(t, "the second run's commit", run(), first)
		equal(t, "the pull request's head", w.onlyPull().HeadCommit, first)
	})
}

func TestLostAnswersDuplicateNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, sign string) {
		w := newWorld(t, files{"a": "a\n"})
		for _, op := range []fakegithub.Operation{fakegithub.GitPush, fakegithub.CreateRef, fakegithub.CreatePull} {
			w.github.Inject(op, fakegithub.Fault{Status: http.StatusBadGateway, After: true})
		}
		w.github.Inject(fakegithub.GetRole, fakegithub.Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1"}}})

		w.action(w.scripted("echo b > b", inputs{"sign-commits": sign})).succeeds()

		equal(t, "parents", w.repo.Show(w.onlyPull().HeadCommit).Parents, []string{w.Head})
		equal(t, "branches", len(w.repo.Branches()), 2)
	})
}

func TestBaseMovesDuringRun(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.duringRun(func() { w.repo.Commit("main", change{Write: files{"later": "x\n"}}) })

	w.action(w.scripted("echo b > b", inputs{"sign-commits": "false"})).succeeds()

	equal(t, "parents", w.repo.Show(w.onlyPull().HeadCommit).Parents, []string{w.Head})
}

func TestPersonPushesDuringRun(t *testing.T) {
	const lines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	bothWays(t, func(t *testing.T, sign string) {
		t.Parallel()
		// Between our last look at the branch and our write to it.
		race := map[string]fakegithub.Operation{"false": fakegithub.GitPush, "true": fakegithub.UpdateRef}[sign]
		t.Run("ours goes on top", func(t *testing.T) {
			w := newWorld(t, files{"a": lines})
			theirs := make(chan string, 1)
			w.github.Before(race, func() {
				theirs <- w.repo.Commit("main", change{Write: files{"a": strings.Replace(lines, "1", "one", 1)}})
			})

			w.action(w.scripted("sed -i s/9/nine/ a", inputs{"publish": "commit", "sign-commits": sign})).succeeds()

			equal(t, "parents", w.repo.Show("main").Parents, []string{<-theirs})
			equal(t, "a", w.repo.Files("main")["a"], "one\n2\n3\n4\n5\n6\n7\n8\nnine\n")
		})
		t.Run("a conflict goes to a side branch", func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n"})
			theirs := make(chan string, 1)
			w.github.Before(race, func() { theirs <- w.repo.Commit("main", change{Write: files{"a": "theirs\n"}}) })

			p := w.action(w.scripted("echo ours > a", inputs{"publish": "commit", "sign-commits": sign})).succeeds()

			equal(t, "main", w.repo.Head("main"), <-theirs)
			w.wantTree(p.outputs()["branch"], w.Head, change{Write: files{"a": "ours\n"}})
			contains(t, "the summary", p.summary(), "not on `main`", "conflict", "/compare/main...glovebox/")
		})
	})
}

func TestEarlierStepsCommitIsPushedToo(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.write(files{"earlier": "x\n"})
	w.git("add", "earlier")
	w.git("commit", "-m", "An earlier step")

	w.action(w.scripted("echo b > b", inputs{"publish": "commit"})).succeeds()

	equal(t, "parents", w.repo.Show("main").Parents, []string{w.git("rev-parse", "HEAD")})
}

func TestTokenThatCannotPushIsRefusedFirst(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	fixDate(w)
	readOnly := w.repo.Token(fakegithub.Permissions{Contents: fakegithub.Read})

	p := w.action(w.step(inputs{"prompt": "Fix it.", "github-token": readOnly})).fails(contract.CausePublish, "cannot push", "contents: write")

	equal(t, "model requests", len(w.Model.Requests()), 0)
	lacks(t, "the log", p.text(), "Starting the sandbox")

	p = w.action(w.scripted("echo b > b", inputs{"github-token": readOnly, "publish": "summary"})).succeeds()
	contains(t, "the summary", p.summary(), "proposes changes to 1 file", "```diff\ndiff --git a/b b/b")
	w.wantNothingPushed()
}

func TestRefusedPushKeepsPatch(t *testing.T) {
	bothWays(t, func(t *testing.T, sign string) {
		t.Parallel()
		t.Run("branch that is protected during the run", func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n"})
			w.duringRun(func() { w.repo.Configure(fakegithub.Settings{Protected: []string{"main"}}) })

			p := w.action(w.scripted("echo b > b", inputs{"publish": "commit", "sign-commits": sign})).
				fails(contract.CausePublish, "refused the push to main", "publish: pull-request")

			contains(t, "the summary", p.summary(), p.outputs()["patch-file"], "+b")
			w.wantNothingPushed()
		})
		t.Run("workflow file", func(t *testing.T) {
			w := newWorld(t, files{".github/workflows/ci.yml": "on: push\n"})
			given := inputs{"protect": "!.github/workflows", "sign-commits": sign}
			const script = "echo '# x' >> .github/workflows/ci.yml"

			p := w.action(w.scripted(script, given)).fails(contract.CausePublish, "workflows: write")
			contains(t, "the patch", p.patch(), "+# x")
			w.wantNothingPushed()

			given["github-token"] = w.repo.TokenFor("app[bot]", fakegithub.Permissions{
				Contents: fakegithub.Write, PullRequests: fakegithub.Write, Workflows: fakegithub.Write,
			})
			p = w.action(w.scripted(script, given)).succeeds()
			equal(t, "author", w.onlyPull().Author, "app[bot]")
			lacks(t, "the summary", p.summary(), "holds back CI")
		})
	})
}

func TestForbiddenPullRequestGivesCompareLink(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.repo.Configure(fakegithub.Settings{ForbidActionsPulls: true})

	p := w.action(w.scripted("echo b > b", nil)).succeeds()

	branch := p.outputs()["branch"]
	w.wantTree(branch, "main", change{Write: files{"b": "b\n"}})
	contains(t, "the summary", p.summary(), w.repo.URL+"/compare/main..."+branch, "does not let GitHub Actions open pull requests")
}

func TestSettingsComeFromDefaultBranch(t *testing.T) {
	w := newWorld(t, files{".github/glovebox.yml": "defaults:\n  only: [docs]\n", "a": "a\n"})
	w.repo.Commit("topic", change{Write: files{".github/glovebox.yml": "defaults:\n  only: ['**']\n"}})
	w.checkOut(fakegithub.CheckoutOptions{Branch: "topic"})
	onTopic := func(script string) *run {
		s := w.scripted(script, nil)
		s.Event, s.Ref = "push", "refs/heads/topic"
		return w.action(s)
	}

	onTopic("echo b > a").fails(contract.CauseGuard, `"a"`, "`only`")
	onTopic("mkdir docs; echo b > docs/b").succeeds()

	equal(t, "base", w.onlyPull().Base, "topic")
}

func TestPushIsRepeatedWhenGitHubCouldNotCheckIt(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.repo.RejectNextPush("Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required.")

	w.action(w.scripted("echo b > b", inputs{"sign-commits": "false"})).succeeds()

	w.wantTree(w.onlyPull().HeadCommit, "main", change{Write: files{"b": "b\n"}})
	equal(t, "pushes", len(w.github.Calls(fakegithub.GitPush)), 2)
}

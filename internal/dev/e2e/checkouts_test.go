package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/dev/harness"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const nineLines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"

// commentRuns starts a step for a comment on a thread, with the command agent.
func (w *world) commentRuns(number int, script string, more inputs) *process {
	given := inputs{"agent": "command", "prompt": script}
	maps.Copy(given, more)
	return w.action(w.On(w.Repo.Comment(number, owner, "/agent"), given))
}

func TestPullRequestFromEveryKindOfCheckout(t *testing.T) {
	t.Parallel()
	type options = fakegithub.CheckoutOptions
	for name, checkout := range map[string]options{
		"shallow":               {},
		"without blobs":         {Filter: "blob:none"},
		"sparse":                {Sparse: []string{"app"}},
		"full, sparse, no tree": {Full: true, Filter: "tree:0", Sparse: []string{"/app/"}, NoCone: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"app/a": "ancient\n", "results/log.csv": nineLines, "docs/old": "x\n"})
			w.Repo.Commit("main", change{Message: "Where they part", Write: files{"app/a": "a\n"}})
			w.Repo.Commit("topic", change{Message: "Topic 1", Write: files{"app/a": "topic\n"}})
			pull := w.OpenPull(change{Message: "Topic 2", Write: files{"docs/new": "new\n"}, Delete: []string{"docs/old"}})
			for i := range 3 {
				w.Repo.Commit("main", change{Message: fmt.Sprint("Main ", i), Write: files{"later": fmt.Sprintln(i)}})
			}
			w.CheckOut(checkout)

			p := w.commentRuns(pull.Number,
				`test -z "$(git status --short)"; git log -p origin/main..HEAD >/dev/null; git log --all --format=%s | sort > app/history
				mkdir -p results; echo 10 >> results/log.csv`,
				inputs{"verify": "git diff --name-only origin/main...HEAD; wc -l results/log.csv; cat docs/new"}).Succeeds()

			history := "Main 0\nMain 1\nMain 2\nTopic 1\nTopic 2\nWhere they part\n"
			if checkout.Full {
				history = "Initial commit\n" + history
			}
			w.WantTree("topic", pull.HeadCommit, change{Write: files{"results/log.csv": nineLines + "10\n", "app/history": history}})
			equal(t, "verified", p.Outputs()["verified"], "true")
			contains(t, "the evidence", p.Summary(), "app/a\ndocs/new\ndocs/old\n10 results/log.csv\nnew")
		})
	}
}

func TestSparseCheckoutLosesNoLines(t *testing.T) {
	w := newWorld(t, files{"app/a": "a\n", "results/log.csv": nineLines})
	w.CheckOut(fakegithub.CheckoutOptions{Sparse: []string{"app"}})
	const appends = "mkdir -p results; echo 10 >> results/log.csv"
	want := change{Write: files{"results/log.csv": nineLines + "10\n"}}

	w.scriptStep(appends, nil).Succeeds()
	w.WantTree(w.OnlyPull().HeadCommit, "main", want)

	p := w.shell(appends).Fails(contract.CauseGuard, `"results/log.csv"`, "git sparse-checkout add")
	contains(t, "the patch", p.Patch(), "+10")
	w.glovebox("apply", "--force").Exits(1)
	equal(t, "the hidden file", w.Read("results/log.csv"), "(absent)")

	w.WantTree(w.shell(appends, "--publish", "commit", "--branch", "mine").Succeeds().Result().Commit, "main", want)

	w.scriptStep(appends, inputs{"publish": "workspace"}).Succeeds()
	equal(t, "the file in the workspace", w.Read("results/log.csv"), nineLines+"10\n")
}

func TestCheckoutAtAPath(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	pull := w.OpenPull(change{Write: files{"a": "topic\n"}})
	w.Dir = t.TempDir()
	w.Repo.Checkout(filepath.Join(w.Dir, "src", "app"), fakegithub.CheckoutOptions{Token: w.Token})
	tools := w.GitHub.CreateRepo("acme/tools", files{"t": "t\n"})
	tools.Checkout(filepath.Join(w.Dir, "tools"), fakegithub.CheckoutOptions{Token: tools.Token(fakegithub.Permissions{Contents: fakegithub.Read})})

	w.commentRuns(pull.Number, "cp a b", nil).Succeeds()

	w.WantTree("topic", pull.HeadCommit, change{Write: files{"b": "topic\n"}})
}

// link is a change that adds or moves a submodule.
func link(path, url, commit string) change {
	return change{
		Write: files{".gitmodules": fmt.Sprintf("[submodule %q]\n\tpath = %[1]s\n\turl = %s\n", path, url), path: commit},
		Modes: map[string]fakegithub.Mode{path: fakegithub.Submodule},
	}
}

func TestPullRequestThatMovesASubmodule(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	lib := w.GitHub.CreateRepo("acme/lib", files{"version": "old\n", "dropped": "x\n"})
	lib.Configure(fakegithub.Settings{Public: true})
	w.Repo.Commit("main", link("lib", "../lib", lib.Head("main")))
	w.CheckOut(fakegithub.CheckoutOptions{Submodules: true})
	pull := w.OpenPull(link("lib", "../lib", lib.Commit("main", change{Write: files{"version": "new\n"}, Delete: []string{"dropped"}})))
	checks := inputs{"verify": "cat lib/version"}

	lib.Configure(fakegithub.Settings{})
	p := w.commentRuns(pull.Number, "echo 1 > first", checks).Succeeds()
	equal(t, "verified, on the old submodule", p.Outputs()["verified"], "false")
	contains(t, "the summary", p.Summary(), "**Not verified.**", "The submodule `lib` is at", "may not read it")
	lacks(t, "the summary", p.Summary(), "**Passed**")

	lib.Configure(fakegithub.Settings{Public: true})
	p = w.commentRuns(pull.Number, `test -z "$(git status --short)"; cat lib/* > seen`, checks).Succeeds()
	equal(t, "what the agent saw", w.Repo.Files("topic")["seen"], "new\n")
	equal(t, "verified", p.Outputs()["verified"], "true")
	contains(t, "the evidence", p.Summary(), "```text\nnew\n")
	equal(t, "the checkout's own submodule", w.Read("lib/version"), "old\n")
}

func TestTheUsersIgnoreFileKeepsAPrivateFileOut(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.userDoes("mkdir -p ~/.config/git; echo notes.local.md > ~/.config/git/ignore; echo private > notes.local.md")

	w.shell(`test -z "$(git status --short)"; echo more | tee -a a >> notes.local.md`, "--publish", "pull-request").Succeeds()

	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"a": "a\nmore\n"}})
}

func TestAutoCRLFChangesOneLine(t *testing.T) {
	w := newWorld(t, files{"a": nineLines})
	w.userDoes("git config --global core.autocrlf true; rm a; git checkout -q a")
	const edit = `test -z "$(git status --short)"; sed -i s/5/five/ a`
	edited := strings.Replace(nineLines, "5", "five", 1)

	w.shell(edit, "--publish", "pull-request").Succeeds().Logs("1 file changed, +1 −1")
	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"a": edited}})

	w.shell(edit, "--publish", "workspace").Succeeds()
	equal(t, "the file", w.Read("a"), strings.ReplaceAll(edited, "\n", "\r\n"))
}

func TestApplyLeavesModesAndOwners(t *testing.T) {
	w := newWorld(t, files{"conf/a": "a\n", "run": "true\n"})
	w.userDoes("chmod 640 conf/a; chmod 700 run conf; git commit -qam 'Make it run'; test $UID != 0 || chown -R 4321:4322 conf")
	const describe, edit = "stat -c '%n %a %u %g' conf conf/a run", "echo '# more' | tee -a conf/a >> run"
	before := w.userDoes(describe)

	w.shell(edit).Succeeds()
	w.glovebox("apply").Succeeds()
	w.scriptStep(edit, inputs{"publish": "workspace"}).Succeeds()

	equal(t, "modes and owners", w.userDoes(describe), before)
	equal(t, "the file", w.Read("conf/a"), "a\n# more\n# more\n")
}

func TestForcedAddIsPublished(t *testing.T) {
	w := newWorld(t, files{".gitignore": "build/\n"})

	w.scriptStep("mkdir build; echo all: | tee build/out > build/rules.mk; git add --force build/rules.mk", inputs{"verify": "ls build | grep -vx out"}).Succeeds()

	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"build/rules.mk": "all:\n"}})
}

func TestIgnoredFilesAreNotCounted(t *testing.T) {
	w := newWorld(t, files{".gitignore": "node_modules/\n"})
	// Hard links are the quickest files to make. A file can have only so many.
	const fill = `python3 -c "
import os
for group in range(11):
    os.makedirs(f'node_modules/{group}')
    os.chdir(f'node_modules/{group}')
    open('first', 'w')
    for i in range(46_000): os.link('first', str(i))
    os.chdir('/work')"`

	w.scriptStep(fill+"; echo b > b", nil).Succeeds()

	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"b": "b\n"}})
}

// lfsWorld is a repository with one file in Git LFS, checked out with its content.
func lfsWorld(t *testing.T) *world {
	w := newWorld(t, files{".gitattributes": "*.csv filter=lfs diff=lfs merge=lfs -text\n"})
	w.Repo.Commit("main", change{Write: files{"data.csv": w.Repo.StoreLFS(nineLines)}})
	w.CheckOut(fakegithub.CheckoutOptions{LFS: true})
	return w
}

func TestLFSFileSurvivesACheckoutInTheSandbox(t *testing.T) {
	w := lfsWorld(t)

	w.shell(`test -z "$(git status --short)"; git checkout -- .; git reset -q --hard; wc -l < data.csv > lines`).Succeeds()
	w.glovebox("apply").Succeeds()
	equal(t, "the files", w.Read("data.csv")+w.Read("lines"), nineLines+"9\n")

	patch := w.shell("echo 10 >> data.csv").Succeeds().Result().PatchFile
	w.Git("apply", "--check", patch)
	w.glovebox("apply").Succeeds()
	equal(t, "the edited file", w.Read("data.csv"), nineLines+"10\n")
}

func TestLFSFilesArePublished(t *testing.T) {
	harness.BothWays(t, func(t *testing.T, sign string) {
		w := lfsWorld(t)
		pull := w.OpenPull(change{Write: files{"topic.csv": w.Repo.StoreLFS("from the pull request\n")}})
		w.GitHub.Inject(fakegithub.LFSUpload, fakegithub.Fault{Status: 503})

		p := w.commentRuns(pull.Number, "echo 10 >> data.csv; tr a-z A-Z < topic.csv > new.csv", inputs{"sign-commits": sign, "verify": "cat *.csv"}).Succeeds()

		contains(t, "the evidence", p.Summary(), "9\n10\nFROM THE PULL REQUEST\nfrom the pull request")
		contains(t, "what is committed", w.Repo.Files("topic")["new.csv"], "oid sha256:")
		w.CheckOut(fakegithub.CheckoutOptions{Branch: "topic", LFS: true})
		equal(t, "what git-lfs checks out", w.Read("data.csv")+w.Read("new.csv")+w.Git("status", "--short"), nineLines+"10\nFROM THE PULL REQUEST\n")
	})
}

func TestLFSFileThatCannotBePublishedKeepsItsPatch(t *testing.T) {
	w := lfsWorld(t)
	w.commitByHand(change{Write: files{".lfsconfig": "[lfs]\n\turl = https://lfs.example.com/app\n"}})

	p := w.scriptStep("echo new > new.csv", nil).Fails(contract.CausePublish, "`lfs.url`", "apply the patch")
	contains(t, "the patch", p.Patch(), "+new")
	contains(t, "the summary", p.Summary(), "left as pointers: `data.csv`")
	w.scriptStep("echo 10 >> data.csv", nil).Fails(contract.CauseGuard, "`lfs: true`")
	w.WantNothingPushed()
}

func TestUncommittedCredentialsAreNeitherSeenNorPushed(t *testing.T) {
	w := newWorld(t, files{".npmrc": "fund=false\n", "config": nineLines, "tracked": "clean\n"})
	w.userDoes(`echo _authToken=npm_0b7e52 >> .npmrc; sed -i 1s/.*/earlier/ config
		echo ` + w.Token + ` >> tracked; (seq 220000; echo ` + w.Token + `) > build.txt`)

	p := w.scriptStep(`cat .npmrc tracked > seen; ls >> seen; echo audit=false >> .npmrc; echo 10 >> config`, inputs{"verify": "cat config"}).Succeeds()

	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{
		"seen": "fund=false\nclean\nconfig\nseen\ntracked\n", ".npmrc": "fund=false\naudit=false\n", "config": nineLines + "10\n",
	}})
	contains(t, "the evidence", p.Summary(), nineLines+"10")
	p.Logs("Given as committed", ".npmrc, tracked", "build.txt")

	p = w.scriptStep("sed -i 1s/$/-agent/ config", nil).Fails(contract.CauseGuard, `"config"`, "overlaps")
	contains(t, "the patch", p.Patch(), "+earlier-agent")
	equal(t, "pull requests", len(w.Repo.Pulls()), 1)

	mounted := w.shell("cat .npmrc tracked build.txt", "--filesystem", "read-write").Succeeds()
	equal(t, "what a mount shows", mounted.Result().ChangesSummary, "fund=false\nclean")
}

func TestPatchBesideACommittedSecretApplies(t *testing.T) {
	w := newWorld(t, files{"removed": "a\nkey=" + modelKey + "\nb\n", "kept": "key=" + modelKey + "\nnext\n"})
	const edit = "sed -i /key=/d removed; sed -i s/next/edited/ kept"
	want := "a\nb\nkey=" + modelKey + "\nedited\n"

	p := w.shell(edit).Succeeds().Logs("-key=***", "+edited")
	lacks(t, "the log", p.Text(), modelKey)
	w.glovebox("apply").Succeeds()
	equal(t, "the files", w.Read("removed")+w.Read("kept"), want)

	w.CheckOut(fakegithub.CheckoutOptions{})
	p = w.scriptStep(edit, inputs{"publish": "summary"}).Succeeds()
	contains(t, "the summary", p.Summary(), "-key=***", "+edited")
	lacks(t, "the summary and the patch", p.Summary()+p.Patch(), modelKey)
	w.Git("apply", p.Outputs()["patch-file"])
	equal(t, "the files", w.Read("removed")+w.Read("kept"), want)
}

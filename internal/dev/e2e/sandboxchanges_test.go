package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSandboxDiffAndApply(t *testing.T) {
	w := newWorld(t, files{"edit": "one\n", "gone/file": "old\n", "draft": "committed\n", "mine": "mine\n", "run.sh": "true\n", "lock": "v1\n", ".gitignore": "dist/\n"})
	w.Write(files{"draft": "uncommitted\n", "untracked": "untracked\n"})
	b := w.create("--setup", "echo v2 > lock")
	b.do("diff").Succeeds().Logs("No changes")

	b.sh(`echo two >> edit; rm -r gone; echo more >> draft; echo more >> untracked; chmod +x run.sh; ln -s edit link; printf '\0\1' > $'bin\xff'
		echo v2 > lock; echo short-lived > brief
		mkdir -p dist node_modules/x src/__pycache__; touch dist/out node_modules/x/index.js src/__pycache__/a.pyc
		git add -A; git commit -qm Inside; echo 'echo hooked' > .git/hook`).Succeeds()
	w.userDoes("echo newer > mine; git commit -qm Later mine") // which is none of the sandbox's business
	head := w.Git("rev-parse", "HEAD")

	patch := b.stdout("diff")
	contains(t, "the patch", patch, " one\n+two\n", "deleted file", " uncommitted\n+more\n", " untracked\n+more\n", "new mode 100755", "GIT binary patch")
	lacks(t, "the patch", patch, "dist/", "node_modules", "__pycache__", "hook", "mine", "lock", "\x1b")
	file := filepath.Join(t.TempDir(), "patch")
	must(t, os.WriteFile(file, []byte(patch), 0o644))
	w.Git("apply", "--check", file)
	w.env = []string{"FORCE_COLOR=1"}
	b.do("diff").Succeeds().Logs("\x1b[32m+two\x1b[0m", "\x1b[31m-old\x1b[0m", "8 files changed")
	w.env = nil

	b.do("apply").Succeeds().Logs("Applied to " + w.Dir)
	for name, want := range (files{
		"edit": "one\ntwo\n", "link": "one\ntwo\n", "gone/file": "(absent)", "draft": "uncommitted\nmore\n", "bin\xff": "\x00\x01",
		"mine": "newer\n", "lock": "v1\n", "dist/out": "(absent)", ".git/hook": "(absent)",
	}) {
		equal(t, name, w.Read(name), want)
	}
	equal(t, "HEAD", w.Git("rev-parse", "HEAD"), head)
	b.do("apply").Succeeds().Logs("No changes")

	// The next round starts from what was applied, even where it goes back to the first day.
	b.sh("echo one > edit; rm brief; mkdir gone; echo old > gone/file").Succeeds()
	b.do("apply").Succeeds().Logs("3 files changed")
	equal(t, "the files", []string{w.Read("edit"), w.Read("brief"), w.Read("gone/file")}, []string{"one\n", "(absent)", "old\n"})
}

func TestSandboxApplyOverwritesNothingOfTheUsers(t *testing.T) {
	const long = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	w := newWorld(t, files{"both": long, "deleted": "x\n", "same": "x\n", "free": "x\n", "dir/old": "x\n"})
	b := w.create()
	b.sh("echo inside >> both; rm -r deleted dir; echo inside | tee added free dir; echo agreed > same").Succeeds()
	// Git could merge the first of these, which is still not the sandbox's to do.
	w.Write(files{"both": "outside\n" + long, "deleted": "outside\n", "added": "outside\n", "same": "agreed\n", "dir/new": "outside\n"})
	w.userDoes("git add dir; git commit -qm New")

	p := b.do("apply", "--force").Exits(1).Logs("\n  added\n  both\n  deleted\n  dir/new\n", "Nothing was changed", "git stash")
	lacks(t, "the conflicts", p.Text(), "same", "free")
	equal(t, "the files", []string{w.Read("free"), w.Read("deleted"), w.Read("dir/old")}, []string{"x\n", "outside\n", "x\n"})

	w.userDoes("git rm -q dir/new; git commit -qm Undo; git stash -qu -- both deleted added")
	b.do("apply").Succeeds()
	equal(t, "the files", []string{w.Read("both"), w.Read("deleted"), w.Read("dir"), w.Read("same")}, []string{long + "inside\n", "(absent)", "inside\n", "agreed\n"})
}

func TestSandboxApplyPassesTheGuard(t *testing.T) {
	const secret = "deploy-token-5d02e7a1"
	w := newWorld(t, files{"a": "a\n"})
	w.Dir = t.TempDir() // a plain folder
	w.Write(files{"a": "a\n", ".env": "MINE=1\n"})
	b := w.create("--protect", "a", "--env", "DEPLOY_TOKEN="+secret)

	b.sh("echo $DEPLOY_TOKEN > leak").Succeeds()
	lacks(t, "the diff", b.do("diff").Succeeds().Logs("b/leak").Text(), secret)
	b.do("apply", "--force").Exits(1).Logs(`"leak" holds one of`, "Nothing was changed")
	b.sh("rm leak; echo THEIRS=1 > .env").Succeeds()
	b.do("diff").Succeeds().Logs("`apply` will refuse", ".env")
	b.do("apply", "--force").Exits(1).Logs("kept out of the sandbox")
	b.sh("rm .env; echo b >> a").Succeeds()
	b.do("apply").Exits(1).Logs("`protect`", "--force")
	equal(t, "the files", []string{w.Read("a"), w.Read(".env"), w.Read("leak")}, []string{"a\n", "MINE=1\n", "(absent)"})
	b.do("apply", "--force").Succeeds()
	equal(t, "a", w.Read("a"), "a\nb\n")

	folder := w.Dir
	w.Dir = t.TempDir()
	must(t, os.RemoveAll(folder))
	b.do("diff").Exits(1).Logs("not there", folder, "glovebox sandbox exec")
}

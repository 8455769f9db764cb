package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSandboxDiffAndApply(t *testing.T) {
	w := newWorld(t, files{"edit": "one\n", "gone/file": "old\n", "draft": "committed\n", "mine": "mine\n", "run.sh": "true\n", "lock": "v1\n", ".gitignore": "dist/\n"})
	w.write(files{"draft": "uncommitted\n", "untracked": "untracked\n"})
	b := w.create("--setup", "echo v2 > lock")
	b.do("diff").succeeds().logs("No changes")

	b.sh(`echo two >> edit; rm -r gone; echo more >> draft; echo more >> untracked; chmod +x run.sh; ln -s edit link; printf '\0\1' > $'bin\xff'
		echo v2 > lock; echo short-lived > brief
		mkdir -p dist node_modules/x src/__pycache__; touch dist/out node_modules/x/index.js src/__pycache__/a.pyc
		git add -A; git commit -qm Inside; echo 'echo hooked' > .git/hook`).succeeds()
	w.userDoes("echo newer > mine; git commit -qm Later mine") // which is none of the sandbox's business
	head := w.git("rev-parse", "HEAD")

	patch := b.stdout("diff")
	contains(t, "the patch", patch, " one\n+two\n", "deleted file", " uncommitted\n+more\n", " untracked\n+more\n", "new mode 100755", "GIT binary patch")
	lacks(t, "the patch", patch, "dist/", "node_modules", "__pycache__", "hook", "mine", "lock", "\x1b")
	file := filepath.Join(t.TempDir(), "patch")
	must(t, os.WriteFile(file, []byte(patch), 0o644))
	w.git("apply", "--check", file)
	w.env = []string{"FORCE_COLOR=1"}
	b.do("diff").succeeds().logs("\x1b[32m+two\x1b[0m", "\x1b[31m-old\x1b[0m", "8 files changed")
	w.env = nil

	b.do("apply").succeeds().logs("Applied to " + w.Dir)
	for name, want := range (files{
		"edit": "one\ntwo\n", "link": "one\ntwo\n", "gone/file": "(absent)", "draft": "uncommitted\nmore\n", "bin\xff": "\x00\x01",
		"mine": "newer\n", "lock": "v1\n", "dist/out": "(absent)", ".git/hook": "(absent)",
	}) {
		equal(t, name, w.read(name), want)
	}
	equal(t, "HEAD", w.git("rev-parse", "HEAD"), head)
	b.do("apply").succeeds().logs("No changes")

	// The next round starts from what was applied, even where it goes back to the first day.
	b.sh("echo one > edit; rm brief; mkdir gone; echo old > gone/file").succeeds()
	b.do("apply").succeeds().logs("3 files changed")
	equal(t, "the files", []string{w.read("edit"), w.read("brief"), w.read("gone/file")}, []string{"one\n", "(absent)", "old\n"})
}

func TestSandboxApplyOverwritesNothingOfTheUsers(t *testing.T) {
	const long = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	w := newWorld(t, files{"both": long, "deleted": "x\n", "same": "x\n", "free": "x\n", "dir/old": "x\n"})
	b := w.create()
	b.sh("echo inside >> both; rm -r deleted dir; echo inside | tee added free dir; echo agreed > same").succeeds()
	// Git could merge the first of these, which is still not the sandbox's to do.
	w.write(files{"both": "outside\n" + long, "deleted": "outside\n", "added": "outside\n", "same": "agreed\n", "dir/new": "outside\n"})
	w.userDoes("git add dir; git commit -qm New")

	p := b.do("apply", "--force").exits(1).logs("\n  added\n  both\n  deleted\n  dir/new\n", "Nothing was changed", "git stash")
	lacks(t, "the conflicts", p.text(), "same", "free")
	equal(t, "the files", []string{w.read("free"), w.read("deleted"), w.read("dir/old")}, []string{"x\n", "outside\n", "x\n"})

	w.userDoes("git rm -q dir/new; git commit -qm Undo; git stash -qu -- both deleted added")
	b.do("apply").succeeds()
	equal(t, "the files", []string{w.read("both"), w.read("deleted"), w.read("dir"), w.read("same")}, []string{long + "inside\n", "(absent)", "inside\n", "agreed\n"})
}

func TestSandboxApplyPassesTheGuard(t *testing.T) {
	const secret = "deploy-token-5d02e7a1"
	w := newWorld(t, files{"a": "a\n"})
	w.Dir = t.TempDir() // a plain folder
	w.write(files{"a": "a\n", ".env": "MINE=1\n"})
	b := w.create("--protect", "a", "--env", "DEPLOY_TOKEN="+secret)

	b.sh("echo $DEPLOY_TOKEN > leak").succeeds()
	lacks(t, "the diff", b.do("diff").succeeds().logs("b/leak").text(), secret)
	b.do("apply", "--force").exits(1).logs(`"leak" holds one of`, "Nothing was changed")
	b.sh("rm leak; echo THEIRS=1 > .env").succeeds()
	b.do("diff").succeeds().logs("`apply` will refuse", ".env")
	b.do("apply", "--force").exits(1).logs("kept out of the sandbox")
	b.sh("rm .env; echo b >> a").succeeds()
	b.do("apply").exits(1).logs("`protect`", "--force")
	equal(t, "the files", []string{w.read("a"), w.read(".env"), w.read("leak")}, []string{"a\n", "MINE=1\n", "(absent)"})
	b.do("apply", "--force").succeeds()
	equal(t, "a", w.read("a"), "a\nb\n")

	folder := w.Dir
	w.Dir = t.TempDir()
	must(t, os.RemoveAll(folder))
	b.do("diff").exits(1).logs("not there", folder, "glovebox sandbox exec")
}

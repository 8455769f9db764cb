package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// userDoes runs a script in the checkout, as its user or an earlier step would.
func (w *world) userDoes(script string) string {
	w.T.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = w.Dir
	cmd.Env = append(machineEnv(), "HOME="+w.home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com")
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.T.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// fingerprint lists the names, modes and bytes of all under a path of the checkout.
func (w *world) fingerprint(path string) string {
	w.T.Helper()
	return w.userDoes(`find ` + path + ` -printf '%p %m %l\n' -type f -exec cksum {} + | sort`)
}

// commitByHand has a person commit to main, and checks that out.
func (w *world) commitByHand(c change) {
	w.Repo.Commit(fakegithub.DefaultBranch, c)
	w.CheckOut(fakegithub.CheckoutOptions{})
}

// scriptStep starts the Action with the command agent.
func (w *world) scriptStep(script string, more inputs) *process {
	given := inputs{"agent": "command", "prompt": script}
	maps.Copy(given, more)
	return w.action(w.Step(given))
}

// everyKindOfEdit fills the repository, and returns a script with the change that it makes.
func everyKindOfEdit(w *world) (script string, want change) {
	moved := strings.Repeat("a line that moves\n", 20)
	w.commitByHand(change{
		Write: files{
			".gitignore": "*.log\n", "lib/.gitignore": "out/\n", ".gitattributes": "*.bat text eol=crlf\n*.md text=auto\n",
			"edited": "a\n", "deleted": "b\n", "old name": moved, "image.bin": "\x00\x01", "same": "c\n", "tracked.log": "d\n", "run.bat": "one\n",
			"gains-x": "e\n", "loses-x": "f\n", "file-to-folder": "g\n", "file-to-link": "h\n", "folder-to-file/i": "i\n", "folder-to-link/j": "j\n",
			"link-to-file": "same", "link-to-folder": "lib",
		},
		Modes: map[string]fakegithub.Mode{"loses-x": fakegithub.Executable, "link-to-file": fakegithub.Symlink, "link-to-folder": fakegithub.Symlink},
	})
	script = `
		echo committed > committed; git add committed; git -c user.name=A -c user.email=a@example.com commit -qm mine
		echo more >> edited; rm deleted; mv 'old name' lib/new; printf '\0\377' > image.bin; echo c > same; : > empty
		chmod +x gains-x; chmod -x loses-x; ln -s /usr/bin/env absolute; ln -s ../nowhere dangling
		rm -r file-to-* folder-to-* link-to-*; mkdir file-to-folder link-to-folder docs lib/out empty-folder
		ln -s same file-to-link; ln -s lib folder-to-link
		for name in file-to-folder/k folder-to-file link-to-file link-to-folder/l lib/out/ignored ignored.log now.tmp \
			'docs/a → b.md' $'new\nline' "\"it's\"" ':colon' -dash '*[a]?' 'back\slash' $'caf\xe9'; do echo x > "./$name"; done
		echo more >> tracked.log; echo '*.tmp' >> .gitignore; printf 'two\r\n' >> run.bat; printf 'x\r\n' > auto.md; mkfifo pipe`
	want = change{
		Write: files{
			"committed": "committed\n", "edited": "a\nmore\n", "lib/new": moved, "image.bin": "\x00\xff", "empty": "", "gains-x": "e\n", "loses-x": "f\n",
			"absolute": "/usr/bin/env", "dangling": "../nowhere", "file-to-link": "same", "folder-to-link": "lib",
			"tracked.log": "d\nmore\n", ".gitignore": "*.log\n*.tmp\n", "run.bat": "one\ntwo\n",
		},
		Modes:  map[string]fakegithub.Mode{"gains-x": fakegithub.Executable},
		Delete: []string{"deleted", "old name", "file-to-folder", "folder-to-file/i", "folder-to-link/j", "link-to-folder"},
	}
	for _, name := range []string{"absolute", "dangling", "file-to-link", "folder-to-link"} {
		want.Modes[name] = fakegithub.Symlink
	}
	for _, name := range []string{
		"file-to-folder/k", "folder-to-file", "link-to-file", "link-to-folder/l", "auto.md",
		"docs/a → b.md", "new\nline", `"it's"`, ":colon", "-dash", "*[a]?", `back\slash`, "caf\xe9",
	} {
		want.Write[name] = "x\n"
	}
	return script, want
}

func TestEveryKindOfEditIsPublishedExactly(t *testing.T) {
	w := newWorld(t, files{"README": "hello\n"})
	script, want := everyKindOfEdit(w)
	before := w.fingerprint(".git")

	p := w.scriptStep(script, nil).Succeeds()

	w.WantTree(w.OnlyPull().HeadCommit, "main", want)
	equal(t, "parents", w.Repo.Show(w.OnlyPull().HeadCommit).Parents, []string{w.Head})
	contains(t, "files-changed", p.Outputs()["files-changed"], `"docs/a → b.md"`, `"new\nline"`, `"old name"`, `"lib/new"`)
	lacks(t, "files-changed", p.Outputs()["files-changed"], `"same"`, "ignored", "now.tmp")
	equal(t, "the checkout's .git", w.fingerprint(".git"), before)
}

func TestEveryKindOfEditReachesTheWorkspace(t *testing.T) {
	w := newWorld(t, files{"README": "hello\n"})
	script, want := everyKindOfEdit(w)
	before := w.fingerprint(".git")

	w.scriptStep(script, inputs{"publish": "workspace"}).Succeeds()

	equal(t, "the checkout's .git", w.fingerprint(".git"), before)
	equal(t, "the tree", w.userDoes("git add -A; git write-tree"), w.Repo.TreeAfter("main", want))
	equal(t, "run.bat", w.Read("run.bat"), "one\r\ntwo\r\n")
	w.WantNothingPushed()
}

func TestEveryKindOfEditIsAppliedLater(t *testing.T) {
	w := newWorld(t, files{"README": "hello\n"})
	script, want := everyKindOfEdit(w)
	folder, gitDir := w.fingerprint("."), w.fingerprint(".git")

	w.shell(script).Succeeds()
	equal(t, "the folder after the run", w.fingerprint("."), folder)
	w.glovebox("apply").Succeeds()

	equal(t, "the checkout's .git", w.fingerprint(".git"), gitDir)
	equal(t, "the tree", w.userDoes("git add -A; git write-tree"), w.Repo.TreeAfter("main", want))
}

func TestEarlierStepsAndSetupAreNotTheAgentsWork(t *testing.T) {
	w := newWorld(t, files{"a": "a\n", "stamped": "old\n", "lock": "v1\n", "removed": "x\n"})
	w.userDoes(`echo new > stamped; echo x > artifact; echo x > consumed; rm removed`)

	w.scriptStep(`grep new stamped; test -f artifact -a -f generated -a ! -e removed
		touch stamped artifact; rm consumed; echo v2 > lock; echo b >> a`,
		inputs{"setup": "echo v2 > lock; echo x > generated"}).Succeeds()

	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"a": "a\nb\n"}})
}

func TestCredentialFilesStayOut(t *testing.T) {
	w := newWorld(t, files{".gitignore": "node_modules/\n.env\n", "test/.env": "TRACKED=1\n"})
	w.Write(files{
		"node_modules/dep/index.js": "dep\n", ".env": "A=1\n", "app/.env.local": "B=1\n", "gha-creds-1f.json": "{}", ".ssh/config": "Host x\n",
		".env.example": "A=\n", ".npmrc": "fund=false\n", "data/dump.sql": "rows\n", "data/schema.sql": "tables\n", "notes.txt": "my key: " + modelKey,
	})

	p := w.shell(`find . -name .git -prune -o -type f -print | LC_ALL=C sort > /tmp/seen; mv /tmp/seen .`,
		"--exclude", "data/", "--exclude", "!data/schema.sql", "--exclude", "!.npmrc", "--publish", "workspace").Succeeds()

	equal(t, "the sandbox's files", strings.Fields(w.Read("seen")),
		[]string{"./.env.example", "./.gitignore", "./.npmrc", "./data/schema.sql", "./node_modules/dep/index.js", "./test/.env"})
	p.Logs("Kept out, as credentials or by `exclude`: .env, .ssh/config, app/.env.local, data/dump.sql, gha-creds-1f.json, notes.txt")

	w.shell(`echo mine > notes.txt`, "--publish", "workspace").Fails(contract.CauseGuard, `"notes.txt"`, "`exclude`")
	contains(t, "notes.txt", w.Read("notes.txt"), "my key")
}

func TestSandboxGetsHistoryAndNothingElseOfGit(t *testing.T) {
	w := newWorld(t, files{"a": "1\n"})
	w.Repo.Commit("main", change{Message: "Second", Write: files{"a": "2\n"}})
	w.CheckOut(fakegithub.CheckoutOptions{Full: true})
	unreachable := w.userDoes(`git tag v1 HEAD~; git config alias.private status; mkdir -p .git/hooks; echo exit > .git/hooks/pre-commit
		echo stashed > a; git stash -q; git init -q stray; echo x > stray/file
		git rev-parse stash:a; echo staged by mistake | git hash-object -w --stdin`)

	w.shell(`{ git log --format=%s main -1; git rev-list --count HEAD; git tag; git branch --show-current; git status --short; git stash list
		git fsck --no-dangling; cat .git/config; ls -A stray; find .git/hooks .git/logs .git/objects/info -type f 2>/dev/null || true
		for id in `+strings.ReplaceAll(unreachable, "\n", " ")+`; do git cat-file -p $id 2>/dev/null || true; done; } > /tmp/seen; mv /tmp/seen .`,
		"--publish", "workspace").Succeeds()

	equal(t, "what the sandbox saw", w.Read("seen"),
		"Second\n2\nv1\nmain\n?? stray/\n[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = false\nfile\n")
}

func TestSubmodules(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.userDoes(`git init -q ~/lib; (cd ~/lib; echo lib > file; git add -A; git commit -qm 'The library')
		for name in lib absent; do git -c protocol.file.allow=always submodule -q add ~/lib $name; done
		git -C lib config alias.private status; git commit -qm 'Add submodules'; git submodule -q deinit absent; git push -q origin main`)
	w.Head = w.Repo.Head("main")

	p := w.scriptStep(`echo more >> lib/file; echo x > absent/new`, nil).Fails(contract.CauseGuard, `"lib/file"`, "submodule lib", "submodule absent")
	contains(t, "the patch", p.Patch(), "+more")
	lacks(t, "the patch", p.Patch(), "Subproject")
	w.WantNothingPushed()

	w.scriptStep(`test "$(git -C lib log --format=%s)" = 'The library'; test -z "$(git status --short; git -C lib config alias.private)"; echo b >> a`, nil).Succeeds()
	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"a": "a\nb\n"}})

	w.shell(`echo new > lib/new`).Succeeds()
	w.glovebox("apply").Succeeds()
	equal(t, "the submodule's status", w.Git("-C", "lib", "status", "--short"), "?? new")
}

func TestKindsOfClone(t *testing.T) {
	type options = fakegithub.CheckoutOptions
	for name, c := range map[string]struct {
		options          options
		prepare, commits string
	}{
		"shallow":         {options{}, "", "1"},
		"full":            {options{Full: true}, "", "2"},
		"detached":        {options{}, "git checkout -q --detach", "2"},
		"sparse":          {options{}, "git sparse-checkout set src", "1"},
		"without blobs":   {options{Full: true, Sparse: []string{"src"}}, "git sparse-checkout reapply --sparse-index", "2"},
		"without trees":   {options{Full: true, Filter: "tree:0", Sparse: []string{"/src/"}, NoCone: true}, "", "2"},
		"linked worktree": {options{Full: true}, `git checkout -q --detach; here=$PWD; mv $here ~/first; git -C ~/first worktree add -q $here main`, "2"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"src/a": "0\n", "other/b": "0\n"})
			w.Repo.Commit("main", change{Write: files{"src/a": "1\n", "other/b": "1\n"}})
			w.CheckOut(c.options)
			w.userDoes(c.prepare)
			base := w.Head
			w.Repo.Commit("main", change{Write: files{"later": "x\n"}})
			gitDir := w.Git("rev-parse", "--git-common-dir")
			before := w.fingerprint(gitDir)
			if name == "detached" { // on no branch, a run starts from the default one's tip
				base = w.Repo.Head("main")
			}

			w.scriptStep(`git status --short >> src/a; git rev-list --count HEAD >> src/a; cat other/b >> src/a`, nil).Succeeds()

			w.WantTree(w.OnlyPull().HeadCommit, base, change{Write: files{"src/a": "1\n" + c.commits + "\n1\n"}})
			equal(t, "the checkout's .git", w.fingerprint(gitDir), before)
		})
	}
}

func TestFoldersWithNoCommit(t *testing.T) {
	for name, prepare := range map[string]string{"plain": "rm -rf .git", "unborn branch": "rm -rf .git; git init -q; git add a"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"a": "a\n", "b": "b\n", ".gitignore": "*.log\n"})
			w.userDoes(prepare)

			w.shell(`echo x > c`, "--publish", "pull-request").Fails(contract.CausePublish, "needs a git repository with a commit")
			p := w.shell(`echo more >> a; rm b; echo x > c; echo x > d.log`).Succeeds()
			w.glovebox("apply").Succeeds()

			equal(t, "files changed", p.Result().FilesChanged, []string{"/work/a", "/work/b", "/work/c"})
			equal(t, "the files", w.userDoes("ls; cat a"), "a\nc\na\nmore")
		})
	}
}

func TestSHA256RepositoryIsRefused(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.userDoes("rm -rf .git; git init -q --object-format=sha256")
	w.shell("true").Fails(contract.CauseSettings, "sha256", "sha1")
}

func TestWorkingInASubfolder(t *testing.T) {
	w := newWorld(t, files{"top": "top\n", "app/a": "a\n"})
	root := w.Dir

	w.scriptStep(`cat ../top >> a`, inputs{"dir": "app"}).Succeeds()
	w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"app/a": "a\ntop\n"}})
	w.shell("true", "--dir", "typo").Fails(contract.CauseSettings, "`dir`", "typo")

	w.Dir = filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(filepath.Join(root, "app"), w.Dir))
	w.shell(`pwd >> a; echo more >> ../top`).Succeeds()
	w.glovebox("apply").Succeeds()
	w.Dir = root
	equal(t, "the files", w.Read("app/a")+w.Read("top"), "a\n/work/app\ntop\nmore\n")
}

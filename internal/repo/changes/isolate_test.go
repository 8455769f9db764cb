package changes

import (
	"slices"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/text/redact"
)

const runSecret = "ghs_5d02e7a19c44b0"

// wantProblem checks that a set has a file with that problem.
func wantProblem(t *testing.T, set *Set, path, problem string) {
	t.Helper()
	for _, f := range set.Files {
		if f.Path == path && strings.Contains(f.Problem, problem) {
			return
		}
	}
	t.Errorf("%s does not have the problem %q: %+v", path, problem, set.Files)
}

// wantCommit checks that a set makes of Head what a script makes of a fresh checkout.
func wantCommit(t *testing.T, set *Set, repo, script string) {
	t.Helper()
	fresh := newFolder(t)
	sh(t, fresh, "git clone -q "+repo+" .\n"+script)
	want := addAll(t, fresh)
	if set.Empty() {
		set = &Set{Tree: sh(t, repo, "git rev-parse HEAD^{tree}")}
	}
	hasProblem := slices.ContainsFunc(set.Files, func(f File) bool { return f.Problem != "" })
	if set.Tree != want || hasProblem || len(set.LeftOut) > 0 {
		t.Errorf("the set has %+v and leaves out %q, want:\n%s", set.Files, set.LeftOut, sh(t, fresh, "git diff --cached --raw"))
	}
}

func TestOnlyTheAgentsOwnEditsAreCommitted(t *testing.T) {
	t.Parallel()
	const appends = "echo agent >> a"
	for name, c := range map[string]struct {
		before, setup, agent string
		// The commit is either what this script makes of a fresh checkout, or refused for the problem of a file.
		want, refused, problem string
		note                   string
	}{
		"other lines":              {before: "sed -i 1s/.*/earlier/ a", agent: appends, want: appends},
		"other lines, staged":      {before: "sed -i 1s/.*/earlier/ a; git add a", agent: appends, want: appends},
		"other lines, unchecked":   {before: "git update-index --assume-unchanged a; sed -i 1s/.*/earlier/ a", agent: appends, want: appends},
		"other lines, renamed":     {before: "sed -i 1s/.*/earlier/ a", agent: "mv a b", want: "mv a b"},
		"other lines, deleted":     {before: "sed -i 1s/.*/earlier/ a", agent: "rm a", want: "rm a"},
		"other lines, undone":      {before: "sed -i 1s/.*/earlier/ a", agent: "git checkout -q a"},
		"another's mode":           {before: "chmod +x a", agent: appends, want: appends},
		"the agent's mode":         {before: "sed -i 1s/.*/earlier/ a", agent: "chmod +x a", want: "chmod +x a"},
		"setup's lines":            {setup: "sed -i 1s/.*/setup/ a", agent: appends, want: appends},
		"setup's and earlier ones": {before: "sed -i 20s/.*/earlier/ a", setup: "sed -i 1s/.*/setup/ a", agent: appends, want: appends},
		"setup's, written again":   {setup: "echo setup > a", agent: "echo setup > a"},
		"setup's deletion, undone": {setup: "rm a", agent: "git checkout -q a"},

		"the same lines":          {before: "echo earlier >> a", agent: appends, refused: "a", problem: "uncommitted"},
		"setup's own lines":       {setup: "echo setup >> a", agent: appends, refused: "a", problem: "changed by `setup`"},
		"an untracked file":       {before: "echo earlier > u", agent: "echo agent >> u", refused: "u", problem: "uncommitted"},
		"an untracked file moved": {before: "seq 100 150 > u", agent: "mv u v", refused: "v", problem: "uncommitted"},
		"an ignored file, added":  {before: "echo mine > u.log", agent: "echo agent >> u.log; git add -f u.log", refused: "u.log", problem: "uncommitted"},
		"no longer ignored":       {before: "echo mine > u.log", agent: "echo agent >> u.log; : > .gitignore", refused: "u.log", problem: "uncommitted"},
		"a deleted file":          {before: "rm a", agent: appends, refused: "a", problem: "uncommitted"},
		"a deleted file's place":  {before: "rm a", agent: "mkdir a; echo agent > a/b", refused: "a/b", problem: "uncommitted"},

		"setup's file":         {setup: "echo setup > made", agent: "echo agent >> made", note: "`setup` made them"},
		"setup's file, added":  {setup: "echo setup > made", agent: "git add made", want: "echo setup > made"},
		"setup's, ignored":     {setup: "mkdir out; echo 1 > out/a; echo 2 > out/b", agent: "git add -f out/a", want: "mkdir out; echo 1 > out/a; git add -f out"},
		"setup's, not ignored": {setup: "mkdir out; echo 1 > out/a", agent: "echo 2 > out/b; : > .gitignore", want: "mkdir out; echo 2 > out/b; : > .gitignore"},
		"staged by setup":      {setup: "echo setup > made; git add made", agent: appends, want: appends},
		"all added":            {before: "echo earlier > u", agent: appends + "; git add -A", want: appends, note: "in the checkout before the run: `u`"},
		"no longer tracked":    {agent: "git rm -q --cached a; echo a >> .gitignore", want: "rm a; echo a >> .gitignore"},
		"only unstaged":        {agent: "git rm -q --cached a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t, "seq 50 > a; printf '*.log\\nout/\\n' > .gitignore")
			sh(t, repo, c.before)
			tracker, box := track(t, repo)
			setUp(t, tracker, box, c.setup)
			sh(t, box, c.agent)
			set := collect(t, tracker, true)
			if notes := strings.Join(set.Notes, "\n"); !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
				t.Errorf("notes = %q, want %q", notes, c.note)
			}
			if c.refused == "" {
				wantCommit(t, set, repo, c.want)
				return
			}
			wantProblem(t, set, c.refused, c.problem)
			must(t, applyFile(t, repo, savePatch(t, set)))
			sh(t, repo, "cmp "+c.refused+" "+box+"/"+c.refused)
		})
	}
}

func TestSetupsLinesAreNotApplied(t *testing.T) {
	t.Parallel()
	repo := newRepo(t, "seq 50 > a")
	sh(t, repo, "sed -i 20s/.*/mine/ a")
	tracker, box := track(t, repo)
	setUp(t, tracker, box, "sed -i 1s/.*/setup/ a")
	sh(t, box, "echo agent >> a")
	must(t, collect(t, tracker, false).Apply(t.Context()))
	if got := sh(t, repo, "grep '[a-z]' a"); got != "mine\nagent" {
		t.Errorf("the words in the file are %q", got)
	}
}

func TestUncommittedLinesOfALargeFileThatChangesMeanwhileAreNotCommitted(t *testing.T) {
	t.Parallel()
	repo := newRepo(t, "")
	sh(t, repo, "seq 300000 > server.txt")
	tracker, box := track(t, repo)
	sh(t, repo, "echo later >> server.txt")
	sh(t, box, "echo agent >> server.txt")
	wantProblem(t, collect(t, tracker, true), "server.txt", "uncommitted")
}

func TestIgnoredFoldersAreNotEntered(t *testing.T) {
	t.Parallel()
	repo := newRepo(t, "echo node_modules/ > .gitignore")
	sh(t, repo, "mkdir -p node_modules/old; touch node_modules/old/a")
	tracker, box := track(t, repo)
	setUp(t, tracker, box, "mkdir -p web/node_modules/x; touch node_modules/old/b web/node_modules/x/a")
	sh(t, box, "mkdir -p new/node_modules/y new/src; touch web/node_modules/x/b new/node_modules/y/a new/src/a")
	wantCommit(t, collect(t, tracker, true), repo, "mkdir -p new/src; touch new/src/a")
	if got := strings.Join(tracker.sandbox.(*folder).entered, " "); got != "web new new/src" {
		t.Errorf("the folders that were entered are %q", got)
	}
}

func TestStatusInTheSandboxIsAsOutside(t *testing.T) {
	t.Parallel()
	const crypt = `git config filter.crypt.clean 'tr a-z n-za-m'; git config filter.crypt.smudge 'tr a-z n-za-m'; echo 'vault filter=crypt' > .gitattributes; echo plain > vault`
	for name, c := range map[string]struct{ repo, before string }{
		"every stage":     {"", "echo 1 >> a; git add a; echo 2 >> a; git rm -q b; git mv d/c d/e; echo n > n; git add n; echo u > u; echo i > i; git add -N i"},
		"flags":           {"", "git update-index --assume-unchanged a; git update-index --skip-worktree b; echo x >> a; echo x >> b"},
		"a conflict":      {"", "git checkout -qb x; echo x > a; git commit -qam x; git checkout -q main; echo y > a; git commit -qam y; ! git merge -q x"},
		"sparse":          {"", "git sparse-checkout set nothing"},
		"no modes":        {"", "git config core.filemode false; chmod +x a"},
		"no links":        {"ln -s a link", "git config core.symlinks false; rm link; git checkout -q link"},
		"letter case":     {"echo '*.log' > .gitignore", "git config core.ignorecase true; touch A.LOG"},
		"an included one": {"", "printf '[core]\\nexcludesFile = ~/rules\\n' > ~/work; echo u > ~/rules; git config --global includeIf.gitdir:folder/.path ~/work; touch u v"},
		"a filter":        {crypt, "echo x >> a"},
		"a filtered edit": {crypt, "echo x >> vault"},
		"LFS":             {"git lfs install; git lfs track '*.bin'; echo 1 > a.bin; echo 2 > b.bin", "echo x >> b.bin"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t, "echo a > a; echo b > b; mkdir d; seq 50 > d/c\n"+c.repo)
			sh(t, repo, c.before)
			tracker, box := track(t, repo)
			const status = "echo; git status --porcelain --no-renames --untracked-files=all; git diff --cached"
			if inside, outside := sh(t, box, status), sh(t, repo, status); inside != outside {
				t.Errorf("inside:\n%s\noutside:\n%s", inside, outside)
			}
			uncommitted, err := tracker.checkout.Uncommitted(t.Context())
			must(t, err)
			if got, want := strings.Join(uncommitted, "\n"), sh(t, repo, "git status --porcelain --no-renames | cut -c4- | LC_ALL=C sort"); got != want {
				t.Errorf("uncommitted = %q, want %q", got, want)
			}
		})
	}
}

func TestFilteredFilesStayUntouched(t *testing.T) {
	t.Parallel()
	repo := newRepo(t, `git config filter.crypt.clean 'tr a-z n-za-m'; echo 'vault filter=crypt' > .gitattributes; echo plain > vault; echo a > a`)
	sh(t, repo, `for way in clean smudge process; do git config filter.crypt.$way 'touch ~/ran; false'; done; git config core.fsmonitor 'touch ~/ran'`)
	tracker, box := track(t, repo)
	sh(t, box, "git checkout -q -- .; git reset -q --hard; grep -qx plain vault; git show HEAD:vault > vault; echo b >> a")
	set := collect(t, tracker, false)
	must(t, set.Apply(t.Context()))
	if got := sh(t, repo, "cat vault a"); got != "plain\na\nb" {
		t.Errorf("the files hold %q", got)
	}

	sh(t, box, "echo edited > vault")
	wantProblem(t, collect(t, tracker, true), "vault", `the "crypt" filter`)
	sh(t, repo, "test ! -e ~/ran")
}

func TestPointerWithAnEditIsRefused(t *testing.T) {
	t.Parallel()
	repo := newRepo(t, "git lfs install; git lfs track '*.csv'; seq 9 > a.csv")
	sh(t, repo, "git show HEAD:a.csv > a.csv")
	tracker, box := track(t, repo)
	sh(t, box, "echo 10 >> a.csv")
	wantProblem(t, collect(t, tracker, true), "a.csv", "is a Git LFS pointer")

	sh(t, box, "seq 10 > a.csv")
	if set := collect(t, tracker, true); set.Tree != addAll(t, box) || set.Files[0].Problem != "" {
		t.Errorf("written whole, the set has %+v", set.Files)
	}
}

func TestHiddenFileIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	for script, refused := range map[string]string{
		"mkdir results; echo 10 >> results/log.csv":                     "results/log.csv",
		"echo x > results":                                              "results",
		"mkdir results; git show HEAD:results/log.csv >results/log.csv": "",
		"mkdir results; echo new > results/other.csv":                   "",
	} {
		repo := newRepo(t, "mkdir app results; touch app/a; seq 9 > results/log.csv")
		sh(t, repo, "git sparse-checkout set app")
		tracker, box := track(t, repo)
		sh(t, box, script+"; echo agent > app/a")
		set := collect(t, tracker, false)
		err := applyFile(t, repo, savePatch(t, set))
		if refused == "" {
			must(t, err)
			sh(t, repo, "grep -qx agent app/a; test ! -e results/log.csv")
			continue
		}
		wantProblem(t, set, refused, "git sparse-checkout add")
		wantError(t, err, refused)
		sh(t, repo, "test ! -e results")
	}
}

func TestNoSecretEntersWhateverFileHoldsIt(t *testing.T) {
	t.Parallel()
	repo := newRepo(t, "echo fund=false > .npmrc; echo clean > config; echo "+runSecret+" > committed; echo '*.log' > .gitignore; ln -s config link")
	sh(t, repo, `secret=`+runSecret+`
		echo _authToken=unknown-to-us >> .npmrc; git add .npmrc
		echo $secret >> config; git add config; echo $secret > staged; git add staged
		echo mine >> committed; ln -sf $secret link; touch named-$secret
		(seq 300000; echo $secret | base64) > big.log; seq 300000 > fine.log`)
	tracker, box := trackCheckout(t, open(t, repo), checkout.Filter{Secrets: redact.New(runSecret)})

	got := sh(t, box, `ls -A | LC_ALL=C sort | xargs; cat .npmrc config committed; readlink link; git cat-file --batch-all-objects --batch | grep -ac -e ghs_ -e unknown-to-us`)
	if want := ".git .gitignore .npmrc committed config fine.log link\nfund=false\nclean\n" + runSecret + "\nmine\nconfig\n1"; got != want {
		t.Errorf("the sandbox has\n%s\nwant\n%s", got, want)
	}
	sh(t, box, "echo agent >> .npmrc; echo agent >> config")
	wantCommit(t, collect(t, tracker, true), repo, "echo agent >> .npmrc; echo agent >> config")
}

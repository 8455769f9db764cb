package changes

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/shellword"
)

// wantSameAsGit checks that the tree, and the folder after either way of
// applying it, are what `git add -A` makes of the agent's edit.
func wantSameAsGit(t *testing.T, repo string, edit func(dir string)) {
	t.Helper()
	twin := newFolder(t)
	sh(t, repo, "cp -a . "+twin+"; test ! -f ~/.gitconfig || cp ~/.gitconfig "+filepath.Dir(twin))
	tracker, box := track(t, repo)
	edit(box)
	set, want := collect(t, tracker, true), addAll(t, box)
	if set.Empty() {
		if head := sh(t, repo, "git rev-parse HEAD^{tree}"); head != want {
			t.Fatalf("nothing changed, but git has:\n%s", sh(t, box, "git status --short"))
		}
		return
	}
	if set.Tree != want {
		t.Fatalf("the set has %q and leaves out %q, but git has:\n%s", set.Paths(), set.LeftOut, sh(t, box, "git status --short"))
	}
	must(t, set.Apply(t.Context()))
	must(t, applyFile(t, twin, savePatch(t, set)))
	for how, dir := range map[string]string{"the set": repo, "its patch": twin} {
		forceAdd(t, dir, set)
		if addAll(t, dir) != want {
			t.Errorf("%s made\n%s\nbut the agent made\n%s", how, sh(t, dir, "git diff --cached --raw"), sh(t, box, "git diff --cached --raw"))
		}
	}
}

// forceAdd repeats the agent's forced adds in a folder that the set was applied to.
func forceAdd(t *testing.T, dir string, set *Set) {
	t.Helper()
	for _, f := range set.Files {
		if f.Status == Added || f.Status == Renamed {
			sh(t, dir, "git --literal-pathspecs add -f -- "+shellword.Quote(f.Path))
		}
	}
}

func TestEditsAreStoredAsGitWould(t *testing.T) {
	if testing.Short() {
		t.Skip("is long, and the property test samples the same")
	}
	t.Parallel()
	const crlf, auto = `echo '*.txt text eol=crlf' > .gitattributes; printf 'a\r\nb\r\n' > a.txt`, `echo '* text=auto' > .gitattributes`
	const lfs = `git lfs install; git lfs track '*.bin'; echo content > a.bin`
	for name, c := range map[string]struct{ repo, agent string }{
		"eol":                     {crlf, `printf 'c\r\n' >> a.txt; printf 'x\r\n' > crlf.txt; printf 'x\n' > lf.txt`},
		"eol, touched":            {crlf, `touch a.txt`},
		"eol, added":              {`printf 'a\r\n' > a.txt`, `echo '*.txt text eol=crlf' > .gitattributes; printf 'b\r\n' >> a.txt`},
		"eol, deleted":            {crlf, `rm .gitattributes; printf 'c\r\n' >> a.txt`},
		"eol, nested":             {crlf, `mkdir -p d/e; echo '*.txt -text' > d/.gitattributes; printf 'x\r\n' > d/e/raw.txt`},
		"auto":                    {auto, `printf 'x\r\n' > text; printf 'x\0\r\n' > binary`},
		"auto, added":             {``, auto + `; printf 'x\r\n' > text`},
		"auto, committed as CRLF": {`printf 'a\r\n' > a; git add a; ` + auto, `printf 'b\r\n' >> a`},
		"ident":                   {`echo 'a ident' > .gitattributes; echo '$Id$' > a; git add -A; rm a; git checkout -q a`, `echo b >> a`},
		"text marked as binary":   {`echo 'a binary' > .gitattributes; echo a > a`, `echo b >> a`},
		"no last line end":        {`printf a > a; echo b > b`, `echo >> a; printf b > b; : > empty`},
		"nested ignore":           {`mkdir d; echo '*.log' > .gitignore; echo '!keep.log' > d/.gitignore`, `touch a.log d/b.log d/keep.log`},
		"edited ignore":           {`echo old/ > .gitignore`, `echo new/ > .gitignore; mkdir old new; touch old/a new/a`},
		"ignored by itself":       {``, `mkdir cache; echo '*' > cache/.gitignore; touch cache/a b`},
		"tracked but ignored":     {`echo '*.log' > .gitignore; echo a > a.log; echo b > b.log; git add -f *.log`, `echo more >> a.log; rm b.log; touch c.log`},
		"ignored folder's name":   {`echo build/ > .gitignore`, `touch build; mkdir -p d/build; touch d/build/a`},
		"file to ignored folder":  {`echo build/ > .gitignore; echo a > build`, `rm build; mkdir build; touch build/a`},
		"committed CRLF made LF":  {`printf 'a\r\n' > a; git add a; git commit -qm a; git config core.autocrlf true`, `printf 'a\nb\n' > a`},
		"committed by the agent":  {`echo a > a`, `git checkout -qb work; echo b > b; git add b; git commit -qm b; echo c >> a`},
		"written back the same":   {`echo a > a; ln -s a l`, `rm a l; echo a > a; ln -s a l; chmod 600 a`},
		"renamed into itself":     {`seq 50 > a; mkdir d; seq 100 200 > d/f`, `mv a t; mkdir a; mv t a/a; mv d/f t; rmdir d; mv t d`},
		"swapped":                 {`seq 50 > a; seq 100 200 > b`, `mv a t; mv b a; mv t b`},
		"folder moved and linked": {`mkdir d; seq 50 > d/f`, `mv d e; ln -s e d`},
		"link made a folder":      {`mkdir e; seq 50 > e/f; ln -s e d`, `rm d; mv e d`},
		"only the case":           {`seq 50 > readme`, `mv readme README`},
		"forced add":              {`echo build/ > .gitignore`, `mkdir -p build/mk; touch build/out build/mk/rules; git add -f build/mk/rules`},
		"forced add, committed":   {`echo '*.log' > .gitignore`, `echo a > a.log; touch b.log; git add -f a.log; git commit -qm a; echo b >> a.log`},
		"tracked in ignored":      {`mkdir -p out/d; touch out/d/a; git add out; echo out > .gitignore`, `mkdir out/e; touch out/b out/e/c; echo a >> out/d/a`},
		"taken back from a star":  {`printf 'd/*\n!d/keep\n' > .gitignore`, `mkdir -p d/keep d/drop; touch d/keep/a d/drop/a`},
		"LFS":                     {lfs, `echo more >> a.bin; echo new > b.bin; : > empty.bin; ln -s a.bin link.bin`},
		"LFS, renamed":            {lfs, `mv a.bin b.bin`},
		"LFS, put back":           {lfs, `echo more >> a.bin; git checkout -q -- .; git reset -q --hard; grep -qx content a.bin`},
		"LFS, tracked anew":       {`git lfs install`, `git lfs track '*.dat'; echo new > a.dat`},
		"LFS, committed whole":    {`echo whole > a.bin; git add a.bin; git commit -qm a; git lfs install; git lfs track '*.bin'; git add .gitattributes; git commit -qm b; exit`, `echo more >> a.bin`},
		"unreadable":              {``, `echo a > a; chmod 400 a`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantSameAsGit(t, newRepo(t, c.repo), func(dir string) { sh(t, dir, c.agent) })
		})
	}
}

// editor makes random edits. Its names are few, so that files, folders and links often take each other's place.
type editor struct {
	t *testing.T
	*rand.Rand
}

func (e editor) pick(choices ...string) string { return choices[e.IntN(len(choices))] }

func (e editor) edit(dir string, times int) {
	for range times {
		old := e.existing(dir)
		switch action := e.IntN(8); {
		case action == 0 && old != "":
			must(e.t, os.RemoveAll(old))
		case action == 1 && old != "":
			aside := filepath.Join(e.t.TempDir(), "aside")
			must(e.t, os.Rename(old, aside))
			must(e.t, os.Rename(aside, e.vacate(dir)))
		case action <= 3 && old != "":
			if info, err := os.Lstat(old); err == nil && info.Mode().IsRegular() {
				content, err := os.ReadFile(old)
				must(e.t, err)
				must(e.t, os.WriteFile(old, append(content, e.pick("", e.content())...), 0))
				must(e.t, os.Chmod(old, fs.FileMode(0o644|e.IntN(2)*0o111)))
			}
		case action == 4:
			must(e.t, os.Symlink(e.pick("a", "..", "/nowhere/at/all", "a/b"), e.vacate(dir)))
		default:
			must(e.t, os.WriteFile(e.vacate(dir), []byte(e.content()), fs.FileMode(0o644|e.IntN(2)*0o111)))
		}
	}
}

func (e editor) content() string {
	return strings.Repeat(fmt.Sprint(e.IntN(5), e.pick("\n", "\r\n", "\x00\xff", " ")), e.IntN(40))
}

// existing picks a file, link or folder, apart from git's own.
func (e editor) existing(dir string) string {
	paths := []string{""}
	must(e.t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if entry.Name() == ".git" {
			return fs.SkipDir
		}
		if path != dir && !strings.HasPrefix(entry.Name(), ".git") {
			paths = append(paths, path)
		}
		return err
	}))
	return e.pick(paths...)
}

// vacate returns a random path that has nothing at it, and only real folders above it.
func (e editor) vacate(path string) string {
	for range 1 + e.IntN(3) {
		if info, err := os.Lstat(path); err != nil || !info.IsDir() {
			must(e.t, os.RemoveAll(path))
			must(e.t, os.Mkdir(path, 0o755))
		}
		path = filepath.Join(path, e.pick("a", "a", "a", "b", "b", "build", "x.log", "c.txt", "d.bin", "e.private", "f.local", "g.ini", "h.cfg", "a → b.md", "new\nline", `"q'\`, ":(top)c", "-d", "*[e]?", "\xff\xfe", " tab\t"))
	}
	must(e.t, os.RemoveAll(path))
	return path
}

package changes

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/repopath"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

var seeds = flag.Uint64("seeds", 0, "how many seeds TestEveryCheckoutPublishesWhatGitWould tries (default 16, or 2 with -short)")

func seedCount() uint64 {
	switch {
	case *seeds > 0:
		return *seeds
	case testing.Short():
		return 2
	default:
		return 16
	}
}

// scenario is one seed's repository, kind of clone and git settings.
type scenario struct {
	editor
	remote git.Remote
	// settings is a script that gives a fresh git directory, and its home, the user's settings.
	settings []string
	clone    string // options for `git clone`
	sparse   string // arguments for `git sparse-checkout set`, if any
	branch   string // the one that is checked out; the run is on topic
}

func newScenario(t *testing.T, seed uint64) scenario {
	s := scenario{editor: editor{t, rand.New(rand.NewPCG(seed, 1))}}
	s.settings = []string{
		"git config --global core.autocrlf " + s.pick("false", "true", "input"),
		s.pick("", "git config core.eol crlf"),
		s.pick("", "", "git config core.filemode false"),
		s.pick("", "mkdir -p ~/.config/git; echo '*.private' > ~/.config/git/ignore",
			"printf '*.private\\r\\n' > ~/ignore; git config --global core.excludesFile '~/ignore'"),
		s.pick("", "echo '*.local' > .git/info/exclude"),
		s.pick("", "mkdir -p ~/.config/git; printf '*.ini text\\n*.txt -text\\n' > ~/.config/git/attributes"),
		s.pick("", "echo '*.cfg text eol=crlf' > .git/info/attributes"),
		s.pick("", "git update-index --split-index"),
		"git lfs install --local",
	}
	s.clone = s.pick("", "--depth=1", "--filter=blob:none", "--depth=1 --filter=blob:none", "--filter=tree:0")
	s.sparse = s.pick("", "", "a", "--sparse-index b", "--no-cone /a/")
	s.branch = s.pick("main", "topic")

	server, err := fakegithub.Start(t)
	must(t, err)
	t.Cleanup(server.Close)
	repo := server.CreateRepo("acme/app", fakegithub.Files{
		".gitignore":     "*.log\nbuild/\n",
		".gitattributes": "*.txt text eol=crlf\n*.md text=auto\n" + s.pick("", "*.bin filter=lfs diff=lfs merge=lfs -text\n"),
	})
	s.remote = git.Remote{URL: repo.URL, Token: secret.New(repo.Token(fakegithub.Permissions{Contents: fakegithub.Write}))}
	author := s.checkOut("", "", "main")
	for branch, edits := range []int{25, 8} {
		s.edit(author, edits)
		// Without autocrlf, some files are committed with CRLF, as they are in real repositories.
		sh(t, author, "git -c core.autocrlf=false -c core.filemode=true add -Af; git commit -q --allow-empty -m random; git push -q origin HEAD:refs/heads/"+[]string{"main", "topic"}[branch])
	}
	return s
}

func (s scenario) checkOut(options, sparse, branch string) string {
	dir := newFolder(s.t)
	script := []string{
		fmt.Sprintf("git config --global http.extraHeader 'Authorization: %s'", s.remote.Authorization()),
		fmt.Sprintf("git clone -q --no-checkout --branch %s %s %s .", branch, options, s.remote.URL),
	}
	script = append(script, s.settings...)
	if sparse != "" {
		script = append(script, "git sparse-checkout set "+sparse)
	}
	sh(s.t, dir, strings.Join(append(script, "git checkout -qf "+branch), "\n"))
	return dir
}

func TestEveryCheckoutPublishesWhatGitWould(t *testing.T) {
	t.Parallel()
	for seed := range seedCount() {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s := newScenario(t, seed)
			t.Logf("clone %q, sparse %q, on %s, with %q", s.clone, s.sparse, s.branch, s.settings)
			full := s.checkOut("", "", "topic")
			c := open(t, s.checkOut(s.clone, s.sparse, s.branch))
			must(t, c.MoveTo(t.Context(), s.remote, sh(t, full, "git rev-parse HEAD"), "topic"))
			gaps, err := c.Complete(t.Context(), checkout.Completion{Remote: s.remote})
			must(t, err)
			tracker, box := trackCheckout(t, c, checkout.Filter{})
			if status := sh(t, box, "git status --short"); status != "" || len(gaps.Notes) > 0 {
				t.Fatalf("the sandbox does not start clean and whole: %q\n%s", gaps.Notes, status)
			}

			for _, dir := range []string{box, full} {
				editor{t, rand.New(rand.NewPCG(seed, 2))}.edit(dir, 14)
				sh(t, dir, "git ls-files -z --others --ignored --exclude-standard | head -zn1 | xargs -0r git --literal-pathspecs add -f --")
			}
			set, want := collect(t, tracker, true), addAll(t, full)
			if problem := slices.IndexFunc(set.Files, func(f File) bool { return f.Problem != "" }); problem >= 0 || set.Tree != want {
				t.Fatalf("the set has %+v and leaves out %q, but git has:\n%s", set.Files, set.LeftOut, sh(t, full, "git diff --cached --raw --no-abbrev"))
			}
			s.wantOnlyTheChangeApplied(set, want)
		})
	}
}

// wantOnlyTheChangeApplied applies the set's patch to a clone whose files have unusual modes and owners.
func (s scenario) wantOnlyTheChangeApplied(set *Set, want string) {
	t := s.t
	dir := s.checkOut("", "", "topic")
	for name, about := range describeAll(t, dir) {
		if !about.mode.IsDir() && !about.mode.IsRegular() {
			continue
		}
		mode := about.mode.Perm()&0o700 | fs.FileMode(len(name)%4)*0o020
		must(t, os.Chmod(filepath.Join(dir, name), mode))
		if os.Geteuid() == 0 {
			must(t, os.Chown(filepath.Join(dir, name), 1000+len(name), 2000+len(name)))
		}
	}
	before := describeAll(t, dir)
	must(t, applyFile(t, dir, savePatch(t, set)))
	after := describeAll(t, dir)
	changed := repopath.SetOf(set.Paths())
	for name, was := range before {
		now, isThere := after[name]
		wasReplaced := changed[name] && (!isThere || now.mode.Type() != was.mode.Type())
		folderIsGone := was.mode.IsDir() && !now.mode.IsDir()
		if wasReplaced || folderIsGone {
			continue
		}
		if slices.ContainsFunc(set.Files, func(f File) bool { return f.Path == name && !was.mode.IsRegular() }) {
			continue
		}
		if changed[name] { // Only its content and executable bits may differ.
			was.content = now.content
			was.mode = (was.mode &^ 0o111) | (now.mode & 0o111)
		}
		if now != was {
			t.Errorf("%q was %+v, and is %+v", name, was, now)
		}
	}
	forceAdd(t, dir, set)
	if addAll(t, dir) != want {
		t.Errorf("the patch made\n%s\nbut the agent made %+v", sh(t, dir, "git diff --cached --raw --no-abbrev"), set.Files)
	}
}

type description struct {
	mode     fs.FileMode
	uid, gid uint32
	content  string
}

// describeAll describes each file, link and folder in a work tree, by path.
func describeAll(t *testing.T, dir string) map[string]description {
	t.Helper()
	all := map[string]description{}
	must(t, filepath.Walk(dir, func(file string, info fs.FileInfo, err error) error {
		if err != nil || file == dir {
			return err
		}
		if info.Name() == ".git" {
			return fs.SkipDir
		}
		stat := info.Sys().(*syscall.Stat_t)
		about := description{mode: info.Mode(), uid: stat.Uid, gid: stat.Gid}
		about.content, _ = os.Readlink(file) // It stays empty for anything but a link.
		if info.Mode().IsRegular() {
			content, err := os.ReadFile(file)
			must(t, err)
			about.content = string(content)
		}
		all[file[len(dir)+1:]] = about
		return nil
	}))
	return all
}

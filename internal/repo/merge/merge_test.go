package merge_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/merge"
)

// world is a repository whose branches head and base have parted, and a private git directory that borrows its objects.
type world struct {
	t          *testing.T
	dir        string
	private    git.Git
	head, base string
}

// newWorld commits what each of three scripts makes: the common start, and each side's change to it.
func newWorld(t *testing.T, start, onHead, onBase string) *world {
	t.Helper()
	const commit = "\ngit add -A; git commit -q --allow-empty -m "
	w := &world{t: t, dir: t.TempDir()}
	w.sh("git init -q -b head\n" + start + commit + "start; git branch base")
	w.head = w.sh(onHead + commit + "head; git rev-parse HEAD")
	w.base = w.sh("git checkout -q base\n" + onBase + commit + "base; git rev-parse HEAD")

	var err error
	w.private, err = git.Init(t.TempDir(), filepath.Join(w.dir, ".git/objects"))
	must(t, err)
	return w
}

func (w *world) sh(script string) string {
	w.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = w.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (w *world) start() *merge.Merge {
	w.t.Helper()
	m, err := merge.Start(w.t.Context(), w.private, w.head, w.base)
	must(w.t, err)
	return m
}

// query runs git in the private directory.
func (w *world) query(args ...string) string {
	w.t.Helper()
	out, err := w.private.Run(w.t.Context(), args...)
	must(w.t, err)
	return out
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestStart(t *testing.T) {
	t.Parallel()
	const marked = "<<<<<<< pull-request\nours\n=======\ntheirs\n>>>>>>> base-branch"
	const oddName = "a b: é\n.txt"
	for name, c := range map[string]struct {
		start, onHead, onBase string
		files                 map[string]string // the whole of the merged tree
		conflicted            []string
		messages              []string // how each one starts
		unresolved            []string
	}{
		"different files": {
			onHead: "echo ours > a", onBase: "echo theirs > b",
			files: map[string]string{"a": "ours", "b": "theirs"},
		},
		"different lines of one file": {
			start: "seq 5 > a", onHead: "sed -i s/1/ours/ a", onBase: "sed -i s/5/theirs/ a",
			files: map[string]string{"a": "ours\n2\n3\n4\ntheirs"},
		},
		"an edit follows a rename": {
			start: "seq 3 > a", onHead: "echo ours >> a", onBase: "mv a b",
			files: map[string]string{"b": "1\n2\n3\nours"},
		},
		"the same line": {
			start: "echo old > a", onHead: "echo ours > a", onBase: "echo theirs > a; echo clean > b",
			files:      map[string]string{"a": marked, "b": "clean"},
			conflicted: []string{"a"},
			messages:   []string{"CONFLICT (content): Merge conflict in a"},
			unresolved: []string{"a"},
		},
		"both add two files, one oddly named": {
			onHead: "echo ours | tee z > '" + oddName + "'", onBase: "echo theirs | tee z > '" + oddName + "'",
			files:      map[string]string{oddName: marked, "z": marked},
			conflicted: []string{oddName, "z"},
			messages:   []string{"CONFLICT (add/add): Merge conflict in " + oddName, "CONFLICT (add/add): Merge conflict in z"},
			unresolved: []string{oddName, "z"},
		},
		"the base deletes what the pull request edits": {
			start: "echo old > a", onHead: "echo ours > a", onBase: "rm a",
			files:      map[string]string{"a": "ours"},
			conflicted: []string{"a"},
			messages:   []string{"CONFLICT (modify/delete): a deleted in base-branch and modified in pull-request."},
		},
		"the pull request deletes what the base edits": {
			start: "echo old > a", onHead: "rm a", onBase: "echo theirs > a",
			files:      map[string]string{"a": "theirs"},
			conflicted: []string{"a"},
			messages:   []string{"CONFLICT (modify/delete): a deleted in pull-request and modified in base-branch."},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, c.start, c.onHead, c.onBase)

			m := w.start()

			if !slices.Equal(m.Conflicted, c.conflicted) {
				t.Errorf("conflicted = %q, want %q", m.Conflicted, c.conflicted)
			}
			if !slices.EqualFunc(m.Messages, c.messages, strings.HasPrefix) {
				t.Errorf("messages = %q, want ones that start with %q", m.Messages, c.messages)
			}
			if got, want := w.query("show", "--no-patch", "--format=%T %P", m.Commit), m.Tree+" "+w.head+" "+w.base; got != want {
				t.Errorf("the commit's tree and parents are %s, want %s", got, want)
			}
			if names := w.query("ls-tree", "-z", "--name-only", m.Tree); strings.Count(names, "\x00") != len(c.files) {
				t.Errorf("the tree has %q, want %q", names, c.files)
			}
			for path, want := range c.files {
				if got := w.query("cat-file", "blob", m.Tree+":"+path); got != want {
					t.Errorf("%q holds %q, want %q", path, got, want)
				}
			}
			unresolved, err := m.Unresolved(t.Context(), m.Tree)
			if err != nil || !slices.Equal(unresolved, c.unresolved) {
				t.Errorf("Unresolved = %q, %v, want %q", unresolved, err, c.unresolved)
			}
		})
	}
}

func TestStartRefusesUnrelatedHistories(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", "echo ours > a", "git checkout -q --orphan other; echo theirs > b")

	_, err := merge.Start(t.Context(), w.private, w.head, w.base)

	if err == nil || !strings.HasPrefix(err.Error(), "merging "+w.base[:7]+": ") || !strings.Contains(err.Error(), "unrelated histories") {
		t.Errorf("error = %v, want one that names the base and the unrelated histories", err)
	}
}

func TestUnresolved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "echo old > a", "echo ours > a", "echo theirs > a")
	m := w.start()
	for name, c := range map[string]struct {
		script string
		want   []string
	}{
		"resolved":                    {script: "echo both > a"},
		"deleted":                     {script: "rm a"},
		"a heading's underline":       {script: `printf 'Title\n=======\n' > a`},
		"another merge's markers":     {script: `printf '<<<<<<< HEAD\n=======\n>>>>>>> main\n' > a`},
		"a marker inside a line":      {script: "echo 'see <<<<<<< pull-request' > a"},
		"only the first marker":       {"echo '<<<<<<< pull-request' > a", []string{"a"}},
		"only the last marker":        {"echo '>>>>>>> base-branch' > a", []string{"a"}},
		"a longer marker with a name": {"echo '<<<<<<<<< pull-request:old' > a", []string{"a"}},
		"moved to another file":       {"mkdir d; echo '>>>>>>> base-branch' > d/b", []string{"d/b"}},
	} {
		tree := w.sh("git reset -q --hard; " + c.script + "; git add -A; git write-tree")
		if got, err := m.Unresolved(t.Context(), tree); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: Unresolved = %q, %v, want %q", name, got, err, c.want)
		}
	}

	if _, err := m.Unresolved(t.Context(), strings.Repeat("1", 40)); err == nil {
		t.Error("a tree that git does not have counts as resolved")
	}
}

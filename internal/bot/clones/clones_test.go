package clones

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/dev/expect"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	opened "github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

type files = fakegithub.Files

type world struct {
	*testing.T
	server *fakegithub.Server
	cache  *Cache
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	server, err := fakegithub.Start(t)
	expect.NoError(t, err)
	t.Cleanup(server.Close)
	cache, err := Open(t.TempDir(), 1<<30, time.Minute)
	expect.NoError(t, err)
	return &world{t, server, cache}
}

func remote(repo *fakegithub.Repo) git.Remote {
	return git.Remote{URL: repo.URL, Token: secret.New(repo.Token(fakegithub.Permissions{Contents: fakegithub.Read}))}
}

func (w *world) clone(repo *fakegithub.Repo) Clone {
	w.Helper()
	clone, err := w.cache.Checkout(w.Context(), repo.ID(), remote(repo), "main", w.TempDir())
	expect.NoError(w.T, err)
	w.Cleanup(func() { _ = clone.Close() })
	return clone
}

func (w *world) entries(pattern string) []string {
	found, err := filepath.Glob(filepath.Join(w.cache.dir, "*", pattern))
	expect.NoError(w.T, err)
	return found
}

func readFileA(c Clone) string {
	content, _ := os.ReadFile(filepath.Join(c.dir, "a"))
	return string(content)
}

func TestCheckoutOpensAndHoldsNoToken(t *testing.T) {
	w := newWorld(t)
	repo := w.server.CreateRepo("acme/widgets", files{"a": "one"})
	first := w.clone(repo)
	head := repo.Commit("release/1", fakegithub.Change{Write: files{"a": "two"}})
	w.server.Inject(fakegithub.GitListForFetch, fakegithub.Fault{Status: 503})
	w.server.Inject(fakegithub.GitFetch, fakegithub.Fault{Status: 502, After: true})
	from := remote(repo)
	second, err := w.cache.Checkout(t.Context(), repo.ID(), from, "release/1", filepath.Join(t.TempDir(), "new"))
	expect.NoError(t, err)
	expect.Equal(t, "clones", []any{readFileA(first), readFileA(second), second.Commit}, []any{"one", "two", head})

	c, err := opened.Open(t.Context(), second.dir, t.TempDir(), nil)
	expect.NoError(t, err)
	expect.Equal(t, "opened", []any{c.Head, c.Branch, c.Origin(t.Context()), slices.Contains(c.Pushed(), head)}, []any{head, "release/1", repo.URL, true})
	status, err := git.Find(second.dir).Run(t.Context(), "status", "--porcelain")
	expect.NoError(t, err)
	expect.Equal(t, "status", status, "")

	basic := base64.StdEncoding.EncodeToString([]byte(git.TokenUser + ":" + from.Token.Reveal()))
	for _, dir := range []string{w.cache.dir, second.dir} {
		expect.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if content, _ := os.ReadFile(path); strings.Contains(string(content), from.Token.Reveal()) || strings.Contains(string(content), basic) {
				t.Errorf("%s holds the token", path)
			}
			return err
		}))
	}
	if _, err := w.cache.Checkout(t.Context(), repo.ID(), from, "main", second.dir); err == nil || !strings.Contains(err.Error(), "not an empty folder") {
		t.Errorf("into a folder in use: %v", err)
	}
	expect.NoError(t, second.Close())
	expect.Equal(t, "after Close", readFileA(second), "")
}

func TestLeastRecentlyUsedGoFirstButNeverInUse(t *testing.T) {
	w := newWorld(t)
	var repos []*fakegithub.Repo
	for i := range 3 {
		repos = append(repos, w.server.CreateRepo(fmt.Sprint("acme/r", i), files{"a": fmt.Sprint(i)}))
	}
	use := func(i int) (cached bool) {
		before := len(w.server.Calls(fakegithub.GitFetch))
		expect.NoError(t, w.clone(repos[i]).Close())
		return len(w.server.Calls(fakegithub.GitFetch))-before < 2 // one lists the refs, and one gets a pack
	}
	use(0)
	size, _ := recorded(w.entries("")[0])
	w.cache.maxBytes = size * 5 / 2
	expect.Equal(t, "cached", []bool{use(1), use(0), use(2), use(0), use(1)}, []bool{false, true, false, true, false})

	held := w.clone(repos[0])
	w.cache.maxBytes = 1
	use(2)
	expect.Equal(t, "kept while in use", len(w.entries("")), 1)
	_, err := git.Find(held.dir).Run(t.Context(), "fsck")
	expect.NoError(t, err)
	expect.NoError(t, held.Close())
	expect.Equal(t, "kept afterwards", len(w.entries("")), 0)
}

func TestConcurrentRunsUnderEviction(t *testing.T) {
	w := newWorld(t)
	w.cache.maxBytes = 1
	repo := w.server.CreateRepo("acme/widgets", files{"a": "one"})
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 3 {
				clone, err := w.cache.Checkout(t.Context(), repo.ID(), remote(repo), "main", t.TempDir())
				if err == nil {
					_, err = git.Find(clone.dir).Run(t.Context(), "fsck")
				}
				if err = errors.Join(err, clone.Close()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	expect.Equal(t, "left", len(w.entries("")), 0)
}

func TestWhatACrashLeavesIsCleared(t *testing.T) {
	w := newWorld(t)
	repo := w.server.CreateRepo("acme/widgets", files{"a": "one"})
	expect.NoError(t, w.clone(repo).Close())
	dir := w.entries("")[0]
	expect.NoError(t, errors.Join(os.Remove(filepath.Join(dir, sizeFile)), os.WriteFile(filepath.Join(dir, "git/refs/heads/main.lock"), nil, 0o600)))
	head := repo.Commit("main", fakegithub.Change{Write: files{"a": "two"}})
	clone := w.clone(repo)
	expect.Equal(t, "after a killed fetch", clone.Commit, head)
	expect.NoError(t, clone.Close())

	for _, object := range w.entries("git/objects/??/*") { // as after a power cut
		expect.NoError(t, errors.Join(os.Remove(object), os.WriteFile(object, nil, 0o600)))
	}
	if _, err := w.cache.Checkout(t.Context(), repo.ID(), remote(repo), "main", t.TempDir()); err == nil {
		t.Fatal("empty objects went unnoticed")
	}
	expect.Equal(t, "after damage", readFileA(w.clone(repo)), "two")
}

func TestAFolderFollowsItsRepositoryAndNotTheName(t *testing.T) {
	w := newWorld(t)
	first := w.server.CreateRepo("acme/app", files{"secret.txt": "private\n"})
	w.clone(first)
	first.Rename("archive")
	holdsPrivateCommit := func(repo *fakegithub.Repo) bool {
		_, err := git.Find(w.clone(repo).dir).Run(t.Context(), "cat-file", "-e", first.Head("main"))
		return err == nil
	}
	expect.Equal(t, "the renamed repository has its commit", holdsPrivateCommit(first), true)
	expect.Equal(t, "folders after a rename", len(w.entries("git")), 1)

	second := w.server.CreateRepo("acme/app", files{"README.md": "new\n"})
	expect.Equal(t, "the new repository has the old one's commit", holdsPrivateCommit(second), false)
}

func TestAWaitForAnotherFetchHasADeadline(t *testing.T) {
	w := newWorld(t)
	repo := w.server.CreateRepo("acme/app", files{"a": "a\n"})
	fetching, err := lock(t.Context(), w.clone(repo).entry.gitDir(), exclusive, time.Minute)
	expect.NoError(t, err)
	impatient, err := Open(w.cache.dir, 1<<30, 50*time.Millisecond)
	expect.NoError(t, err)

	_, err = impatient.Checkout(t.Context(), repo.ID(), remote(repo), "main", t.TempDir())
	if err == nil || !strings.Contains(err.Error(), "still fetching or removing this repository after 50ms") {
		t.Errorf("error = %v, want one about the lock", err)
	}

	expect.NoError(t, fetching.Close())
	w.cache = impatient
	expect.Equal(t, "a", readFileA(w.clone(repo)), "a\n")
}

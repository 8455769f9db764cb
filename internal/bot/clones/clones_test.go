package clones

import (
	"context"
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

	"github.com/glovebox/glovebox/internal/bot/expect"
	opened "github.com/glovebox/glovebox/internal/checkout"
	fakegithub "github.com/glovebox/glovebox/internal/fake/github"
	"github.com/glovebox/glovebox/internal/git"
	"github.com/glovebox/glovebox/internal/github"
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
	cache, err := Open(t.TempDir(), 1<<30)
	expect.NoError(t, err)
	return &world{t, server, cache}
}

func remote(repo *fakegithub.Repo) git.Remote {
	return git.Remote{URL: repo.URL, Token: secret.New(repo.Token(fakegithub.Permissions{Contents: fakegithub.Read}))}
}

func (w *world) clone(repo *fakegithub.Repo, tokenFor TokenFunc) Clone {
	w.Helper()
	clone, err := w.cache.Checkout(w.Context(), remote(repo), "main", w.TempDir(), tokenFor)
	expect.NoError(w.T, err)
	w.Cleanup(func() { _ = clone.Close() })
	return clone
}

func (w *world) entries(pattern string) []string {
	found, err := filepath.Glob(filepath.Join(w.cache.dir, "*", pattern))
	expect.NoError(w.T, err)
	return found
}

func read(c Clone, name string) string {
	content, _ := os.ReadFile(filepath.Join(c.dir, name))
	return string(content)
}

func TestCheckoutOpensAndHoldsNoToken(t *testing.T) {
	w := newWorld(t)
	repo := w.server.CreateRepo("acme/widgets", files{"a": "one"})
	first := w.clone(repo, nil)
	head := repo.Commit("release/1", fakegithub.Change{Write: files{"a": "two"}})
	w.server.Inject(fakegithub.GitListForFetch, fakegithub.Fault{Status: 503})
	w.server.Inject(fakegithub.GitFetch, fakegithub.Fault{Status: 502, After: true})
	from := remote(repo)
	second, err := w.cache.Checkout(t.Context(), from, "release/1", filepath.Join(t.TempDir(), "new"), nil)
	expect.NoError(t, err)
	expect.Same(t, "clones", []any{read(first, "a"), read(second, "a"), second.Commit, len(second.Notes)}, []any{"one", "two", head, 0})

	c, err := opened.Open(t.Context(), second.dir, t.TempDir())
	expect.NoError(t, err)
	expect.Same(t, "opened", []any{c.Head, c.Branch, c.Origin(t.Context()), slices.Contains(c.Pushed(), head)}, []any{head, "release/1", repo.URL, true})
	status, err := git.Find(second.dir).Run(t.Context(), "status", "--porcelain")
	expect.NoError(t, err)
	expect.Same(t, "status", status, "")

	basic := base64.StdEncoding.EncodeToString([]byte(git.TokenUser + ":" + from.Token.Reveal()))
	for _, dir := range []string{w.cache.dir, second.dir} {
		expect.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if content, _ := os.ReadFile(path); strings.Contains(string(content), from.Token.Reveal()) || strings.Contains(string(content), basic) {
				t.Errorf("%s holds the token", path)
			}
			return err
		}))
	}
	if _, err := w.cache.Checkout(t.Context(), from, "main", second.dir, nil); err == nil || !strings.Contains(err.Error(), "not an empty folder") {
		t.Errorf("into a folder in use: %v", err)
	}
	expect.NoError(t, second.Close())
	expect.Same(t, "after Close", read(second, "a"), "")
}

func TestLeastRecentlyUsedGoFirstButNeverInUse(t *testing.T) {
	w := newWorld(t)
	var repos []*fakegithub.Repo
	for i := range 3 {
		repos = append(repos, w.server.CreateRepo(fmt.Sprint("acme/r", i), files{"a": fmt.Sprint(i)}))
	}
	use := func(i int) (cached bool) {
		before := len(w.server.Calls(fakegithub.GitFetch))
		expect.NoError(t, w.clone(repos[i], nil).Close())
		return len(w.server.Calls(fakegithub.GitFetch))-before < 2 // one lists the refs, and one gets a pack
	}
	use(0)
	size, _ := recorded(w.entries("")[0])
	w.cache.maxBytes = size * 5 / 2
	expect.Same(t, "cached", []bool{use(1), use(0), use(2), use(0), use(1)}, []bool{false, true, false, true, false})

	held := w.clone(repos[0], nil)
	w.cache.maxBytes = 1
	use(2)
	expect.Same(t, "kept while in use", len(w.entries("")), 1)
	_, err := git.Find(held.dir).Run(t.Context(), "fsck")
	expect.NoError(t, err)
	expect.NoError(t, held.Close())
	expect.Same(t, "kept afterwards", len(w.entries("")), 0)
}

func TestConcurrentRunsUnderEviction(t *testing.T) {
	w := newWorld(t)
	w.cache.maxBytes = 1
	repo := w.server.CreateRepo("acme/widgets", files{"a": "one"})
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 3 {
				clone, err := w.cache.Checkout(t.Context(), remote(repo), "main", t.TempDir(), nil)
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
	expect.Same(t, "left", len(w.entries("")), 0)
}

func TestWhatACrashLeavesIsCleared(t *testing.T) {
	w := newWorld(t)
	repo := w.server.CreateRepo("acme/widgets", files{"a": "one"})
	expect.NoError(t, w.clone(repo, nil).Close())
	dir := w.entries("")[0]
	expect.NoError(t, errors.Join(os.Remove(filepath.Join(dir, sizeFile)), os.WriteFile(filepath.Join(dir, "git/refs/heads/main.lock"), nil, 0o600)))
	head := repo.Commit("main", fakegithub.Change{Write: files{"a": "two"}})
	clone := w.clone(repo, nil)
	expect.Same(t, "after a killed fetch", clone.Commit, head)
	expect.NoError(t, clone.Close())

	for _, object := range w.entries("git/objects/??/*") { // as after a power cut
		expect.NoError(t, errors.Join(os.Remove(object), os.WriteFile(object, nil, 0o600)))
	}
	if _, err := w.cache.Checkout(t.Context(), remote(repo), "main", t.TempDir(), nil); err == nil {
		t.Fatal("empty objects went unnoticed")
	}
	expect.Same(t, "after damage", read(w.clone(repo, nil), "a"), "two")
}

func TestSubmodulesAndLFS(t *testing.T) {
	w := newWorld(t)
	other, err := fakegithub.Start(t)
	expect.NoError(t, err)
	defer other.Close()
	open, secret := w.server.CreateRepo("else/open", files{"f": "open"}), w.server.CreateRepo("acme/secret", files{"f": "secret"})
	open.Configure(fakegithub.Settings{Public: true})
	expect.NoError(t, w.clone(secret, nil).Close()) // being in the cache must not make it readable
	link := func(repo *fakegithub.Repo, branch string, modules ...[3]string) string {
		change := fakegithub.Change{Write: files{}, Modes: map[string]fakegithub.Mode{}}
		for _, m := range modules {
			change.Write[".gitmodules"] += fmt.Sprintf("[submodule %q]\r\n\tpath = %[1]s\r\n\turl = %s\r\n", m[0], m[1])
			change.Write[m[0]], change.Modes[m[0]] = m[2], fakegithub.Submodule
		}
		return repo.Commit(branch, change)
	}
	lib, at := w.server.CreateRepo("acme/lib", files{"f": "lib"}), open.Head("main")
	pinned := link(lib, "side", [3]string{"inner", "git@127.0.0.1:else/open.git", at})
	top := w.server.CreateRepo("acme/top", files{
		".gitattributes": "*.bin filter=lfs\n", "big.bin": "version https://git-lfs.github.com/spec/v1\n", "real.bin": "data",
	})
	link(top, "main", [3]string{"a/lib", "../lib.git", pinned}, [3]string{"b", secret.URL, secret.Head("main")},
		[3]string{"c", other.URL + "/else/open", at}, [3]string{"d", "file://127.0.0.1/else/open", at},
		[3]string{"e", "", at}, [3]string{"f", "/else/open", at}, [3]string{"g", open.URL, pinned})

	clone := w.clone(top, func(_ context.Context, repo github.Repo) (string, error) {
		if repo.Name != "lib" {
			return "", errors.New("not allowed")
		}
		return remote(lib).Token.Reveal(), nil
	})
	expect.Same(t, "files", []string{read(clone, "a/lib/f"), read(clone, "a/lib/inner/f"), read(clone, "b/f")}, []string{"lib", "open", ""})
	want := []string{
		"`b` was not fetched: `acme/secret` does not exist, or this run may not read it", "`c` was not fetched: it is not on this",
		"`d` was not fetched: it is not on this", "`e` was not fetched: `.gitmodules` gives no address",
		"`f` was not fetched: it is not on this", "`g` was not fetched: `fetching", "pointers: `big.bin`.",
	}
	if !slices.EqualFunc(clone.Notes, want, strings.Contains) {
		t.Errorf("notes = %q, want %q in them", clone.Notes, want)
	}
	expect.Same(t, "calls to the other server", len(other.Calls()), 0)
	c, err := opened.Open(t.Context(), clone.dir, t.TempDir())
	expect.NoError(t, err)
	expect.Same(t, "tracks a nested file", c.Tracks("a/lib/inner/f"), true)
}

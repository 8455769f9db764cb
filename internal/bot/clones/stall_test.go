package clones

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/dev/expect"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/repo/stall"
)

func TestSilentFetchLeavesTheCacheUsable(t *testing.T) {
	w := newWorld(t)
	repo := w.server.CreateRepo("acme/widgets", files{"a": "one"})
	w.clone(repo)
	repo.Commit("main", fakegithub.Change{Write: files{"a": "two"}})
	// A git that is killed can leave a lock like this one.
	expect.NoError(t, os.WriteFile(filepath.Join(w.entries("git")[0], "refs/heads/main.lock"), nil, 0o600))
	w.server.HoldRequest(fakegithub.GitFetch)
	from := remote(repo)
	from.SilenceLimit = 2 * time.Second

	_, err := w.cache.Checkout(t.Context(), repo.ID(), from, "main", t.TempDir())

	if !stall.Is(err) {
		t.Errorf("error = %v, want a stall", err)
	}
	expect.Equal(t, "the next clone's file", readFileA(w.clone(repo)), "two")
}

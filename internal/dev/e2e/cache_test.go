package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"
)

func TestCacheListsAndPrunes(t *testing.T) {
	w := newWorld(t, files{"a": "a\n"})
	w.shell("echo old > b", "--setup", "touch ~/built").Succeeds()
	runs := filepath.Join(w.home, ".local/state/glovebox/runs")
	longAgo := time.Now().AddDate(0, -2, 0)
	must(t, filepath.WalkDir(runs, func(path string, _ fs.DirEntry, _ error) error { return os.Chtimes(path, longAgo, longAgo) }))
	w.shell("echo new > b", "--setup", "touch ~/built").Succeeds()
	download := filepath.Join(w.home, ".cache/glovebox/downloads/file")
	must(t, os.MkdirAll(filepath.Dir(download), 0o700))
	must(t, os.WriteFile(download, []byte("a package"), 0o600))
	ownLayers := func() (ids []string) {
		list := w.glovebox("cache", "list").Succeeds().Logs("agents", "glovebox-runner:").Text()
		for _, match := range regexp.MustCompile(`(?m)^snapshot +(\w+) .*`+regexp.QuoteMeta(w.Dir)).FindAllStringSubmatch(list, -1) {
			ids = append(ids, match[1])
		}
		return ids
	}

	// The engine is shared with other tests, so only this one's layers are named.
	layers := ownLayers()
	equal(t, "the layers of files and of set-up", len(layers), 2)
	w.glovebox(append([]string{"cache", "prune"}, layers...)...).Succeeds().Logs("Removed snapshot")
	equal(t, "the layers that are left", ownLayers(), nil)
	w.glovebox("cache", "prune", "snapshoot").Exits(1).Logs("neither an ID", "snapshot, downloads")

	// The tests share one cache folder, which this must not prune.
	w.env = []string{"DOCKER_HOST=" + w.missingEngine(), "XDG_CACHE_HOME=" + filepath.Join(w.home, ".cache")}
	w.glovebox("cache", "prune").Exits(1).Logs("Removed downloads", "Removed run", "start Docker")
	left, err := os.ReadDir(runs)
	must(t, err)
	equal(t, "the runs that are left", len(left), 1)
	w.glovebox("apply").Succeeds()
	equal(t, "the newer run's change", w.Read("b"), "new\n")
}

package install

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/agents"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/dirlock"
)

// maxAgentReleases is how many releases a shared folder of agents keeps. Past that, those that were installed first go.
const maxAgentReleases = 8

// Hold keeps TrimAgents from removing the release from dir, until the result is closed or this process ends.
// It takes a shared lock, since a sandbox cannot write to dir to record that it uses a release.
func (r Release) Hold(dir string) (io.Closer, error) {
	return dirlock.TryShared(r.prefix(dir))
}

// TrimAgents removes the oldest releases past maxAgentReleases from dir. It spares those that are held, those in keep
// and the pinned ones. It does nothing while another installer is at work, since that one will call it too.
// What it cannot remove only takes space.
func TrimAgents(dir string, keep []contract.AgentRelease) {
	lock, err := dirlock.TryWriter(dir)
	if err != nil {
		return
	}
	defer lock.Close()
	spared := sparedPrefixes(dir, keep)
	releases := newestFirst(dir)
	for _, old := range releases[min(len(releases), maxAgentReleases):] {
		if prefix := filepath.Join(dir, old.Name()); !slices.Contains(spared, prefix) {
			removeUnlessHeld(prefix)
		}
	}
}

// sparedPrefixes returns the folders in dir of the releases in keep, and of each agent's pinned release.
func sparedPrefixes(dir string, keep []contract.AgentRelease) []string {
	keep = slices.Clone(keep)
	for _, name := range agents.Names() {
		keep = append(keep, contract.AgentRelease{Name: name})
	}
	var prefixes []string
	for _, wanted := range keep {
		if release, err := Resolve(wanted); err == nil {
			prefixes = append(prefixes, release.prefix(dir))
		}
	}
	return prefixes
}

// newestFirst lists the releases in dir by when they were installed.
func newestFirst(dir string) []fs.FileInfo {
	entries, _ := os.ReadDir(dir) // A folder that cannot be read has nothing to remove.
	var releases []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !strings.HasPrefix(entry.Name(), ".") {
			releases = append(releases, info)
		}
	}
	slices.SortFunc(releases, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return releases
}

// removeUnlessHeld renames a release before it deletes it, so that no sandbox finds half of one.
func removeUnlessHeld(prefix string) {
	lock, err := dirlock.TryExclusive(prefix)
	if err != nil {
		return
	}
	defer lock.Close()
	staging := filepath.Join(filepath.Dir(prefix), stagingName)
	if os.RemoveAll(staging) == nil && os.Rename(prefix, staging) == nil {
		_ = os.RemoveAll(staging)
	}
}

// Package installed keeps agents and tools in the user's cache folder, for sandboxes that share no volume.
//
// Each release is one tar archive, which appears by a rename and is never unpacked on this machine.
// Several processes may use the cache at once.
package installed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/wire/dirlock"
)

// The kinds of release.
const (
	Agents = "agents"
	Tools  = "tools"
)

const (
	// maxBytes is how much the cache keeps. Past that, the least recently used releases go.
	maxBytes = 10 << 30

	archiveSuffix = ".tar"
	// partialPrefix begins the name of a file that is still being written. One that is older than partialLifetime was left by a killed run.
	partialPrefix   = ".partial-"
	partialLifetime = time.Hour
)

// plainName matches what a sandbox may call an architecture, a release's folder or a choice.
var plainName = regexp.MustCompile(`^[a-z][\w.@+-]{0,127}$`)

// Cache has the releases for one processor architecture.
type Cache struct {
	root         string
	architecture string
	limit        int64
}

func rootDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding the cache folder (set XDG_CACHE_HOME to one): %w", err)
	}
	return filepath.Join(dir, "glovebox", "installed"), nil
}

// Open returns the cache for an architecture, as Go names it.
func Open(architecture string) (Cache, error) {
	if !plainName.MatchString(architecture) {
		return Cache{}, fmt.Errorf("%.100q is not the name of an architecture", architecture)
	}
	root, err := rootDir()
	return Cache{root: root, architecture: architecture, limit: maxBytes}, err
}

func (c Cache) path(elements ...string) string {
	return filepath.Join(c.root, c.architecture, filepath.Join(elements...))
}

// Lock waits until no other run holds the lock of that name. Closing the result releases it, and so does dying.
func (c Cache) Lock(ctx context.Context, name string) (io.Closer, error) {
	dir := c.path("locks", name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return dirlock.WaitForWriter(ctx, dir, func() {})
}

// Release is an agent or a tool in the cache.
type Release struct {
	Kind         string
	Architecture string
	// Folder is the release's name and version, as in the sandbox.
	Folder string
	Size   int64
	Used   time.Time

	file string
}

// Remove deletes the release. A run that is sending it can finish that.
func (r Release) Remove() error {
	if err := os.Remove(r.file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// List returns the releases of every architecture, the most recently used first.
func List() ([]Release, error) {
	root, err := rootDir()
	if err != nil {
		return nil, err
	}
	return list(root), nil
}

func list(root string) []Release {
	var all []Release
	names, _ := fs.Glob(os.DirFS(root), "*/*/*"+archiveSuffix) // The pattern is well formed.
	for _, name := range names {
		file := filepath.Join(root, name)
		info, err := os.Stat(file)
		if err != nil {
			continue // Another run has just removed it.
		}
		parts := strings.Split(strings.TrimSuffix(name, archiveSuffix), "/")
		all = append(all, Release{Architecture: parts[0], Kind: parts[1], Folder: parts[2], Size: info.Size(), Used: info.ModTime(), file: file})
	}
	slices.SortFunc(all, func(a, b Release) int { return b.Used.Compare(a.Used) })
	return all
}

// trim keeps the cache within its limit, and removes what killed runs have left half written.
func (c Cache) trim() (err error) {
	var total int64
	for _, release := range list(c.root) {
		if total += release.Size; total > c.limit {
			err = errors.Join(err, release.Remove())
		}
	}
	entries, _ := os.ReadDir(c.path()) // A folder that cannot be read has failed the caller already.
	for _, entry := range entries {
		info, statErr := entry.Info()
		if statErr == nil && strings.HasPrefix(entry.Name(), partialPrefix) && time.Since(info.ModTime()) > partialLifetime {
			_ = os.Remove(c.path(entry.Name())) // Another run may have been quicker.
		}
	}
	return err
}

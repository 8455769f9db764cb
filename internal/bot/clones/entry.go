package clones

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/stall"
)

const (
	// sizeFile holds an entry's size, and its time is that of the last use. It is absent during a fetch,
	// and so after one that was killed.
	sizeFile = "size"
	// An entry with more than maxFiles files is evicted, because a fresh clone is quicker to use than so many small packs.
	// Repacking instead would pull objects from under the runs that borrow them.
	maxFiles = 10_000
)

// entry is one remote's place in the cache, held against eviction until it is closed.
type entry struct {
	io.Closer
	dir         string
	remote      git.Remote
	lockTimeout time.Duration
}

// hold chooses the folder by the repository's ID. A renamed repository then
// keeps its folder, and one that takes the old name gets none of its objects.
func (c *Cache) hold(ctx context.Context, id int64, remote git.Remote) (*entry, error) {
	dir := filepath.Join(c.dir, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, "repository ", id))))
	held, err := lock(ctx, dir, shared, c.lockTimeout)
	if err != nil {
		return nil, fmt.Errorf("locking the clone cache: %w", err)
	}
	return &entry{Closer: held, dir: dir, remote: remote, lockTimeout: c.lockTimeout}, nil
}

func (e *entry) gitDir() string { return filepath.Join(e.dir, "git") }

// fetch brings in a ref and returns its commit.
// The ref is always asked for, so that what is cached goes only to those whom the server would give it.
func (e *entry) fetch(ctx context.Context, ref string) (_ string, err error) {
	held, err := lock(ctx, e.gitDir(), exclusive, e.lockTimeout)
	if err != nil {
		return "", fmt.Errorf("locking the clone cache: %w", err)
	}
	defer held.Close()
	g, err := e.begin()
	if err != nil {
		return "", err
	}
	defer func() {
		if err != nil {
			e.removeLeftovers()
		}
		if e.worthKeeping(ctx, g, err) {
			err = errors.Join(err, e.record())
		}
	}()
	return g.Fetch(ctx, e.remote, "+"+ref+":refs/heads/main", 0)
}

// begin marks a fetch as under way, and clears what a killed one left.
func (e *entry) begin() (git.Git, error) {
	if err := os.Remove(filepath.Join(e.dir, sizeFile)); errors.Is(err, fs.ErrNotExist) {
		e.removeLeftovers()
	}
	g, err := git.Init(e.gitDir())
	if err != nil {
		return g, err
	}
	return g, g.WriteFile("HEAD", "ref: refs/heads/none\n") // git will not fetch into the current branch
}

// removeLeftovers deletes the locks and partial packs of a git that was killed. The caller holds the exclusive lock.
func (e *entry) removeLeftovers() {
	for _, pattern := range []string{"*.lock", "refs/heads/*.lock", "objects/pack/tmp_*", "objects/pack/*.keep"} {
		left, _ := fs.Glob(os.DirFS(e.gitDir()), pattern)
		for _, name := range left {
			_ = os.Remove(filepath.Join(e.gitDir(), name)) // Git will name a file that is still in its way.
		}
	}
}

// worthKeeping reports whether the entry is intact after a fetch. One that is not stays unrecorded, and so
// is evicted as soon as it is free.
func (e *entry) worthKeeping(ctx context.Context, g git.Git, fetchErr error) bool {
	if fetchErr == nil || ctx.Err() != nil || stall.Is(fetchErr) {
		return true
	}
	_, err := g.Run(ctx, "rev-list", "--quiet", "--objects", "refs/heads/main", "--all")
	return err == nil
}

func (e *entry) record() error {
	var bytes, files int64
	err := filepath.WalkDir(e.dir, func(_ string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := d.Info(); err == nil {
			bytes += info.Size()
			files++
		}
		return nil
	})
	if err != nil || files > maxFiles {
		return err
	}
	return os.WriteFile(filepath.Join(e.dir, sizeFile), strconv.AppendInt(nil, bytes, 10), 0o600)
}

// recorded returns an entry's size and last use, or zeros if it has none on record.
func recorded(dir string) (bytes int64, used time.Time) {
	name := filepath.Join(dir, sizeFile)
	text, _ := os.ReadFile(name) // A missing file fails to parse below.
	bytes, err := strconv.ParseInt(string(text), 10, 64)
	info, statErr := os.Stat(name)
	if err != nil || statErr != nil {
		return 0, time.Time{}
	}
	return bytes, info.ModTime()
}

// Package clones gives each run a work tree of its own, quickly, from a bounded cache of repositories.
//
// The cache has a folder for each repository. Runs hold a shared lock on it while they borrow its objects,
// and eviction needs the exclusive one. The kernel drops the locks of a process that dies, so several
// may share a cache, and none has anything to recover. No token is ever written to it.
package clones

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const trashSuffix = ".trash"

// entryName keeps eviction to the folders that the cache made.
var entryName = regexp.MustCompile(`^[0-9a-f]{64}$|^[A-Z2-7]{26,}\.trash$`)

// Cache is a folder of bare repositories. It is safe for concurrent use.
type Cache struct {
	dir         string
	maxBytes    int64
	lockTimeout time.Duration
}

// Open makes dir if need be. Only repositories that are in use can take the cache over maxBytes.
// A checkout fails if it has waited lockTimeout for another checkout of the same repository.
func Open(dir string, maxBytes int64, lockTimeout time.Duration) (*Cache, error) {
	dir, err := filepath.Abs(dir)
	c := &Cache{dir: dir, maxBytes: maxBytes, lockTimeout: lockTimeout}
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		err = c.trim()
	}
	if err != nil {
		return nil, fmt.Errorf("opening the clone cache: %w", err)
	}
	return c, nil
}

// trim evicts the least recently used repositories until the rest fit. It always evicts one that has no recorded size.
func (c *Cache) trim() error {
	folders, err := os.ReadDir(c.dir)
	if err != nil {
		return err
	}
	type candidate struct {
		dir   string
		bytes int64
		used  time.Time
	}
	var candidates []candidate
	var total int64
	var problems []error
	for _, folder := range folders {
		dir := filepath.Join(c.dir, folder.Name())
		if !entryName.MatchString(folder.Name()) {
			continue
		}
		bytes, used := recorded(dir)
		if strings.HasSuffix(dir, trashSuffix) {
			used = time.Time{}
		}
		candidates = append(candidates, candidate{dir, bytes, used})
		total += bytes
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return a.used.Compare(b.used) })
	for _, oldest := range candidates {
		if total <= c.maxBytes && !oldest.used.IsZero() {
			break
		}
		gone, err := evict(oldest.dir)
		if problems = append(problems, err); gone {
			total -= oldest.bytes
		}
	}
	return errors.Join(problems...)
}

// evict removes a repository unless it is in use. It is renamed first, so that no run finds half of one.
func evict(dir string) (gone bool, err error) {
	held, err := tryLock(dir, exclusive)
	if held == nil {
		if errors.Is(err, os.ErrNotExist) {
			return true, nil
		}
		return false, err
	}
	defer held.Close()
	trash := filepath.Join(filepath.Dir(dir), rand.Text()+trashSuffix)
	if err := os.Rename(dir, trash); err != nil {
		return false, err
	}
	return true, os.RemoveAll(trash)
}

// Package imagecache keeps what was learnt about an image in the user's cache folder, so that a later run
// need not start a sandbox to ask again. A cache that cannot be read or written only costs that time.
package imagecache

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// lifetime is how long an answer stays. Each new image adds some, and nothing else would remove them.
const lifetime = 30 * 24 * time.Hour

// Entry is the place of one answer.
type Entry[Answer any] struct {
	// Topic names a folder of the cache.
	Topic string
	// Key must cover the image and all else that the answer depends on.
	Key []string
}

func (e Entry[Answer]) file() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "glovebox", e.Topic, fmt.Sprintf("%x.json", sha256.Sum256(fmt.Appendf(nil, "%q", e.Key)))), err
}

// Load returns the answer, if one was stored.
func (e Entry[Answer]) Load() (answer Answer, found bool) {
	file, err := e.file()
	if err != nil {
		return answer, false
	}
	data, err := os.ReadFile(file)
	found = err == nil && json.Unmarshal(data, &answer) == nil
	return answer, found
}

// Store keeps the answer, and removes those of its topic that are past their lifetime.
func (e Entry[Answer]) Store(answer Answer) {
	file, err := e.file()
	if err != nil {
		return
	}
	if data, err := json.Marshal(answer); err == nil && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, data, 0o600)
	}
	removeExpired(filepath.Dir(file))
}

func removeExpired(dir string) {
	entries, _ := os.ReadDir(dir) // A folder that cannot be read has nothing to remove.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > lifetime {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // Another run may have been quicker.
		}
	}
}

// LoadOrAsk returns the stored answer or, if there is none, stores the one that ask gives.
func (e Entry[Answer]) LoadOrAsk(ask func() (Answer, error)) (Answer, error) {
	if answer, found := e.Load(); found {
		return answer, nil
	}
	answer, err := ask()
	if err == nil {
		e.Store(answer)
	}
	return answer, err
}

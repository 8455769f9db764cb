package registries

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// cached keeps find's answer in the user's cache folder. A cache that cannot
// be read or written only costs the time to ask again.
func cached(key []string, find func() ([]string, error)) ([]string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return find()
	}
	file := filepath.Join(dir, "glovebox", "registries", fmt.Sprintf("%x.json", sha256.Sum256(fmt.Appendf(nil, "%q", key))))
	var hosts []string
	if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &hosts) == nil {
		return hosts, nil
	}
	if hosts, err = find(); err != nil {
		return nil, err
	}
	if data, err := json.Marshal(hosts); err == nil && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, data, 0o600)
	}
	return hosts, nil
}

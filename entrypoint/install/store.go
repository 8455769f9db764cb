package install

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/dirlock"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

// What a store holds besides the tools' prefixes.
const (
	locksDir     = ".locks"
	choicesDir   = contract.ToolChoicesDir
	completeMark = contract.ToolCompleteMark
)

// Store is a folder of tools, with a prefix for each release. Installers in several containers may share it.
type Store struct {
	Installer
	Dir string
}

// choice remembers which release serves a request, so that a run need not ask a registry.
type choice struct {
	Tool    contract.Tool `json:"tool"`
	Expires time.Time     `json:"expires"`
}

func shared(name, version string) contract.Tool {
	return contract.Tool{Release: tools.Release{Name: name, Version: version}}
}

func (s Store) prefix(tool contract.Tool) string { return filepath.Join(s.Dir, tool.Folder()) }

func (s Store) has(tool contract.Tool) bool {
	_, err := os.Stat(filepath.Join(s.prefix(tool), completeMark))
	return err == nil
}

// versions lists the complete releases of a tool.
func (s Store) versions(name string) []string {
	entries, _ := os.ReadDir(s.Dir) // A store that cannot be read has nothing.
	var versions []string
	for _, entry := range entries {
		if version, ok := strings.CutPrefix(entry.Name(), name+"-"); ok && s.has(shared(name, version)) {
			versions = append(versions, version)
		}
	}
	return versions
}

// add has fill make a release's prefix, unless the store has the release. Installers of one release take turns.
func (s Store) add(ctx context.Context, tool contract.Tool, fill func(prefix string) error) error {
	lock, err := s.lock(ctx, filepath.Join(s.Dir, locksDir, tool.Folder()))
	if err != nil {
		return err
	}
	defer lock.Close()
	if s.has(tool) {
		return nil
	}
	prefix := s.prefix(tool)
	if err := os.RemoveAll(prefix); err != nil { // An installer that was killed may have begun it.
		return err
	}
	s.Log("Downloading " + tool.String())
	err = fill(prefix)
	if err == nil {
		err = filepath.WalkDir(prefix, shareEntry)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(prefix))
	}
	return os.WriteFile(filepath.Join(prefix, completeMark), nil, 0o644)
}

// removeAbandoned deletes the prefixes that killed installers have left. What it cannot delete only takes space.
func (s Store) removeAbandoned() {
	locks, _ := os.ReadDir(filepath.Join(s.Dir, locksDir))
	for _, entry := range locks {
		name, version, _ := strings.Cut(entry.Name(), "-")
		tool := shared(name, version)
		if s.has(tool) {
			continue
		}
		lock, err := dirlock.TryWriter(filepath.Join(s.Dir, locksDir, entry.Name()))
		if err != nil {
			continue
		}
		if !s.has(tool) { // An installer may have finished it just before the lock was taken.
			_ = os.RemoveAll(s.prefix(tool))
		}
		_ = lock.Close()
	}
}

func (s Store) choiceFile(request tools.Request) string {
	name := request.Name + "@" + request.Version
	if request.Minimum {
		name += "+"
	}
	return filepath.Join(s.Dir, choicesDir, name)
}

// remember notes the release that is to serve a request for that long.
func (s Store) remember(request tools.Request, tool contract.Tool, lifetime time.Duration) error {
	data, err := json.Marshal(choice{Tool: tool, Expires: time.Now().Add(lifetime)})
	if err != nil {
		return err
	}
	dir := filepath.Join(s.Dir, choicesDir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, ".new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), s.choiceFile(request))
}

// recall returns the release that was chosen for a request, unless it is time to look again.
func (s Store) recall(request tools.Request) (contract.Tool, bool) {
	var chosen choice
	data, err := os.ReadFile(s.choiceFile(request))
	if err != nil || json.Unmarshal(data, &chosen) != nil {
		return contract.Tool{}, false
	}
	return chosen.Tool, time.Now().Before(chosen.Expires)
}

package terminal

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/glovebox/glovebox/internal/pipeline"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// folderName is the file that says which folder a run worked on.
const folderName = "folder"

// history is the folder that keeps each run's result and patch.
type history string

// stateDir names one of the folders in which Glovebox keeps things for this user.
func stateDir(name string) (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if state == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("finding a place for Glovebox's own files (set XDG_STATE_HOME to one): %w", err)
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "glovebox", name), nil
}

func openHistory() (history, error) {
	dir, err := stateDir("runs")
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("making a place for the run's result (set XDG_STATE_HOME to a writable folder): %w", err)
	}
	return history(dir), nil
}

func (h history) dir(id string) string { return filepath.Join(string(h), id) }

// record notes the folder of a run that has a patch, for latest to find.
func (h history) record(id, root string) error {
	if _, err := os.Stat(filepath.Join(h.dir(id), pipeline.PatchName)); err != nil {
		return nil //nolint:nilerr // no patch, so nothing to apply
	}
	return os.WriteFile(filepath.Join(h.dir(id), folderName), []byte(root), 0o644)
}

// latest returns the ID of the last run that proposed a change to root.
func (h history) latest(root string) (string, error) {
	entries, err := os.ReadDir(string(h))
	if err != nil {
		return "", err
	}
	var id string
	var newest time.Time
	for _, entry := range entries {
		file := filepath.Join(h.dir(entry.Name()), folderName)
		folder, _ := os.ReadFile(file) // a run with no patch has none
		if info, err := os.Stat(file); err == nil && string(folder) == root && info.ModTime().After(newest) {
			id, newest = entry.Name(), info.ModTime()
		}
	}
	if id == "" {
		return "", fmt.Errorf("no run has proposed a change to %s: start one with `glovebox run`, or name a patch file", root)
	}
	return id, nil
}

func (h history) result(id string) (contract.Result, error) {
	var result contract.Result
	data, err := os.ReadFile(filepath.Join(h.dir(id), pipeline.ResultName))
	if err != nil {
		return result, fmt.Errorf("%q is neither a patch file nor a run in %s", id, h)
	}
	return result, json.Unmarshal(data, &result)
}

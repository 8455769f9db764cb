package e2e

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/sandbox/docker"
)

// snapshotOwners has, as keys, the address of each world's GitHub and the folder above its checkouts.
var snapshotOwners sync.Map

// savedLayers lists the engine's layers whose repository has one of the parts in its name.
func savedLayers(ctx context.Context, parts ...string) ([]sandbox.Layer, error) {
	backend := docker.NewBackend(nil)
	defer backend.Close()
	layers, err := backend.Snapshots(ctx)
	return slices.DeleteFunc(layers, func(layer sandbox.Layer) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(layer.Owner.Repository, part) })
	}), err
}

// removeSnapshots removes those that the tests have left on the engine, and nobody else's.
func removeSnapshots() error {
	var parts []string
	for part := range snapshotOwners.Range {
		parts = append(parts, part.(string))
	}
	ctx := context.Background()
	layers, err := savedLayers(ctx, parts...)
	backend := docker.NewBackend(nil)
	defer backend.Close()
	for _, layer := range layers {
		err = errors.Join(err, backend.RemoveSnapshots(ctx, layer.Owner))
	}
	return err
}

// layerVolumes names the saved layers of the world's folder and of its GitHub's repositories, in order.
func (w *world) layerVolumes() []string {
	w.T.Helper()
	layers, err := savedLayers(w.T.Context(), w.Dir, w.GitHub.URL+"/")
	must(w.T, err)
	names := []string{}
	for _, layer := range layers {
		names = append(names, layer.ID)
	}
	slices.Sort(names)
	return names
}

// entrypointContext returns a folder that holds only the entrypoint, to build an image from.
func entrypointContext(t *testing.T) string {
	dir := t.TempDir()
	program, err := os.ReadFile(filepath.Join(binDir, "glovebox-entrypoint"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "glovebox-entrypoint"), program, 0o755))
	return dir
}

// output is what the command agent printed, in a run that must succeed.
func (p *process) output() string {
	p.T.Helper()
	return p.Succeeds().Result().ChangesSummary
}

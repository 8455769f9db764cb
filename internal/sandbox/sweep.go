package sandbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/volume"

	"github.com/glovebox/glovebox/internal/sandbox/docker/engine"
)

const (
	removeTimeout = 2 * time.Minute
	// startAllowance is how long another run may take between creating and starting its sandbox.
	startAllowance = 2 * time.Minute
)

// Sweep removes sandboxes that were never started because their run was killed
// at that moment. One that did start removes itself, though an engine that is
// stopped under it forgets its volumes; those go too.
func Sweep(ctx context.Context, e *engine.Engine) error { return sweep(ctx, e, RunLabel) }

func sweep(ctx context.Context, e *engine.Engine, label string) error {
	now, err := time.Parse(time.RFC3339Nano, e.Info.SystemTime) // the engine's clock may not be ours
	if err != nil {
		return fmt.Errorf("reading the engine's clock: %w", err)
	}
	stopped := filters.NewArgs(filters.Arg("label", label), filters.Arg("status", "created"), filters.Arg("status", "exited"), filters.Arg("status", "dead"))
	err = removeAll(ctx, e, stopped, func(c container.Summary) bool { return now.Sub(time.Unix(c.Created, 0)) > startAllowance })
	return errors.Join(err, removeVolumes(ctx, e, label))
}

// removeVolumes takes those that no container has.
func removeVolumes(ctx context.Context, e *engine.Engine, label string) error {
	unused, err := e.VolumeList(ctx, volume.ListOptions{Filters: filters.NewArgs(filters.Arg("label", label), filters.Arg("dangling", "true"))})
	if err != nil {
		return fmt.Errorf("listing leftover volumes: %w", err)
	}
	for _, v := range unused.Volumes {
		_ = e.VolumeRemove(ctx, v.Name, true) // the engine or another run may be removing it too; if not, the next run tries
	}
	return nil
}

// RemoveRun removes whatever one run still has, running or not.
func RemoveRun(ctx context.Context, e *engine.Engine, run string) error {
	return removeAll(ctx, e, filters.NewArgs(filters.Arg("label", RunLabel+"="+run)), func(container.Summary) bool { return true })
}

func removeAll(ctx context.Context, e *engine.Engine, filter filters.Args, due func(container.Summary) bool) error {
	containers, err := e.ContainerList(ctx, container.ListOptions{All: true, Filters: filter})
	if err != nil {
		return fmt.Errorf("listing leftover sandboxes: %w", err)
	}
	for _, c := range containers {
		if _, lasting := lastingName(c); due(c) && !lasting { // one may have RunLabel from its image
			err = errors.Join(err, remove(ctx, e, c.ID))
		}
	}
	return err
}

func remove(ctx context.Context, e *engine.Engine, id string) error {
	err := e.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if err == nil || errdefs.IsNotFound(err) || errdefs.IsConflict(err) { // a conflict: it is removing itself
		return nil
	}
	return fmt.Errorf("removing the container %.12s: %w", id, err)
}

package docker

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"

	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/sandbox/docker/engine"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The sweep is held to this test's own run, since its clock is put forward and other runs share the engine.
func TestSweepTakesOnlyWhatNeverStartedLongAgo(t *testing.T) {
	if testing.Short() {
		t.Skip("needs Docker")
	}
	t.Parallel()
	ctx := t.Context()
	e, err := engine.Connect(ctx)
	must(t, err)
	defer e.Close()
	backend := NewBackend(nil)
	defer backend.Close()
	spec := containerSpec{Spec: sandbox.Spec{Image: "glovebox-runner:dev", Run: rand.Text(), Lifetime: time.Hour, Memory: 1 << 30}}
	defer func() { must(t, backend.RemoveRun(context.WithoutCancel(ctx), spec.Run)) }()
	running, err := sandbox.Start(ctx, backend, spec.Spec)
	must(t, err)
	defer running.Close()
	orphan, err := e.ContainerCreate(ctx, spec.config(), spec.hostConfig(e.Info), nil, nil, "")
	must(t, err)

	// A stopped lasting sandbox, whose image has given it a run's label.
	keep := spec
	keep.name, keep.policy = strings.ToLower(spec.Run), "{}"
	config := keep.config()
	config.Labels[RunLabel] = spec.Run
	lasting, err := e.ContainerCreate(ctx, config, keep.hostConfig(e.Info), nil, nil, namePrefix+keep.name)
	must(t, err)
	defer func() { must(t, remove(context.WithoutCancel(ctx), e, lasting.ID)) }()

	must(t, sweep(ctx, e, RunLabel+"="+spec.Run))
	young, err := e.ContainerInspect(ctx, orphan.ID)
	must(t, err)

	e.Info.SystemTime = time.Now().Add(time.Hour).Format(time.RFC3339Nano)
	must(t, sweep(ctx, e, RunLabel+"="+spec.Run))
	wantGone(t, e, young)
	must(t, running.Baseline(ctx, nil))
	_, err = Find(ctx, e, keep.name)
	must(t, err)
}

func wantGone(t *testing.T, e *engine.Engine, c container.InspectResponse) {
	t.Helper()
	if _, err := e.ContainerInspect(t.Context(), c.ID); !errdefs.IsNotFound(err) {
		t.Errorf("the container is still there: %v", err)
	}
	for _, m := range c.Mounts {
		if _, err := e.VolumeInspect(t.Context(), m.Name); errdefs.IsNotFound(err) == (m.Name == AgentsVolume) {
			t.Errorf("the volume of %s: %v; only the agents' should remain", m.Destination, err)
		}
	}
}

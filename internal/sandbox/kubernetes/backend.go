// Package kubernetes is the back end that runs each sandbox as a pod.
//
// An init container deletes the pod's network. The pipe runs over exec into a relay container, through which
// the pod also gets the agents and tools that it needs from a cache on this machine.
package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// clockMargin allows for a difference between this machine's clock and the cluster's.
const clockMargin = 5 * time.Minute

// Backend starts sandboxes on the cluster that kubectl would use. It is safe for concurrent use.
type Backend struct {
	settings settings.Backend
	// log becomes the run's own once Images has been called.
	log atomic.Pointer[progress.Log]
	// client returns the same client, or the same error, at each call.
	client func() (*client, error)

	sweepOnce sync.Once
	sweeping  sync.WaitGroup

	// runnerImage is nil until Images has chosen one.
	runnerImage atomic.Pointer[string]
	// architecture is that of the first pod's node. Later pods ask for the same, since installed agents and tools run on only one.
	architecture atomic.Pointer[string]
}

// NewBackend returns a back end that has not touched the cluster yet. On first use it starts to sweep
// up what killed runs have left. Its warnings go to log, which may be nil. The caller must Close it.
func NewBackend(chosen settings.Backend, log *progress.Log) *Backend {
	b := &Backend{settings: chosen, client: sync.OnceValues(func() (*client, error) { return newClient(chosen.Namespace) })}
	b.log.Store(log)
	return b
}

func (b *Backend) warn(format string, args ...any) {
	if log := b.log.Load(); log != nil {
		log.Warn(format, args...)
	}
}

// Connect fails unless the cluster answers and lets us see the namespace's pods. The first success starts the sweep.
func (b *Backend) Connect(ctx context.Context) error {
	c, err := b.client()
	if err != nil {
		return err
	}
	if _, err := c.list(ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return c.requestFailure(ctx, "listing the pods", err)
	}
	b.sweepOnce.Do(func() {
		b.sweeping.Go(func() {
			if err := b.Sweep(context.WithoutCancel(ctx)); err != nil {
				b.warn("Cleaning up: %v", err)
			}
		})
	})
	return nil
}

// Describe connects, and says in a phrase where the sandboxes run.
func (b *Backend) Describe(ctx context.Context) (string, error) {
	c, err := b.client()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Kubernetes at %s, in the namespace %s", c.config.Host, c.namespace), b.Connect(ctx)
}

// CheckBinds always fails, because a pod cannot mount this machine's folders.
func (b *Backend) CheckBinds(context.Context) error {
	return contract.Failf(contract.CauseSettings, "`filesystem: read-write` mounts the folder, which a pod cannot see: use `--publish workspace`, or set `backend` to docker")
}

// Sweep removes the pods that have ended, and those that never started and that no run can still be waiting for.
// A pod cannot remove itself, but it ends when its pipe closes. Removing a live run's ended pod does no harm,
// because that run's watcher has recorded how the pod ended.
func (b *Backend) Sweep(ctx context.Context) error {
	notRunning := metav1.ListOptions{LabelSelector: sandbox.RunLabel, FieldSelector: "status.phase!=Running"}
	return b.removeAll(ctx, notRunning, func(pod corev1.Pod) bool {
		return hasEnded(&pod) || time.Since(pod.CreationTimestamp.Time) > contract.PodStartTimeout+clockMargin
	})
}

// RemoveRun removes whatever pods one run still has, running or not.
func (b *Backend) RemoveRun(ctx context.Context, runID string) error {
	return b.removeAll(ctx, metav1.ListOptions{LabelSelector: sandbox.RunLabel + "=" + runID}, func(corev1.Pod) bool { return true })
}

// removeAll lists pods, and removes those for which isDue is true. It goes on after a failure to remove one.
func (b *Backend) removeAll(ctx context.Context, which metav1.ListOptions, isDue func(corev1.Pod) bool) error {
	c, err := b.client()
	if err != nil {
		return err
	}
	pods, err := c.list(ctx, which)
	if err != nil {
		return c.requestFailure(ctx, "listing leftover pods", err)
	}
	for _, pod := range pods {
		if isDue(pod) {
			err = errors.Join(err, c.remove(ctx, pod.Name))
		}
	}
	return err
}

// Close waits for the sweep. The caller must have closed its sandboxes first.
func (b *Backend) Close() error {
	b.sweeping.Wait()
	return nil
}

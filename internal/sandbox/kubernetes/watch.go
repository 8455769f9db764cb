package kubernetes

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
)

// rewatchDelay is the pause between the end of one watch and the next.
const rewatchDelay = time.Second

// podState is the last that was seen of a pod.
type podState struct {
	pod     *corev1.Pod
	deleted bool
	// endedByItself is true if the pod was seen to have ended before anybody asked to delete it.
	endedByItself bool
	// outdated is closed once there is a newer state.
	outdated chan struct{}
}

// watcher follows one pod, so that the reason for its end is known even after it has been deleted.
type watcher struct {
	client *client

	mu    sync.Mutex
	state podState
}

// newWatcher follows a pod until that is deleted or ctx ends.
func newWatcher(ctx context.Context, c *client, pod *corev1.Pod) *watcher {
	w := &watcher{client: c, state: podState{pod: pod, outdated: make(chan struct{})}}
	go w.follow(ctx)
	return w
}

func (w *watcher) current() podState {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.state
}

func (w *watcher) record(pod *corev1.Pod, deleted bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	close(w.state.outdated)
	endedByItself := w.state.endedByItself
	if hasEnded(pod) && pod.DeletionTimestamp == nil {
		endedByItself = true
	}
	w.state = podState{pod: pod, deleted: deleted, endedByItself: endedByItself, outdated: make(chan struct{})}
}

// follow watches again whenever a watch ends, as the API server makes each do sooner or later.
func (w *watcher) follow(ctx context.Context) {
	for !w.current().deleted {
		w.watchOnce(ctx)
		select {
		case <-ctx.Done():
			return
		case <-time.After(rewatchDelay):
		}
		last := w.current().pod
		switch pod, err := w.client.get(ctx, last.Name); {
		case err == nil:
			w.record(pod, false)
		case apierrors.IsNotFound(err):
			w.record(last, true)
		}
	}
}

// watchOnce records the pod's changes until the watch ends or fails. Its errors do not matter, because follow tries again.
func (w *watcher) watchOnce(ctx context.Context) {
	events, err := w.client.watch(ctx, w.current().pod)
	if err != nil {
		return
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		pod, isPod := event.Object.(*corev1.Pod)
		if !isPod {
			return
		}
		w.record(pod, event.Type == watch.Deleted)
	}
}

// awaitEnd returns why the pod has ended, or nil if its status does not say so before ctx ends.
func (w *watcher) awaitEnd(ctx context.Context) error {
	for {
		state := w.current()
		if reason := whyEnded(state); reason != nil {
			return reason
		}
		select {
		case <-state.outdated:
		case <-ctx.Done():
			return nil
		}
	}
}

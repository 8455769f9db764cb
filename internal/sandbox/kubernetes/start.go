package kubernetes

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/sandbox/installed"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	// maxStarts is how many pods are tried for one sandbox. Nothing has been spent on a pod that is lost as it starts.
	maxStarts = 3
	// attachTimeout is how long exec may keep failing once the relay container is due to start.
	attachTimeout = 2 * time.Minute
	// slowStart is when the log says that a pod is taking its time, though its status gives no reason.
	slowStart = time.Minute
)

// Start creates a pod and waits until its entrypoint answers. Images must have been called. The caller must
// Close the pod. If the caller dies instead, the pod ends by itself, and the next Sweep removes it.
func (b *Backend) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Instance, error) {
	for starts := 1; ; starts++ {
		pod, err := b.startPod(ctx, spec)
		_, isTransient := errors.AsType[transientError](err)
		if !isTransient || starts == maxStarts || ctx.Err() != nil {
			return pod, err
		}
		b.warn("Starting another pod, because %v", err)
	}
}

// startPod makes one try at Start. If it fails, it removes the pod that it has created.
func (b *Backend) startPod(ctx context.Context, spec sandbox.Spec) (sandbox.Instance, error) {
	c, err := b.client()
	if err != nil {
		return nil, err
	}
	runnerImage := b.runnerImage.Load()
	if runnerImage == nil || len(spec.Binds) > 0 || spec.Layers != nil {
		return nil, errors.New("a pod needs a runner image, and can have neither binds nor layers")
	}
	described := podSpec{
		Spec:        spec,
		name:        "glovebox-" + strings.ToLower(rand.Text()[:16]),
		runnerImage: *runnerImage,
		placement:   b.settings,
	}
	if architecture := b.architecture.Load(); architecture != nil {
		described.architecture = *architecture
	}
	asked := described.pod()
	// If this request were cancelled half-way, the pod could appear after we had tried to remove it.
	admitted, err := c.create(context.WithoutCancel(ctx), asked)
	if err != nil {
		return nil, c.requestFailure(ctx, "creating the sandbox's pod", err)
	}
	// The pod outlives ctx, which covers only its start.
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	p := &runPod{client: c, name: admitted.Name, stop: stop, watcher: newWatcher(life, c, admitted)}
	err = checkAdmitted(asked, admitted)
	if err == nil {
		err = b.awaitPipe(ctx, life, p)
	}
	if err == nil {
		err = p.supply(ctx, spec)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// attachment is the outcome of opening a pod's pipe.
type attachment struct {
	stream       *stream
	architecture string
	err          error
}

// awaitPipe gives the pod its stream, which lasts until life ends. It gives up as soon as the pod's status says that waiting is of no use.
func (b *Backend) awaitPipe(ctx, life context.Context, p *runPod) error {
	attached := make(chan attachment, 1)
	attach := sync.OnceFunc(func() { go func() { attached <- p.attach(life) }() })
	wait := startWait{warn: b.warn, began: time.Now()}
	slow := time.After(slowStart)
	for {
		state := p.watcher.current()
		if err := whyEnded(state); err != nil {
			return err
		}
		if isSealed(state.pod) {
			attach()
		}
		wait.observe(obstacle(state.pod))
		select {
		case <-state.outdated:
		case <-slow:
			b.warn("The sandbox's pod is still starting. `kubectl describe pod --namespace %s %s` shows why.", p.client.namespace, p.name)
		case <-time.After(time.Until(wait.deadline())):
			return cmp.Or(wait.reason, contract.Failf(contract.CauseEngine, "the sandbox's pod has not started in %s: "+
				"`kubectl get events --namespace %s` shows what held up %s", contract.PodStartTimeout, p.client.namespace, p.name))
		case <-ctx.Done():
			if wait.reason != nil {
				return fmt.Errorf("%w, while %s", context.Cause(ctx), wait.reason.Error())
			}
			return context.Cause(ctx)
		case a := <-attached:
			if a.err != nil {
				return cmp.Or(whyEnded(p.watcher.current()), p.client.requestFailure(ctx, "opening the pipe to the sandbox's pod", a.err))
			}
			p.stream = a.stream
			b.architecture.CompareAndSwap(nil, &a.architecture)
			var err error
			p.cache, err = installed.Open(a.architecture)
			return err
		}
	}
}

// startWait keeps track of how long a pod may still take to start.
type startWait struct {
	warn  func(format string, args ...any)
	began time.Time
	// reason is what keeps the pod from starting, or nil. Patience is how long that is worth waiting for.
	reason   error
	patience time.Duration
	// since is when the pod met an obstacle of this kind.
	since time.Time
}

// observe takes the result of obstacle, and warns when a wait begins.
func (w *startWait) observe(patience time.Duration, reason error) {
	isNewKind := w.reason == nil || patience != w.patience
	if reason != nil && isNewKind {
		w.since = time.Now()
		if patience > 0 {
			w.warn("Waiting for up to %s, because %v", patience, reason)
		}
	}
	w.reason = reason
	w.patience = patience
}

// deadline returns when to give up, if the pod's status does not change.
func (w *startWait) deadline() time.Time {
	last := w.began.Add(contract.PodStartTimeout)
	if limit := w.since.Add(w.patience); w.reason != nil && limit.Before(last) {
		return limit
	}
	return last
}

// attach opens the pod's pipe, and retries until the relay container is running.
// The pod's status would report that only a second or more later.
func (p *runPod) attach(ctx context.Context) attachment {
	delays := &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 1.3, MaxInterval: 5 * time.Second}
	a, err := backoff.Retry(ctx, func() (attachment, error) {
		s := p.client.exec(ctx, p.name, contract.PodRelay)
		architecture, err := s.readLine()
		if err == nil {
			return attachment{stream: s, architecture: architecture}, nil
		}
		_ = s.Close()
		if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			err = backoff.Permanent(err)
		}
		return attachment{}, err
	}, backoff.WithBackOff(delays), backoff.WithMaxElapsedTime(attachTimeout))
	a.err = err
	return a
}

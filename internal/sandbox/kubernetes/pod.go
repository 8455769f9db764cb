package kubernetes

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/glovebox/glovebox/internal/sandbox/installed"
)

const (
	// diagnosisTimeout is how long a node has to report why a pod's pipe has ended.
	diagnosisTimeout = 10 * time.Second
	// removeTimeout is how long a node has to stop a pod that was deleted.
	removeTimeout = time.Minute
)

// runPod is a sandbox of one run. It ends when its stream does.
type runPod struct {
	client *client
	name   string
	// stop ends the watcher and the stream.
	stop    context.CancelFunc
	watcher *watcher
	stream  *stream

	cache installed.Cache
	// sent is the set of the paths, in the sandbox, of the releases that the pod got from the cache.
	sent sync.Map
}

func (p *runPod) ID() string                 { return p.name }
func (p *runPod) Stream() io.ReadWriteCloser { return p.stream }

// Close ends the pipe, which ends every process in the pod, deletes the pod, and waits until it is gone.
func (p *runPod) Close() error {
	defer p.stop()
	if p.stream != nil {
		_ = p.stream.Close()
	}
	if err := p.client.remove(context.Background(), p.name); err != nil {
		return err
	}
	timeout := time.After(removeTimeout)
	for state := p.watcher.current(); !state.deleted; state = p.watcher.current() {
		select {
		case <-state.outdated:
		case <-timeout:
			return fmt.Errorf("the pod %s was deleted, but its node has not confirmed that after %s", p.name, removeTimeout)
		}
	}
	return nil
}

// ExplainBreak tells a pod that was evicted, killed or deleted from a connection that was lost.
func (p *runPod) ExplainBreak(ctx context.Context, callErr error) error {
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	reason := p.watcher.awaitEnd(ctx)
	if reason == nil {
		reason = fmt.Errorf("%w (%w)", errConnectionLost, callErr)
	}
	if stderr := strings.TrimSpace(p.stream.stderr.String()); stderr != "" {
		return fmt.Errorf("%w: %s", reason, stderr)
	}
	return reason
}

// Package fakebackend is a sandbox.Backend with no container, for tests that
// run the pipeline in their own process. It speaks the real pipe protocol, keeps
// each sandbox's files in temporary folders, runs scripts with this machine's
// bash, and calls a Go function in place of a model's agent.
//
// It isolates nothing. A script sees this machine's files and network, so it must
// use relative paths and $HOME, not /work and /home/agent. Limits, block-commands,
// no-activity-timeout, read-only mounts and the masks over a mounted folder have no effect.
package fakebackend

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/settings"
)

// Backend starts fake sandboxes. It is safe for concurrent use.
type Backend struct {
	agent Agent
	dir   string
	// image is unique, so that no answer which is cached for an image passes from one test to another.
	image string

	mu        sync.Mutex
	instances []*instance
}

// New returns a back end that calls agent for every agent but `command`. With a nil
// agent, such a call fails. The test fails if it ends with a sandbox that was not closed.
func New(t testing.TB, agent Agent) *Backend {
	b := &Backend{agent: agent, dir: t.TempDir(), image: "fake-" + rand.Text()}
	t.Cleanup(func() {
		for _, leaked := range b.open() {
			t.Errorf("the fake sandbox %s was never closed", leaked.id)
			_ = leaked.Close()
		}
	})
	return b
}

// Started returns how many sandboxes have been started so far.
func (b *Backend) Started() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.instances)
}

// Running returns how many sandboxes have been started and not yet closed, even if they have crashed.
func (b *Backend) Running() int { return len(b.open()) }

func (b *Backend) open() []*instance {
	b.mu.Lock()
	defer b.mu.Unlock()
	var open []*instance
	for _, i := range b.instances {
		if !i.closed.Load() {
			open = append(open, i)
		}
	}
	return open
}

// Images reports the image that the request names, if any. It detects no toolchain.
func (b *Backend) Images(ctx context.Context, request sandbox.ImageRequest) (sandbox.Images, error) {
	images := sandbox.Images{Runner: b.image, Project: b.image}
	if request.Image != settings.ImageAuto && request.Image != settings.ImageRunner {
		images.Name = request.Image
	}
	return images, context.Cause(ctx)
}

// CheckBinds always allows bind mounts.
func (b *Backend) CheckBinds(context.Context) error { return nil }

// Start starts a sandbox. Its folders stay until the test ends.
func (b *Backend) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Instance, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	id := strconv.Itoa(len(b.instances) + 1)
	dirs := newFolders(filepath.Join(b.dir, id), spec.Binds)
	if spec.WorkFrom != "" {
		number, err := strconv.Atoi(spec.WorkFrom)
		if err != nil || number < 1 || number > len(b.instances) {
			return nil, fmt.Errorf("there is no sandbox %q to share a work folder with", spec.WorkFrom)
		}
		dirs.work = b.instances[number-1].folders.work
		dirs.borrowed = true
	}
	started, err := startInstance(id, dirs, b.agent)
	if err != nil {
		return nil, err
	}
	b.instances = append(b.instances, started)
	return started, nil
}

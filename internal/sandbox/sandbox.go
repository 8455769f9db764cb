// Package sandbox starts a sealed container and talks to its entrypoint over
// the container's stdin and stdout, the only way in or out.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/glovebox/glovebox/internal/sandbox/docker/engine"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

// Sandbox is a running container. Its methods may be called concurrently.
type Sandbox struct {
	engine *engine.Engine
	id     string
	name   string // of a lasting sandbox, whose container is not watched
	pipe   *pipe.Pipe
	stderr head

	connection   net.Conn
	stopWatching context.CancelFunc
	gone         chan struct{} // closed once the container and its volumes are removed, or the engine is lost
	exitCode     int64         // valid after gone; -1 if the engine did not say
	closeOnce    func() error
}

// Start returns a sandbox that is ready for calls. The caller must Close it;
// if the caller dies instead, the container removes itself.
func Start(ctx context.Context, e *engine.Engine, spec Spec) (*Sandbox, error) {
	// If this request were cancelled half-way, there could be a container whose ID we never learn.
	created, err := e.ContainerCreate(context.WithoutCancel(ctx), spec.config(), spec.hostConfig(e.Info), nil, nil, "")
	if err != nil {
		return nil, contract.Failf(contract.CauseEngine, "creating the sandbox: %w", err)
	}
	s := &Sandbox{engine: e, id: created.ID, gone: make(chan struct{})}
	s.closeOnce = sync.OnceValue(s.close)
	s.watch(ctx)
	if err := s.start(ctx, spec); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Sandbox) start(ctx context.Context, spec Spec) error {
	if err := installShims(ctx, s.engine, s.id, spec.Blocked); err != nil {
		return err
	}
	attached, err := s.engine.ContainerAttach(ctx, s.id, container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err == nil {
		s.connection = attached.Conn
		_, err = s.connect(attached, spec.Routes)
	}
	if err != nil {
		return contract.Failf(contract.CauseEngine, "attaching to the sandbox: %w", err)
	}
	if err := startContainer(ctx, s.engine, s.id); err != nil {
		return err
	}
	return s.configure(ctx, spec)
}

func startContainer(ctx context.Context, e *engine.Engine, id string) error {
	switch err := e.ContainerStart(ctx, id, container.StartOptions{}); {
	case err != nil && strings.Contains(err.Error(), contract.Entrypoint):
		return contract.Failf(contract.CauseEngine, "the image has no %s to run: `runner-image` takes one of Glovebox's own, and `image` any other (%w)", contract.Entrypoint, err)
	case err != nil:
		return contract.Failf(contract.CauseEngine, "starting the sandbox: %w", err)
	}
	return nil
}

func (s *Sandbox) configure(ctx context.Context, spec Spec) error {
	forwards := slices.DeleteFunc(slices.Sorted(maps.Keys(spec.Routes)), func(port int) bool {
		return port == contract.ModelPort || port == contract.ProxyPort
	})
	return s.ask(ctx, contract.OpConfigure,
		contract.Configure{Protocol: contract.Protocol, Env: spec.Env, Forwards: forwards, CACerts: spec.CACerts}, &contract.Done{})
}

// connect opens the pipe over an entrypoint's stdio. The channel is closed when its output ends.
func (s *Sandbox) connect(attached types.HijackedResponse, routes map[int]func(net.Conn)) (_ <-chan struct{}, err error) {
	stdout, demuxed := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, err := stdcopy.StdCopy(demuxed, &s.stderr, attached.Reader)
		demuxed.CloseWithError(err)
		_, _ = io.Copy(io.Discard, attached.Reader) // an entrypoint that is ending must not be held up
	}()
	if s.pipe, err = pipe.Outside(stdio{stdout, attached}); err != nil {
		return nil, err
	}
	go s.pipe.Serve(func(op string, stream *pipe.Stream) error {
		var connect contract.Connect
		if err := stream.Receive(&connect); err != nil {
			return err
		}
		if route := routes[connect.Port]; op == contract.OpConnect && route != nil {
			route(stream)
		}
		return nil
	})
	return ended, nil
}

// stdio is an entrypoint's stdout and stdin as one connection.
type stdio struct {
	io.ReadCloser
	stdin types.HijackedResponse
}

func (c stdio) Write(p []byte) (int, error) { return c.stdin.Conn.Write(p) }
func (c stdio) Close() error                { return errors.Join(c.stdin.CloseWrite(), c.ReadCloser.Close()) }

// watch must come before the start, or a quick death would take its exit code with it.
func (s *Sandbox) watch(ctx context.Context) {
	ctx, s.stopWatching = context.WithCancel(context.WithoutCancel(ctx))
	removed, lost := s.engine.ContainerWait(ctx, s.id, container.WaitConditionRemoved)
	go func() {
		defer close(s.gone)
		select {
		case status := <-removed:
			s.exitCode = status.StatusCode
		case <-lost:
			s.exitCode = -1
		}
	}()
}

// Close removes the container and its volumes, and waits until they are gone;
// of a lasting sandbox it closes only this pipe.
// Later calls return the first one's result.
func (s *Sandbox) Close() error { return s.closeOnce() }

func (s *Sandbox) close() error {
	defer s.stopWatching()
	if s.pipe != nil {
		_, _ = s.connection.Close(), s.pipe.Close()
	}
	ctx, cancel := context.WithTimeout(context.Background(), removeTimeout)
	defer cancel()
	if err := remove(ctx, s.engine, s.id); err != nil {
		return err
	}
	select {
	case <-s.gone:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the engine has not removed the container %.12s after %s", s.id, removeTimeout)
	}
}

// explain turns a failed call into the reason behind it.
func (s *Sandbox) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// A stream ends a moment before its pipe is seen to.
	if !closesWithin(s.pipe.Closed(), 100*time.Millisecond) {
		return err
	}
	if s.name != "" {
		return contract.Failf(contract.CauseEngine, "the connection to the sandbox %s ended: it was stopped or removed, or something in it killed Glovebox's own process. %s", s.name, s.stderr.String())
	}
	const killed = 128 + 9
	switch gone := closesWithin(s.gone, 3*time.Second); {
	case gone && s.exitCode == killed && s.engineAnswers(ctx): // one that is stopping kills its containers
		return contract.Failf(contract.CauseMemory, "the sandbox was killed: unless somebody removed its container or restarted the Docker engine, it ran out of memory, so raise `memory`")
	case gone && s.exitCode >= 0 && s.engineAnswers(ctx):
		return contract.Failf(contract.CauseEngine, "the sandbox exited with %d before the run was over: %s", s.exitCode, s.stderr.String())
	default:
		return contract.Failf(contract.CauseEngine, "the connection to the sandbox broke (%w): check that the Docker engine is running, and try again", err)
	}
}

func (s *Sandbox) engineAnswers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	// One that is stopping still answers on the connections that it has, but takes no new one.
	fresh, err := s.engine.Dialer()(ctx)
	if err != nil {
		return false
	}
	_ = fresh.Close()
	_, err = s.engine.Ping(ctx)
	return err == nil
}

func closesWithin(c <-chan struct{}, limit time.Duration) bool {
	select {
	case <-c:
		return true
	case <-time.After(limit):
		return false
	}
}

// head keeps the start of the entrypoint's own stderr, where a crash is explained.
type head struct {
	mu   sync.Mutex
	text []byte
}

func (h *head) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.text = append(h.text, p[:min(len(p), 1000-len(h.text))]...)
	return len(p), nil
}

func (h *head) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return string(h.text)
}

package fakebackend

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/pipe"
	"github.com/glovebox/glovebox/internal/wire/worktree"
)

// instance is one fake sandbox: the back end's handle on it, and the server at its end of the pipe.
type instance struct {
	id      string
	folders folders
	agent   Agent

	outside net.Conn
	pipe    *pipe.Pipe
	cancel  context.CancelFunc // It ends the context of every call.
	busy    sync.RWMutex       // Each call holds it for reading.
	closed  atomic.Bool

	processes processGroups
	services  services
	env       atomic.Pointer[[]string] // It is nil until the sandbox is configured.
	baseline  atomic.Pointer[worktree.Baseline]
}

func startInstance(id string, dirs folders, agent Agent) (*instance, error) {
	if err := dirs.create(); err != nil {
		return nil, err
	}
	outside, inside := net.Pipe()
	p, err := pipe.Inside(inside)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	i := &instance{id: id, folders: dirs, agent: agent, outside: outside, pipe: p, cancel: cancel}
	go func() {
		defer i.kill()
		p.Serve(func(op string, stream *pipe.Stream) error { return i.handle(ctx, op, stream) })
	}()
	return i, nil
}

func (i *instance) ID() string                 { return i.id }
func (i *instance) Stream() io.ReadWriteCloser { return i.outside }

func (i *instance) ExplainBreak(_ context.Context, callErr error) error {
	return contract.Failf(contract.CauseEngine, "the connection to the sandbox broke (%w)", callErr)
}

// Close kills the sandbox, and waits until its calls have returned.
func (i *instance) Close() error {
	i.kill()
	i.busy.Lock()
	defer i.busy.Unlock()
	i.closed.Store(true)
	return nil
}

// kill breaks the pipe before it stops anything, so that no job gets to report its exit.
func (i *instance) kill() {
	_ = i.pipe.Close()
	i.cancel()
	i.processes.close()
}

func (i *instance) handle(ctx context.Context, op string, stream *pipe.Stream) error {
	i.busy.RLock()
	defer i.busy.RUnlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	err := i.dispatch(ctx, op, stream)
	if err != nil {
		// A caller that is still sending an archive must get as far as reading the reason.
		go func() { _, _ = io.Copy(io.Discard, stream) }()
	}
	return err
}

func (i *instance) dispatch(ctx context.Context, op string, stream *pipe.Stream) error {
	if op != contract.OpConfigure && i.env.Load() == nil {
		return fmt.Errorf("%s was called before %s", op, contract.OpConfigure)
	}
	switch op {
	case contract.OpConfigure:
		return answer(stream, i.configure)
	case contract.OpUnpack:
		return answer(stream, i.unpack)
	case contract.OpPack:
		return answer(stream, i.pack)
	case contract.OpBaseline:
		return answer(stream, i.takeBaseline)
	case contract.OpChanges:
		return answer(stream, i.changes)
	case contract.OpClear:
		return answer(stream, i.clear)
	case contract.OpFindAgent:
		return answer(stream, findAgent)
	case contract.OpStartService, contract.OpCheckServices, contract.OpStopServices:
		return i.serveServices(ctx, op, stream)
	case contract.OpFindTools, contract.OpProbeTools:
		return answer(stream, findTools)
	case contract.OpScript:
		return answer(stream, withProgress(ctx, i.runScript))
	case contract.OpAgent:
		return answer(stream, withProgress(ctx, i.runAgent))
	default:
		return fmt.Errorf("the fake sandbox has no call %q", op)
	}
}

// answer reads a call's request, and sends what serve returns as its last message.
func answer[Request, Reply any](stream *pipe.Stream, serve func(Request, *pipe.Stream) (Reply, error)) error {
	var request Request
	if err := stream.Receive(&request); err != nil {
		return fmt.Errorf("reading the request: %w", err)
	}
	reply, err := serve(request, stream)
	if err != nil {
		return err
	}
	return stream.Send(reply)
}

func (i *instance) configure(request contract.Configure, _ *pipe.Stream) (contract.Done, error) {
	i.env.Store(new(append(i.folders.environment(), request.Env...)))
	return contract.Done{}, nil
}

// findAgent finds every agent, so none is ever installed.
func findAgent(contract.AgentRelease, *pipe.Stream) (contract.Installed, error) {
	return contract.Installed{Found: true}, nil
}

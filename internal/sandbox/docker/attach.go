package docker

import (
	"context"
	"fmt"
	"io"

	"github.com/docker/docker/api/types/container"

	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Attach opens a pipe of its own to the sandbox, with spec's Env, CACerts and
// Routes. Closing the result, or dying, stops only what was started through it.
func (l Lasting) Attach(ctx context.Context, spec sandbox.Spec) (*sandbox.Sandbox, error) {
	if !l.Running {
		return nil, fmt.Errorf("the sandbox %s is stopped: run `glovebox sandbox start %[1]s`", l.Name)
	}
	exec, err := l.engine.ContainerExecCreate(ctx, l.id, container.ExecOptions{
		Cmd: []string{contract.Entrypoint, "attach"}, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return nil, contract.Failf(contract.CauseEngine, "attaching to the sandbox: %w", err)
	}
	attached, err := l.engine.ContainerExecAttach(ctx, exec.ID, container.ExecAttachOptions{})
	if err != nil {
		return nil, contract.Failf(contract.CauseEngine, "attaching to the sandbox: %w", err)
	}
	return sandbox.Connect(ctx, attachment{lasting: l, stream: newStream(attached)}, spec)
}

// attachment is one connection to a lasting sandbox, served by an entrypoint process of its own.
type attachment struct {
	lasting Lasting
	stream  *stream
}

func (a attachment) ID() string                 { return a.lasting.id }
func (a attachment) Stream() io.ReadWriteCloser { return a.stream }

func (a attachment) ExplainBreak(context.Context, error) error {
	return contract.Failf(contract.CauseEngine, "the connection to the sandbox %s ended: it was stopped or removed, or something in it killed Glovebox's own process. %s",
		a.lasting.Name, a.stream.stderr.String())
}

// Close waits for the entrypoint process to exit, so that the next command finds its ports free.
func (a attachment) Close() error {
	_ = a.stream.Close()
	closesWithin(a.stream.ended, sandbox.StopAllowance)
	a.stream.attached.Close()
	return nil
}

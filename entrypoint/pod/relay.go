package pod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// What a container's first process prints goes to the pod's log, so the pipe must run over exec. But only the first
// process is safe from the agent's signals, and can kill all others at once. So the first process serves the pipe, and
// a relay in another container carries it there over the pod's loopback.
const (
	// holdAddress takes the connection that tells the relay container when the sandbox container has ended.
	holdAddress = "127.0.0.1:18078"
	// pipeAddress takes two connections: the pipe, and then the entrypoint's standard error.
	pipeAddress = "127.0.0.1:18079"

	// relayPatience is how long a sandbox that has started waits for the trusted side, which may have been killed.
	relayPatience = time.Minute
	dialInterval  = 20 * time.Millisecond
)

// Serve waits for the relay, and calls serve with the pipe. Nothing else can connect afterwards.
func Serve(serve func(pipe io.ReadWriteCloser) error) error {
	// Hold's connection is never accepted. It waits in the listener's queue, and is reset when the listener closes.
	hold, err := net.Listen("tcp", holdAddress)
	if err != nil {
		return err
	}
	defer hold.Close()
	pipe, err := acceptRelay()
	if err != nil {
		return fmt.Errorf("waiting for the pipe: %w", err)
	}
	return serve(pipe)
}

// acceptRelay returns the pipe. It also redirects standard error to the relay,
// because a crash may name a repository's files, which must stay out of the pod's log.
func acceptRelay() (net.Conn, error) {
	generic, err := net.Listen("tcp", pipeAddress)
	if err != nil {
		return nil, err
	}
	listener := generic.(*net.TCPListener)
	defer listener.Close()
	if err := listener.SetDeadline(time.Now().Add(relayPatience)); err != nil {
		return nil, err
	}
	pipe, err := listener.Accept()
	if err != nil {
		return nil, err
	}
	stderr, err := listener.AcceptTCP()
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	file, err := stderr.File()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return pipe, unix.Dup2(int(file.Fd()), int(os.Stderr.Fd()))
}

// Hold returns when the sandbox container has ended, or has not started in time.
func Hold() error {
	conn, err := dialSandbox(holdAddress)
	if err == nil {
		_, _ = io.Copy(io.Discard, conn) // It ends with a reset.
	}
	return err
}

// Relay carries the pipe between the trusted side and the sandbox, until either end closes it.
// It first prints a line with the node's architecture, once the sandbox has answered.
func Relay(stdin io.Reader, stdout, stderr io.Writer) error {
	pipe, err := dialSandbox(pipeAddress)
	if err != nil {
		return err
	}
	defer pipe.Close()
	diagnostics, err := net.Dial("tcp", pipeAddress)
	if err != nil {
		return err
	}
	defer diagnostics.Close()
	if _, err := fmt.Fprintln(stdout, runtime.GOARCH); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(pipe, stdin)
		_ = pipe.Close()
	}()
	var output sync.WaitGroup
	output.Go(func() { _, _ = io.Copy(stderr, diagnostics) })
	_, _ = io.Copy(stdout, pipe) // The trusted side finds out from the pod's status why the pipe has ended.
	_ = pipe.Close()
	output.Wait()
	return nil
}

// dialSandbox waits for the sandbox container, whose image may still have to be pulled.
func dialSandbox(address string) (net.Conn, error) {
	dial := func() (net.Conn, error) { return net.Dial("tcp", address) }
	conn, err := backoff.Retry(context.Background(), dial,
		backoff.WithBackOff(backoff.NewConstantBackOff(dialInterval)), backoff.WithMaxElapsedTime(contract.PodStartTimeout))
	if err != nil {
		return nil, errors.Join(errors.New("the sandbox container has not started"), err)
	}
	return conn, nil
}

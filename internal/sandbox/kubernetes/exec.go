package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/glovebox/glovebox/internal/sandbox"
)

// stream is the standard output and input of a command in a pod's relay container.
type stream struct {
	stdin  *io.PipeWriter
	stdout *io.PipeReader
	stderr sandbox.Stderr
	stop   context.CancelFunc
}

// exec starts one of the entrypoint's commands for a pod. If that fails, or once ctx has ended,
// the stream's reads and writes fail with the reason. The caller must Close the stream.
func (c *client) exec(ctx context.Context, pod string, words ...string) *stream {
	ctx, stop := context.WithCancel(ctx)
	stdinReader, stdin := io.Pipe()
	stdout, stdoutWriter := io.Pipe()
	s := &stream{stdin: stdin, stdout: stdout, stop: stop}
	go func() {
		executor, err := c.executor(pod, podCommand(words...))
		if err == nil {
			err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdinReader, Stdout: stdoutWriter, Stderr: &s.stderr})
		}
		if stderr := strings.TrimSpace(s.stderr.String()); err != nil && stderr != "" {
			err = fmt.Errorf("%w: %s", err, stderr)
		}
		stdoutWriter.CloseWithError(err)
		stdinReader.CloseWithError(err)
	}()
	return s
}

// executor uses a WebSocket, or the older SPDY where the API server or a proxy takes none, as kubectl does.
func (c *client) executor(pod string, command []string) (remotecommand.Executor, error) {
	options := corev1.PodExecOptions{Container: relayContainer, Command: command, Stdin: true, Stdout: true, Stderr: true}
	address := c.pods("POST").Name(pod).SubResource("exec").VersionedParams(&options, c.parameters).URL()
	webSocket, webSocketErr := remotecommand.NewWebSocketExecutor(c.config, "GET", address.String())
	spdy, spdyErr := remotecommand.NewSPDYExecutor(c.config, "POST", address)
	if err := cmp.Or(webSocketErr, spdyErr); err != nil {
		return nil, err
	}
	return remotecommand.NewFallbackExecutor(webSocket, spdy, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
}

func (s *stream) Read(p []byte) (int, error)  { return s.stdout.Read(p) }
func (s *stream) Write(p []byte) (int, error) { return s.stdin.Write(p) }

// finish ends the command's input, and returns how the command has ended.
func (s *stream) finish() error {
	_ = s.stdin.Close() // Closing a pipe cannot fail.
	_, err := io.Copy(io.Discard, s.stdout)
	return err
}

// Close drops the connection, which ends the command's input.
func (s *stream) Close() error {
	s.stop()
	return errors.Join(s.stdin.Close(), s.stdout.Close())
}

// readLine returns the command's next line of output. It reads no further, since the pipe may follow.
func (s *stream) readLine() (string, error) {
	const longest = 64
	var line []byte
	next := make([]byte, 1)
	for len(line) < longest {
		if _, err := io.ReadFull(s, next); err != nil {
			return "", err
		}
		if next[0] == '\n' {
			break
		}
		line = append(line, next[0])
	}
	return string(line), nil
}

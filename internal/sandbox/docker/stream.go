package docker

import (
	"errors"
	"io"
	"sync"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/pkg/stdcopy"
)

// maxStderr is how many bytes of the entrypoint's standard error are kept.
const maxStderr = 1000

// stream is an entrypoint's standard output and input as one connection.
type stream struct {
	attached types.HijackedResponse
	stdout   *io.PipeReader
	stderr   headBuffer
	// ended is closed when the entrypoint's output has ended.
	ended chan struct{}
}

// newStream starts to separate the standard output and error that the engine sends together.
func newStream(attached types.HijackedResponse) *stream {
	stdout, stdoutWriter := io.Pipe()
	s := &stream{attached: attached, stdout: stdout, ended: make(chan struct{})}
	go func() {
		defer close(s.ended)
		_, err := stdcopy.StdCopy(stdoutWriter, &s.stderr, attached.Reader)
		stdoutWriter.CloseWithError(err)
		_, _ = io.Copy(io.Discard, attached.Reader) // An entrypoint that is ending must not be held up.
	}()
	return s
}

func (s *stream) Read(p []byte) (int, error)  { return s.stdout.Read(p) }
func (s *stream) Write(p []byte) (int, error) { return s.attached.Conn.Write(p) }

// Close ends the entrypoint's input, which makes it exit. The connection to the engine stays open.
func (s *stream) Close() error { return errors.Join(s.attached.CloseWrite(), s.stdout.Close()) }

// headBuffer keeps the start of the entrypoint's standard error, where a crash is explained.
type headBuffer struct {
	mu   sync.Mutex
	text []byte
}

func (h *headBuffer) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.text = append(h.text, p[:min(len(p), maxStderr-len(h.text))]...)
	return len(p), nil
}

func (h *headBuffer) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return string(h.text)
}

func closesWithin(c <-chan struct{}, limit time.Duration) bool {
	select {
	case <-c:
		return true
	case <-time.After(limit):
		return false
	}
}

package terminal

import (
	"errors"
	"io"
	"syscall"
)

// exitBrokenPipe is the code with which a shell reports a program that SIGPIPE has ended.
const exitBrokenPipe = 128 + exit(syscall.SIGPIPE)

// pipeWriter discards what it is given once its reader has gone, as `head` does after a few lines.
// Any other error, such as a full disk, is returned.
type pipeWriter struct {
	io.Writer
	// onClosed, if it is set, is called for each write that is discarded.
	onClosed func()
}

func (w pipeWriter) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	if !errors.Is(err, syscall.EPIPE) {
		return n, err
	}
	if w.onClosed != nil {
		w.onClosed()
	}
	return len(data), nil
}

package process

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// streams are the pipes to and from one child.
type streams struct {
	childEnds []*os.File
	input     *os.File
	outputs   []*os.File
	copying   sync.WaitGroup
}

// openStreams makes the pipes, and starts to copy c's input and output. The caller owes closeChildEnds and finish.
func openStreams(c Command) (*streams, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s := &streams{childEnds: []*os.File{r}, input: w}
	go func() {
		_, _ = io.Copy(s.input, c.input()) // The child need not read its input.
		_ = s.input.Close()
	}()
	err = s.addOutput(c.Stdout)
	if c.Stderr != nil {
		err = errors.Join(err, s.addOutput(c.Stderr))
	}
	if err != nil {
		s.closeChildEnds()
		s.finish()
		return nil, err
	}
	return s, nil
}

func (s *streams) addOutput(to io.Writer) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	s.childEnds = append(s.childEnds, w)
	s.outputs = append(s.outputs, r)
	s.copying.Go(func() { copyOutput(to, r) })
	return nil
}

// childFiles returns the child's descriptors 0, 1 and 2. If there is only one output, the last two are the same.
func (s *streams) childFiles() []uintptr {
	return []uintptr{s.childEnds[0].Fd(), s.childEnds[1].Fd(), s.childEnds[len(s.childEnds)-1].Fd()}
}

func (s *streams) closeChildEnds() {
	for _, end := range s.childEnds {
		_ = end.Close()
	}
}

// finish waits until the output that is in the pipes now has been copied. It does not wait for
// end-of-file, which a background process can withhold for ever.
func (s *streams) finish() {
	_ = s.input.Close()
	for _, output := range s.outputs {
		_ = output.SetReadDeadline(time.Now())
	}
	s.copying.Wait()
}

// copyOutput copies a pipe until its end, or until finish is called. It discards whatever comes later.
func copyOutput(to io.Writer, from *os.File) {
	if _, err := io.Copy(to, from); errors.Is(err, os.ErrDeadlineExceeded) {
		_ = from.SetReadDeadline(time.Time{})
		_, _ = io.CopyN(to, from, unread(from))
	}
	// Closing now would kill a background server with SIGPIPE at its next log line.
	go func() {
		_, _ = io.Copy(io.Discard, from)
		_ = from.Close()
	}()
}

// unread is the number of bytes waiting in a pipe.
func unread(pipe *os.File) int64 {
	var n uint32
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = unix.IoctlGetUint32(int(fd), unix.TIOCINQ) })
	}
	return int64(n)
}

// Package pipe carries many streams over one byte stream, such as a
// container's stdin and stdout. A stream starts with the name of a call, and
// goes on with size-capped messages, raw bytes, or both in turn.
package pipe

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/hashicorp/yamux"
)

const (
	// MaxConnections is how many connections the sandbox may carry at once.
	MaxConnections = 256

	// Each stream may buffer a window, so these two bound what a hostile peer can make us hold.
	window     = 2 << 20
	maxStreams = 2 * MaxConnections
)

// Pipe is one end of the multiplexed connection.
type Pipe struct {
	session *yamux.Session
}

// Outside returns the trusted end of conn.
func Outside(conn io.ReadWriteCloser) (*Pipe, error) {
	session, err := yamux.Client(conn, config())
	return &Pipe{session}, err
}

// Inside returns the sandbox's end of conn.
func Inside(conn io.ReadWriteCloser) (*Pipe, error) {
	session, err := yamux.Server(conn, config())
	return &Pipe{session}, err
}

func config() *yamux.Config {
	c := yamux.DefaultConfig()
	c.MaxStreamWindowSize = window
	c.LogOutput = io.Discard
	// A dead peer shows as end-of-file. A slow one, starved by the agent's
	// build, must not be mistaken for it: the run's own timeout covers that.
	c.EnableKeepAlive = false
	c.ConnectionWriteTimeout = 10 * time.Minute
	c.StreamOpenTimeout = 0
	// Closing one half is how a caller asks to stop; the other half stays open for the answer.
	c.StreamCloseTimeout = 5 * time.Minute
	return c
}

// Call opens a stream for op and sends the request on it.
func (p *Pipe) Call(op string, request any) (*Stream, error) {
	conn, err := p.session.OpenStream()
	if err != nil {
		return nil, fmt.Errorf("opening a stream for %s: %w", op, err)
	}
	s := &Stream{conn}
	if err := errors.Join(s.Send(op), s.Send(request)); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("calling %s: %w", op, err)
	}
	return s, nil
}

// Serve hands each call from the other end to handle, in a goroutine of its
// own, and returns when the pipe closes. The handler reads the request from
// the stream; its error goes to the caller, and then the stream is closed.
func (p *Pipe) Serve(handle func(op string, s *Stream) error) {
	for {
		conn, err := p.session.AcceptStream()
		if err != nil || p.session.NumStreams() > maxStreams {
			_ = p.Close()
			return
		}
		go func() {
			s := &Stream{conn}
			defer s.Close()
			var op string
			err := s.Receive(&op)
			if err == nil {
				err = handle(op, s)
			}
			if err != nil {
				_ = s.fail(err) // if this fails too, the caller has gone
			}
		}()
	}
}

// Closed is closed when the pipe is.
func (p *Pipe) Closed() <-chan struct{} { return p.session.CloseChan() }

// Close ends every stream and closes the underlying connection.
func (p *Pipe) Close() error { return p.session.Close() }

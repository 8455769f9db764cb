package job

import (
	"context"
	"iter"
	"net"
	"sync/atomic"
	"time"
)

// acceptPause is the wait after the kernel could not hand over a connection.
const acceptPause = 5 * time.Millisecond

// Activity records whether an agent has printed anything or used a connection. The zero value is ready to use.
type Activity struct{ seen atomic.Bool }

// Write counts any bytes as activity, and discards them.
func (a *Activity) Write(p []byte) (int, error) {
	if len(p) > 0 {
		a.seen.Store(true)
	}
	return len(p), nil
}

// Accept yields listener's connections until ctx ends, which closes it. Their
// traffic, either way, counts as activity.
func (a *Activity) Accept(ctx context.Context, listener *net.TCPListener) iter.Seq[net.Conn] {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	return func(yield func(net.Conn) bool) {
		for ctx.Err() == nil {
			conn, err := listener.AcceptTCP()
			if err != nil {
				time.Sleep(acceptPause)
				continue
			}
			if !yield(watchedConn{Conn: conn, tcp: conn, activity: a}) {
				return
			}
		}
	}
}

// watchedConn reports its traffic to an Activity.
// It does not embed the TCPConn, whose ReadFrom and WriteTo would bypass Read and Write.
type watchedConn struct {
	net.Conn
	tcp      *net.TCPConn
	activity *Activity
}

func (w watchedConn) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	_, _ = w.activity.Write(p[:n])
	return n, err
}

func (w watchedConn) Write(p []byte) (int, error) {
	_, _ = w.activity.Write(p)
	return w.Conn.Write(p)
}

func (w watchedConn) CloseWrite() error { return w.tcp.CloseWrite() }

// Package gateway is the sandbox's only way out. The model route adds the key
// and meters what is spent; the egress route lets through the hosts that a
// policy allows. Both take their client to be hostile.
package gateway

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

// MaxHeaderBytes is the most that a request's header may hold.
const MaxHeaderBytes = 64 << 10

// ServeConn serves HTTP/1.1 on one connection, which h may hijack. It returns
// once conn is closed and h has returned. The end of ctx closes conn and
// cancels the request under way.
func ServeConn(ctx context.Context, conn net.Conn, h http.Handler) {
	served := &servedConn{Conn: conn, closed: make(chan struct{})}
	defer context.AfterFunc(ctx, func() { _ = served.Close() })()

	var handling sync.Mutex
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			handling.Lock()
			defer handling.Unlock()
			h.ServeHTTP(w, r)
		}),
		BaseContext:       func(net.Listener) context.Context { return context.WithValue(ctx, lifetimeKey{}, ctx) },
		ReadHeaderTimeout: time.Minute,
		MaxHeaderBytes:    MaxHeaderBytes,
	}
	_ = server.Serve(&oneConnListener{conn: served}) // it ends, with an error, when the connection does
	handling.Lock()
	defer handling.Unlock()
}

type lifetimeKey struct{}

// Lifetime is a context that, unlike the request's, survives the client's half-close.
func Lifetime(r *http.Request) context.Context {
	if ctx, ok := r.Context().Value(lifetimeKey{}).(context.Context); ok {
		return ctx
	}
	return context.WithoutCancel(r.Context())
}

// servedConn gives Close its usual meaning on a pipe stream, where it ends only the writing half.
type servedConn struct {
	net.Conn
	once   sync.Once
	closed chan struct{}
}

func (c *servedConn) Read(p []byte) (int, error) {
	select {
	case <-c.closed:
		return 0, net.ErrClosed
	default:
		return c.Conn.Read(p)
	}
}

func (c *servedConn) CloseWrite() error { return CloseWrite(c.Conn) }

func (c *servedConn) Close() (err error) {
	c.once.Do(func() {
		defer close(c.closed)
		_ = c.SetDeadline(time.Now())
		err = c.Conn.Close()
	})
	return err
}

// CloseWrite ends the writing half of conn, or all of it if conn has no halves.
func CloseWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

// oneConnListener accepts its connection, and then waits for it to close.
type oneConnListener struct {
	conn     *servedConn
	accepted bool
}

func (l *oneConnListener) Accept() (net.Conn, error) {
	if !l.accepted {
		l.accepted = true
		return l.conn, nil
	}
	<-l.conn.closed
	return nil, net.ErrClosed
}

func (l *oneConnListener) Close() error   { return nil }
func (l *oneConnListener) Addr() net.Addr { return l.conn.LocalAddr() }

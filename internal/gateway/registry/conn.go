package registry

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/glovebox/glovebox/internal/gateway"
	"github.com/glovebox/glovebox/internal/gateway/egress"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
)

// tlsHandshake is the first byte that a TLS client sends.
const tlsHandshake = 0x16

// IsLocalhost reports whether programs in a sandbox take host for their own loopback, and so pass the proxy by.
func IsLocalhost(host string) bool { return host == "localhost" || host == "127.0.0.1" }

// intercept answers a CONNECT, and serves the requests that come through it.
func (rt *Route) intercept(w http.ResponseWriter, r *http.Request, d hostfilter.Destination) {
	ctx := gateway.Lifetime(r)
	link, err := rt.Egress.Open(ctx, rt.Egress.Policy(), "https", d)
	if err != nil {
		rt.Egress.Unreachable(ctx, w, d, err)
		return
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, "Glovebox: CONNECT needs HTTP/1.1", http.StatusHTTPVersionNotSupported)
		return
	}
	defer conn.Close()
	if _, err := io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n"); err == nil {
		rt.serveConn(ctx, newClientConn(conn, buffered.Reader), d, &link)
	}
}

// ServeDirect serves a connection that a program has made straight to a registry's port on the sandbox's
// loopback, where d is that registry on this machine's. It returns once conn is closed, or ctx has ended.
func (rt *Route) ServeDirect(ctx context.Context, conn net.Conn, d hostfilter.Destination) {
	defer conn.Close()
	rt.serveConn(ctx, newClientConn(conn, bufio.NewReader(nil)), d, nil)
}

// serveConn serves requests for d, with TLS if the client begins that. Some clients send plain HTTP through CONNECT.
// If tlsLink is not nil, it is the way to d for requests over TLS.
func (rt *Route) serveConn(ctx context.Context, client *clientConn, d hostfilter.Destination, tlsLink *egress.Link) {
	stop := context.AfterFunc(ctx, func() { _ = client.SetDeadline(time.Now()) })
	defer stop()
	first, err := client.peek()
	if err != nil {
		return
	}
	var conn net.Conn = client
	to := origin{scheme: "http", Destination: d}
	if first == tlsHandshake {
		certificate, err := rt.Authority.certificateFor(d.Host)
		if err != nil {
			return
		}
		conn = tls.Server(client, &tls.Config{Certificates: []tls.Certificate{certificate}, DynamicRecordSizingDisabled: true})
		to = origin{scheme: "https", Destination: d, link: tlsLink}
	}
	gateway.ServeConn(ctx, conn, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !to.isNamedBy(r.Host) {
			http.Error(w, fmt.Sprintf("Glovebox: this connection leads to %s, and not to %.100q", d, r.Host), http.StatusMisdirectedRequest)
			return
		}
		rt.serveRequest(w, r, to)
	}))
}

// isNamedBy reports whether a Host header means this origin.
func (o origin) isNamedBy(host string) bool {
	u := &url.URL{Scheme: o.scheme, Host: host}
	named, err := hostfilter.DestinationOf(u)
	sameHost := named.Host == o.Host || IsLocalhost(named.Host) && IsLocalhost(o.Host)
	return err == nil && sameHost && (named.Port == o.Port || u.Port() == "") // Some clients leave any port out.
}

// clientConn is a sandbox's connection, with the bytes that have been read from it too early.
type clientConn struct {
	net.Conn
	early []byte
}

func newClientConn(conn net.Conn, buffered *bufio.Reader) *clientConn {
	early, _ := buffered.Peek(buffered.Buffered())
	return &clientConn{Conn: conn, early: early}
}

// peek waits for the first byte, and leaves it to be read.
func (c *clientConn) peek() (byte, error) {
	if len(c.early) == 0 {
		c.early = make([]byte, 1)
		if _, err := io.ReadFull(c.Conn, c.early); err != nil {
			return 0, err
		}
	}
	return c.early[0], nil
}

func (c *clientConn) Read(p []byte) (int, error) {
	if len(c.early) > 0 {
		n := copy(p, c.early)
		c.early = c.early[n:]
		return n, nil
	}
	n, err := c.Conn.Read(p)
	// The HTTP server ends a read with a deadline after each request. TLS takes the pipe's own error for that to be final.
	if os.IsTimeout(err) {
		err = os.ErrDeadlineExceeded
	}
	return n, err
}

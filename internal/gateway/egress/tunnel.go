package egress

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/glovebox/glovebox/internal/gateway"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

// tunnel answers a CONNECT, and carries bytes until both sides have finished or ctx ends.
func (e *Proxy) tunnel(ctx context.Context, w http.ResponseWriter, r route) {
	server, err := e.connect(ctx, r)
	if err != nil {
		e.Unreachable(ctx, w, r.Destination, err)
		return
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()

	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, "Glovebox: CONNECT needs HTTP/1.1", http.StatusHTTPVersionNotSupported)
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err == nil {
		pipe.Join(tunnelEnd{client, readAhead(buffered.Reader)}, server)
	}
}

func (e *Proxy) connect(ctx context.Context, r route) (tunnelEnd, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if r.proxy == nil {
		conn, err := e.dialChecked(ctx, r)
		return tunnelEnd{Conn: conn}, err
	}
	conn, err := e.dialProxy(ctx, r.proxy)
	if err != nil {
		return tunnelEnd{}, fmt.Errorf("connecting to the operator's proxy: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	early, err := requestTunnel(conn, r)
	if err != nil {
		_ = conn.Close()
		return tunnelEnd{}, fmt.Errorf("asking the operator's proxy: %w", err)
	}
	return tunnelEnd{conn, early}, nil
}

func (e *Proxy) dialProxy(ctx context.Context, proxy *url.URL) (net.Conn, error) {
	port, ok := map[string]string{"http": "80", "https": "443"}[proxy.Scheme]
	if !ok {
		return nil, fmt.Errorf("its scheme is %q: set HTTPS_PROXY to an http:// or https:// URL", proxy.Scheme)
	}
	conn, err := e.config.Dial(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), port)))
	if err != nil || proxy.Scheme == "http" {
		return conn, err
	}
	return tls.Client(conn, &tls.Config{ServerName: proxy.Hostname(), RootCAs: e.config.RootCAs()}), nil
}

// requestTunnel sends CONNECT to a proxy, and returns any bytes that came on the heels of its answer.
func requestTunnel(conn net.Conn, r route) ([]byte, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: r.HostPort()}, Host: r.HostPort(), Header: http.Header{}}
	if user := r.proxy.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	reader := bufio.NewReader(io.LimitReader(conn, gateway.MaxHeaderBytes))
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return readAhead(reader), nil
}

func readAhead(r *bufio.Reader) []byte {
	early, _ := r.Peek(r.Buffered())
	return bytes.Clone(early)
}

// tunnelEnd is a connection, with the bytes that were read from it along with its HTTP header.
type tunnelEnd struct {
	net.Conn
	early []byte
}

// WriteTo is what io.Copy calls. Its large buffer means fewer frames on the pipe.
func (t tunnelEnd) WriteTo(w io.Writer) (int64, error) {
	from := io.MultiReader(bytes.NewReader(t.early), t.Conn)
	return io.CopyBuffer(w, struct{ io.Reader }{from}, make([]byte, copyBuffer))
}

func (t tunnelEnd) CloseWrite() error { return gateway.CloseWrite(t.Conn) }

package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"
)

const copyBuffer = 128 << 10

var errProxyLogin = errors.New("the operator's proxy wants credentials: put them in HTTP_PROXY")

type routeKey struct{}

func routeOf(ctx context.Context) route { return ctx.Value(routeKey{}).(route) }

// lazyTransport creates its transport for the first request.
type lazyTransport struct {
	create func() *http.Transport

	mu        sync.Mutex
	transport *http.Transport
}

func (l *lazyTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	l.mu.Lock()
	if l.transport == nil {
		l.transport = l.create()
	}
	transport := l.transport
	l.mu.Unlock()
	return transport.RoundTrip(r)
}

func (l *lazyTransport) closeIdleConnections() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.transport != nil {
		l.transport.CloseIdleConnections()
	}
}

// newTransport returns the transport for requests that carry their route in their context.
func (e *Proxy) newTransport() *http.Transport {
	return &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) { return routeOf(r.Context()).proxy, nil },
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if r := routeOf(ctx); r.proxy == nil {
				return e.dialChecked(ctx, r)
			}
			return e.config.Dial(ctx, network, address)
		},
		TLSClientConfig:     &tls.Config{RootCAs: e.config.RootCAs()},
		DisableCompression:  true,
		MaxIdleConns:        128,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     30 * time.Second,
		TLSHandshakeTimeout: dialTimeout,
	}
}

// newForwarder returns the proxy for plain HTTP requests, which carry their route in their context.
func (e *Proxy) newForwarder() *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			// Whoever is next must see the spelling that was checked.
			host := routeOf(r.In.Context()).URLHost(r.In.URL.Scheme)
			r.Out.URL.Host = host
			r.Out.Host = host
			r.Out.URL.RawQuery = r.In.URL.RawQuery
		},
		Transport: e.transport,
		ModifyResponse: func(r *http.Response) error {
			if r.StatusCode == http.StatusProxyAuthRequired {
				return errProxyLogin
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			e.Unreachable(r.Context(), w, routeOf(r.Context()).Destination, err)
		},
		FlushInterval: -1,
		BufferPool:    &bufferPool{},
		ErrorLog:      log.New(io.Discard, "", 0),
	}
}

type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) Get() []byte {
	if buffer, ok := p.pool.Get().(*[]byte); ok {
		return *buffer
	}
	return make([]byte, copyBuffer)
}

func (p *bufferPool) Put(buffer []byte) { p.pool.Put(&buffer) }

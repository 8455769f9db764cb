package egress

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"
)

const copyBuffer = 128 << 10

type routeKey struct{}

func routeOf(ctx context.Context) route { return ctx.Value(routeKey{}).(route) }

// newForwarder returns the proxy for plain HTTP requests, which carry their route in their context.
func (e *Proxy) newForwarder() *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			// Whoever is next must see the spelling that was checked.
			defaultPort := map[string]string{"http": ":80", "https": ":443"}[r.In.URL.Scheme]
			host := strings.TrimSuffix(routeOf(r.In.Context()).HostPort(), defaultPort)
			r.Out.URL.Host = host
			r.Out.Host = host
			r.Out.URL.RawQuery = r.In.URL.RawQuery
		},
		Transport: &http.Transport{
			Proxy: func(r *http.Request) (*url.URL, error) { return routeOf(r.Context()).proxy, nil },
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				if r := routeOf(ctx); r.proxy == nil {
					return e.dialChecked(ctx, r)
				}
				return e.config.Dial(ctx, network, address)
			},
			DisableCompression:  true,
			MaxIdleConns:        64,
			MaxIdleConnsPerHost: 16,
			IdleConnTimeout:     30 * time.Second,
			TLSHandshakeTimeout: dialTimeout,
		},
		ModifyResponse: func(r *http.Response) error {
			if r.StatusCode == http.StatusProxyAuthRequired {
				return errors.New("the operator's proxy wants credentials: put them in HTTP_PROXY")
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			unreachable(w, routeOf(r.Context()).Destination, err)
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

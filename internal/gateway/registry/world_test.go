package registry

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/glovebox/glovebox/internal/dev/expect"
	"github.com/glovebox/glovebox/internal/gateway"
	"github.com/glovebox/glovebox/internal/gateway/downloads"
	"github.com/glovebox/glovebox/internal/gateway/egress"
	"github.com/glovebox/glovebox/internal/wire/credential"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

const token = "token-0123456789abcdef"

// world is a made-up network in which every dial reaches one local server. Its
// certificate covers example.com and its subdomains, of which inside has a private address.
type world struct {
	t      *testing.T
	server *httptest.Server
	cache  string
	// proxy, if set, is the operator's.
	proxy *httptest.Server

	mu sync.Mutex
	// seen has "METHOD HOST/PATH AUTHORIZATION" for each request.
	seen []string
	// failures has the reason for each request that had no answer.
	failures []string
}

func newWorld(t *testing.T, handler http.HandlerFunc) *world {
	t.Parallel()
	w := &world{t: t, cache: t.TempDir()}
	w.server = httptest.NewUnstartedServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		w.note(fmt.Sprintf("%s %s%s %s", r.Method, strings.TrimSuffix(r.Host, ".example.com"), r.RequestURI, r.Header.Get("Authorization")))
		handler(reply, r)
	}))
	w.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	w.server.StartTLS()
	t.Cleanup(w.server.Close)
	return w
}

func (w *world) note(event string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen = append(w.seen, strings.TrimSpace(event))
}

func (w *world) noteFailure(_ hostfilter.Destination, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failures = append(w.failures, err.Error())
}

// wantFailure checks the reasons that the gateway has reported so far.
func (w *world) wantFailure(parts ...string) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	expect.Contains(w.t, "the failures", strings.Join(w.failures, "\n"), parts...)
}

// wantSeen checks the requests that the server has had since the last call.
func (w *world) wantSeen(want ...string) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	expect.Equal(w.t, "the server's requests", w.seen, want)
	w.seen = nil
}

// run is one run's gateway, with a client that reaches it over a pipe and trusts only its authority.
type run struct {
	*Route
	t      *testing.T
	client *http.Client
}

// newRun has npm.example.com as its registry, and the entries as its credentials.
func (w *world) newRun(entries ...string) *run {
	t := w.t
	rule, err := hostfilter.ParseRule("npm.example.com")
	expect.NoError(t, err)
	policy := hostfilter.Policy{Registries: []hostfilter.Rule{rule}}
	route := &Route{Downloads: downloads.New(w.cache, 1<<20)}
	for _, entry := range entries {
		c, err := credential.Parse(entry)
		expect.NoError(t, err)
		route.Credentials = append(route.Credentials, c)
		policy.Credentialed = append(policy.Credentialed, c.Destination)
	}
	route.Authority, err = NewAuthority([]byte("seed"), t.Name())
	expect.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(w.server.Certificate())
	route.Egress = egress.New(egress.Config{
		Policy: policy, OnFailure: w.noteFailure, RootCAs: func() *x509.CertPool { return roots },
		Resolve: resolve, Dial: w.dial, Proxy: w.chooseProxy,
	})
	t.Cleanup(route.Egress.Close)
	return &run{Route: route, t: t, client: clientOf(t, route)}
}

func resolve(_ context.Context, host string) ([]netip.Addr, error) {
	if strings.HasPrefix(host, "inside.") {
		return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
	}
	if strings.HasPrefix(host, "gone.") {
		return nil, errors.New("no such host")
	}
	return []netip.Addr{netip.MustParseAddr("203.0.113.1")}, nil
}

func (w *world) dial(context.Context, string, string) (net.Conn, error) {
	if w.proxy != nil {
		return net.Dial("tcp", w.proxy.Listener.Addr().String())
	}
	return net.Dial("tcp", w.server.Listener.Addr().String())
}

func (w *world) chooseProxy(*url.URL) (*url.URL, error) {
	if w.proxy != nil {
		return url.Parse(w.proxy.URL)
	}
	return nil, nil
}

func clientOf(t *testing.T, route *Route) *http.Client {
	a, b := net.Pipe()
	outside, err := pipe.Outside(a)
	expect.NoError(t, err)
	inside, err := pipe.Inside(b)
	expect.NoError(t, err)
	t.Cleanup(func() { _, _ = inside.Close(), outside.Close() })
	go outside.Serve(func(_ string, s *pipe.Stream) error {
		err := s.Receive(&struct{}{})
		if err == nil {
			gateway.ServeConn(t.Context(), s, route)
		}
		return err
	})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(route.Authority.PEM()))
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: "gateway"}),
			DialContext:     func(context.Context, string, string) (net.Conn, error) { return inside.Call("connect", struct{}{}) },
			TLSClientConfig: &tls.Config{RootCAs: roots},
		},
	}
}

// ask sends "METHOD SUBDOMAIN/PATH" with "Name: value" headers, and returns "STATUS BODY" and the header, or the error's text.
func (r *run) ask(line string, headers ...string) (string, http.Header) {
	r.t.Helper()
	method, address, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, "https://"+strings.Replace(address, "/", ".example.com/", 1), nil)
	expect.NoError(r.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	response, err := r.client.Do(request)
	if err != nil {
		return err.Error(), nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error(), nil
	}
	return fmt.Sprintf("%d %s", response.StatusCode, body), response.Header
}

func (r *run) want(want, line string, headers ...string) {
	r.t.Helper()
	got, _ := r.ask(line, headers...)
	expect.Contains(r.t, line, got, want)
}

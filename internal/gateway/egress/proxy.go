// Package egress is the HTTP proxy through which a sandbox reaches the hosts that a policy allows.
package egress

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"sync"

	"golang.org/x/net/http/httpproxy"

	"github.com/glovebox/glovebox/internal/gateway"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
)

const maxRefused = 100

// Config sets up the egress route. Only Policy is needed.
type Config struct {
	Policy hostfilter.Policy
	// Log hears each decision once. It may be called from many goroutines at a time.
	Log func(Decision)
	// OnFailure hears why an allowed destination could not be reached, since few programs show the reason that they are given.
	// It may be called from many goroutines at a time.
	OnFailure func(hostfilter.Destination, error)
	// Resolve looks a name up; nil uses the system's resolver.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	// Dial connects to a checked address or to the upstream proxy; nil uses TCP.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Proxy picks the operator's proxy for a URL, or nil for none.
	// A nil Proxy follows HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
	Proxy func(*url.URL) (*url.URL, error)
	// RootCAs returns the authorities to trust where the gateway itself speaks TLS; nil means the system's.
	// Reading them is slow, so it is called only once they are needed. It may be called again, and should keep its answer.
	RootCAs func() *x509.CertPool
}

// Decision is the egress route's answer to one request.
type Decision struct {
	Host   string // canonical: ASCII letters, digits and "-_.:" only
	Port   int
	Allow  bool
	Reason string
	// For a refusal, adding Entry to Setting would allow the request. They are empty if no setting would.
	Setting, Entry string
	// Upload is true for the refusal of a request that is no read, at a registry that may be read.
	Upload bool `json:",omitempty"`
}

// Subject names what was asked for, to follow "refused" or "allowed".
func (d Decision) Subject() string {
	if d.Upload {
		return "an upload to " + d.Destination()
	}
	return d.Destination()
}

// Destination is the host, with the port unless that is 80 or 443.
func (d Decision) Destination() string {
	return hostfilter.Destination{Host: d.Host, Port: d.Port}.String()
}

// Proxy is an HTTP proxy, for CONNECT and plain HTTP, that enforces a policy.
type Proxy struct {
	config    Config
	transport *lazyTransport
	plain     *httputil.ReverseProxy

	mu      sync.Mutex
	refused []Decision
}

// New returns the egress route.
func New(config Config) *Proxy {
	if config.Log == nil {
		config.Log = func(Decision) {}
	}
	if config.OnFailure == nil {
		config.OnFailure = func(hostfilter.Destination, error) {}
	}
	if config.Resolve == nil {
		config.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if config.Dial == nil {
		config.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	if config.Proxy == nil {
		config.Proxy = httpproxy.FromEnvironment().ProxyFunc()
	}
	if config.RootCAs == nil {
		config.RootCAs = func() *x509.CertPool { return nil }
	}
	e := &Proxy{config: config}
	e.transport = &lazyTransport{create: e.newTransport}
	e.plain = e.newForwarder()
	return e
}

// Refused returns the first refusal of each destination, in order, up to 100.
func (e *Proxy) Refused() []Decision {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.refused)
}

// Policy returns the policy that the proxy enforces.
func (e *Proxy) Policy() hostfilter.Policy { return e.config.Policy }

// Close ends the idle connections that the proxy keeps for later requests.
func (e *Proxy) Close() { e.transport.closeIdleConnections() }

// Target returns where a request to a proxy asks to go. The scheme of a CONNECT is taken to be https.
func Target(r *http.Request) (scheme string, d hostfilter.Destination, err error) {
	switch {
	case r.Method == http.MethodConnect:
		scheme = "https"
		d, err = hostfilter.ParseDestination(r.URL.Hostname(), r.URL.Port())
	case r.URL.Scheme == "http" || r.URL.Scheme == "https":
		scheme = r.URL.Scheme
		d, err = hostfilter.DestinationOf(r.URL)
	default:
		return "", d, errors.New("this is an HTTP proxy: send CONNECT, or a whole http:// URL")
	}
	return scheme, d, err
}

// ServeHTTP passes on whatever is sent to an allowed host. Where the policy has
// registries, the registry route must stand in front of it.
func (e *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme, destination, err := Target(r)
	if err != nil {
		http.Error(w, fmt.Sprintf("Glovebox cannot use %.100q: %v", r.URL.Host, err), http.StatusBadRequest)
		return
	}
	ctx := r.Context()
	if r.Method == http.MethodConnect {
		ctx = gateway.Lifetime(r)
	}
	link, err := e.Open(ctx, e.config.Policy, scheme, destination)
	switch {
	case err != nil:
		e.Unreachable(ctx, w, destination, err)
	case r.Method == http.MethodConnect:
		e.tunnel(ctx, w, link.route)
	default:
		e.plain.ServeHTTP(w, r.WithContext(context.WithValue(ctx, routeKey{}, link.route)))
	}
}

// Refuse records a refusal, and returns it as an error for [Proxy.Unreachable].
func (e *Proxy) Refuse(refusal Decision) error {
	e.remember(refusal)
	e.config.Log(refusal)
	return refusedError(refusal)
}

func (e *Proxy) remember(refusal Decision) {
	e.mu.Lock()
	defer e.mu.Unlock()
	known := slices.ContainsFunc(e.refused, func(d Decision) bool {
		return d.Destination() == refusal.Destination() && d.Upload == refusal.Upload
	})
	if !known && len(e.refused) < maxRefused {
		e.refused = append(e.refused, refusal)
	}
}

type refusedError Decision

func (e refusedError) Error() string {
	d := Decision(e)
	text := fmt.Sprintf("Glovebox refused %s: %s.", d.Subject(), d.Reason)
	if d.Setting != "" {
		text += fmt.Sprintf(" To allow it, add %s to %s.", d.Entry, d.Setting)
	}
	return text
}

// Unreachable answers a request that was refused, or that could not be passed on to d.
// The context is the request's: if it has ended, the client gave up, and d is not reported as a failure.
func (e *Proxy) Unreachable(ctx context.Context, w http.ResponseWriter, d hostfilter.Destination, err error) {
	if refusal, ok := errors.AsType[refusedError](err); ok {
		http.Error(w, refusal.Error(), http.StatusForbidden)
		return
	}
	if ctx.Err() == nil {
		e.config.OnFailure(d, err)
	}
	http.Error(w, fmt.Sprintf("Glovebox could not reach %s: %v", d, err), http.StatusBadGateway)
}

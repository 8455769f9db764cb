// Package egress is the HTTP proxy through which a sandbox reaches the hosts that a policy allows.
package egress

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"sync"

	"github.com/glovebox/glovebox/internal/gateway"

	"golang.org/x/net/http/httpproxy"

	"github.com/glovebox/glovebox/internal/wire/hostfilter"
)

const maxRefused = 100

// Config sets up the egress route. Only Policy is needed.
type Config struct {
	Policy hostfilter.Policy
	// Log hears each decision once. It may be called from many goroutines at a time.
	Log func(Decision)
	// Resolve looks a name up; nil uses the system's resolver.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	// Dial connects to a checked address or to the upstream proxy; nil uses TCP.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Proxy picks the operator's proxy for a URL, or nil for none.
	// A nil Proxy follows HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
	Proxy func(*url.URL) (*url.URL, error)
}

// Decision is the egress route's answer to one request.
type Decision struct {
	Host   string // canonical: ASCII letters, digits and "-_.:" only
	Port   int
	Allow  bool
	Reason string
	// For a refusal, adding Entry to Setting would allow the request.
	Setting, Entry string
}

// Destination is the host, with the port unless that is 80 or 443.
func (d Decision) Destination() string {
	return hostfilter.Destination{Host: d.Host, Port: d.Port}.String()
}

// Proxy is an HTTP proxy, for CONNECT and plain HTTP, that enforces a policy.
type Proxy struct {
	config Config
	plain  *httputil.ReverseProxy

	mu      sync.Mutex
	refused []Decision
}

// New returns the egress route.
func New(config Config) *Proxy {
	if config.Log == nil {
		config.Log = func(Decision) {}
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
	e := &Proxy{config: config}
	e.plain = e.newForwarder()
	return e
}

// Refused returns the first refusal of each destination, in order, up to 100.
func (e *Proxy) Refused() []Decision {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.refused)
}

func (e *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	scheme := r.URL.Scheme
	port := r.URL.Port()
	switch {
	case r.Method == http.MethodConnect:
		ctx, scheme = gateway.Lifetime(r), "https"
	case scheme == "http":
		port = cmp.Or(port, "80")
	case scheme == "https":
		port = cmp.Or(port, "443")
	default:
		http.Error(w, "Glovebox: this is an HTTP proxy: send CONNECT, or a whole http:// URL", http.StatusBadRequest)
		return
	}
	destination, err := hostfilter.ParseDestination(r.URL.Hostname(), port)
	if err != nil {
		http.Error(w, fmt.Sprintf("Glovebox cannot use %.100q: %v", r.URL.Host, err), http.StatusBadRequest)
		return
	}
	route, verdict, err := e.plan(ctx, scheme, destination)
	decision := e.record(destination, verdict)
	switch {
	case !decision.Allow:
		http.Error(w, fmt.Sprintf("Glovebox refused %s: %s. To allow it, add %s to %s.",
			destination, decision.Reason, decision.Entry, decision.Setting), http.StatusForbidden)
	case err != nil:
		unreachable(w, destination, err)
	case r.Method == http.MethodConnect:
		e.tunnel(ctx, w, route)
	default:
		e.plain.ServeHTTP(w, r.WithContext(context.WithValue(ctx, routeKey{}, route)))
	}
}

func (e *Proxy) record(d hostfilter.Destination, verdict hostfilter.Verdict) Decision {
	decision := Decision{Host: d.Host, Port: d.Port, Allow: verdict.Allow, Reason: verdict.Reason}
	if !verdict.Allow {
		decision.Setting, decision.Entry = verdict.Setting, d.String()
		e.remember(decision)
	}
	e.config.Log(decision)
	return decision
}

func (e *Proxy) remember(refusal Decision) {
	e.mu.Lock()
	defer e.mu.Unlock()
	known := slices.ContainsFunc(e.refused, func(d Decision) bool { return d.Entry == refusal.Entry })
	if !known && len(e.refused) < maxRefused {
		e.refused = append(e.refused, refusal)
	}
}

func unreachable(w http.ResponseWriter, d hostfilter.Destination, err error) {
	http.Error(w, fmt.Sprintf("Glovebox could not reach %s: %v", d, err), http.StatusBadGateway)
}

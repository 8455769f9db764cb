package egress

import (
	"context"
	"net/http"

	"github.com/glovebox/glovebox/internal/wire/hostfilter"
)

// Link is a way to one destination, at the addresses that were checked.
type Link struct {
	route     route
	transport http.RoundTripper
}

// Open checks d against a policy, resolves it once, and records the decision. Its error is for [Proxy.Unreachable].
func (e *Proxy) Open(ctx context.Context, policy hostfilter.Policy, scheme string, d hostfilter.Destination) (Link, error) {
	link, decision, err := e.check(ctx, policy, scheme, d)
	if decision.Allow {
		e.config.Log(decision)
	}
	return link, err
}

// OpenRedirect is Open for a destination to which a registry has sent the gateway. That is not
// opened to the sandbox, so only a refusal is recorded.
func (e *Proxy) OpenRedirect(ctx context.Context, scheme string, d hostfilter.Destination) (Link, error) {
	link, _, err := e.check(ctx, e.config.Policy.ForRedirects(), scheme, d)
	return link, err
}

func (e *Proxy) check(ctx context.Context, policy hostfilter.Policy, scheme string, d hostfilter.Destination) (Link, Decision, error) {
	route, verdict, err := e.plan(ctx, policy, scheme, d)
	decision := Decision{Host: d.Host, Port: d.Port, Allow: verdict.Allow, Reason: verdict.Reason}
	if !verdict.Allow {
		decision.Setting = verdict.Setting
		decision.Entry = d.String()
		err = e.Refuse(decision)
	}
	return Link{route: route, transport: e.transport}, decision, err
}

// RoundTrip sends a request to the link's destination, whatever host its URL names.
func (l Link) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(context.WithValue(r.Context(), routeKey{}, l.route))
	r.URL.Host = l.route.URLHost(r.URL.Scheme)
	r.URL.User = nil
	r.Host = r.URL.Host
	response, err := l.transport.RoundTrip(r)
	if err == nil && response.StatusCode == http.StatusProxyAuthRequired {
		_ = response.Body.Close()
		return nil, errProxyLogin
	}
	return response, err
}

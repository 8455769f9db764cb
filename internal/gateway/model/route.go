// Package model relays an agent's requests to its provider. It adds the credential, meters what is spent,
// waits while the provider is busy, and stops the agent at its limits.
package model

import (
	"context"
	"encoding/json"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/glovebox/glovebox/internal/wire/prices"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// maxInFlight bounds both the memory that requests take and how far they can overshoot a budget together.
const maxInFlight = 8

// Config sets up the model route.
type Config struct {
	Upstream *Upstream
	Limits   Limits
	// Prices is the whole table; nil means prices.Default.
	Prices prices.Table
	// WebTools lets the provider search, fetch and call remote servers for the agent.
	WebTools bool
	// Transport reaches the provider; nil honours the proxy and CA variables.
	Transport http.RoundTripper
}

// Route is the model route of one run: an http.Handler that passes inference
// requests to the provider with the real key, and meters the replies.
type Route struct {
	upstream  *Upstream
	webTools  bool
	transport http.RoundTripper
	slots     chan struct{}
	ledger    *ledger
	outage    *outage
	// reached is true once anything has answered at the upstream's address.
	reached atomic.Bool
}

// NewRoute returns the route. It makes no request.
func NewRoute(config Config) *Route {
	if config.Prices == nil {
		config.Prices = prices.Default()
	}
	if config.Transport == nil {
		config.Transport = newTransport()
	}
	return &Route{
		upstream:  config.Upstream,
		webTools:  config.WebTools,
		transport: config.Transport,
		slots:     make(chan struct{}, maxInFlight),
		ledger:    newLedger(config.Limits, config.Prices),
		outage:    &outage{provider: config.Upstream.title, log: noLog{}},
	}
}

// Join makes this route use the other's ledger, so that the two count their turns and tokens together and stop together.
// Call it before this route serves a request.
func (m *Route) Join(other *Route) { m.ledger = other.ledger }

// ShareBudget makes this route draw on the same tokens and dollars as the other. It keeps its own turns, and a failure
// that stops it does not stop the other. Call it before either route serves a request.
func (m *Route) ShareBudget(other *Route) {
	m.ledger.budget = other.ledger.budget
	m.ledger.ledgers = append(m.ledger.ledgers, m.ledger)
}

// LogTo makes the route log its waits for the provider. Call it before the route serves a request.
func (m *Route) LogTo(log Log) { m.outage.log = log }

// OnSecret makes the route call learn with each secret that a sign-in brings. Call it before the route signs in.
func (m *Route) OnSecret(learn func(secret.Key)) { m.upstream.onSecret = learn }

// SignIn gets the route's first short-lived credential, if it needs one, so that a refusal comes before any work.
// A sign-in service that is only busy is no error: the first request waits for it.
func (m *Route) SignIn(ctx context.Context) error {
	_, err := m.upstream.grant(ctx, nil)
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if o := m.signInFailed(err); o.fatal {
		return o.failure
	}
	return nil
}

func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = maxInFlight
	// Without pings, a dead connection looks like a model that is thinking.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: time.Minute}
	return transport
}

// Stopped is closed when the run must end now: a budget is spent, the credential was refused,
// the credit is used up, or the provider has failed for too long. No request passes after that.
func (m *Route) Stopped() <-chan struct{} { return m.ledger.stopped }

// Err returns why the route stopped, as a contract.Failure, or nil.
func (m *Route) Err() error {
	m.ledger.mu.Lock()
	defer m.ledger.mu.Unlock()
	return m.ledger.err
}

// LastFailure returns the provider's last answer, as a contract.Failure, if it
// was an error. It explains an agent that then failed.
func (m *Route) LastFailure() error {
	m.ledger.mu.Lock()
	defer m.ledger.mu.Unlock()
	return m.ledger.lastFailure
}

// Outage returns the provider's last failure if the route is waiting for it to recover, and otherwise nil.
func (m *Route) Outage() error { return m.outage.current() }

// Usage returns what has been spent. A reply under way adds what the provider
// has reported of it; once cut short, it adds an estimate of the rest.
func (m *Route) Usage() Usage { return m.ledger.usageOf(m.ledger) }

// TotalUsage is Usage for all the routes that share this one's budget.
func (m *Route) TotalUsage() Usage { return m.ledger.usageOf(m.ledger.ledgers...) }

// ServeHTTP checks a request and relays it. It blocks while maxInFlight others are under way, and while the provider is busy.
func (m *Route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	endpoint, refused := m.findEndpoint(r)
	if refused != nil {
		m.refuse(w, *refused)
		return
	}
	select {
	case m.slots <- struct{}{}:
		defer func() { <-m.slots }()
	case <-r.Context().Done():
		return
	}
	request, refused := m.readRequest(w, r, endpoint)
	if refused != nil {
		m.refuse(w, *refused)
		return
	}
	m.relay(w, r, request)
}

// refuse answers in the provider's format, so that the agent shows the message.
func (m *Route) refuse(w http.ResponseWriter, r refusal) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(m.upstream.dialect.errorBody(r.status, "Glovebox: "+r.message))
}

// Package model relays an agent's requests to its provider. It adds the key, meters what is spent and
// stops the agent at its limits.
package model

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/glovebox/glovebox/internal/wire/prices"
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
	}
}

// Join puts a route that has not served yet on another's account, under that one's budgets.
func (m *Route) Join(other *Route) { m.ledger = other.ledger }

func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = maxInFlight
	// Without pings, a dead connection looks like a model that is thinking.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: time.Minute}
	return transport
}

// Stopped is closed when the run must end now: a budget is spent, the key was
// refused, or the provider keeps failing. No request passes after that.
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

// Usage returns what has been spent. A reply under way adds what the provider
// has reported of it; once cut short, it adds an estimate of the rest.
func (m *Route) Usage() Usage { return m.ledger.usage() }

func (m *Route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	endpoint, refused := m.route(r)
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
	request, refused := m.receive(w, r, endpoint)
	if refused != nil {
		m.refuse(w, *refused)
		return
	}
	c, err := m.ledger.admit(r.Context(), request)
	if err != nil {
		m.refuse(w, refusal{http.StatusBadRequest, err.Error()}) // a status that no agent retries
		return
	}
	m.forward(w, r, c)
}

// refuse answers in the provider's format, so that the agent shows the message.
func (m *Route) refuse(w http.ResponseWriter, r refusal) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(m.upstream.dialect.errorBody(r.status, "Glovebox: "+r.message))
}

package model

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	maxErrorBytes    = 64 << 10
	statusOverloaded = 529 // Anthropic's
)

var (
	errHungUp = errors.New("the client hung up")

	replyHeaders = []string{
		"content-type", "retry-after", "retry-after-ms", "x-should-retry", "request-id", "x-request-id",
		"anthropic-ratelimit-*", "x-ratelimit-*", "openai-model", "x-codex-turn-state", "x-reasoning-included",
	}
)

// forward makes the call and settles it, always before the client can act on the result.
func (m *Route) forward(w http.ResponseWriter, r *http.Request, c *call) {
	var sent atomic.Bool
	ctx := httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	reply, err := m.send(ctx, r.Header, c.request)
	if err != nil {
		m.unanswered(ctx, w, c, sent.Load(), err)
		return
	}
	defer reply.Body.Close()

	switch {
	case reply.StatusCode >= http.StatusBadRequest:
		m.relayError(w, reply, c)
	case reply.StatusCode/100 != 2:
		m.reject(w, c, fmt.Sprintf("answered %d, and the gateway follows no redirect with the key", reply.StatusCode))
	case compressed(reply.Header):
		m.reject(w, c, "sent a compressed reply, unasked, which cannot be metered")
	default:
		m.relayReply(ctx, w, reply, c)
	}
}

// unanswered settles a call that ended before the provider's reply began.
func (m *Route) unanswered(ctx context.Context, w http.ResponseWriter, c *call, sent bool, err error) {
	switch {
	case ctx.Err() == nil:
		o := m.broken(err)
		m.ledger.settle(c, o)
		m.refuse(w, refusal{http.StatusBadGateway, o.failure.Error()})
	case sent: // the client hung up, but the provider has the request and will bill for it
		m.ledger.settle(c, outcome{tokens: newTally(count(c.inputEstimate), 0, 0, 0)})
	default:
		m.ledger.settle(c, outcome{})
	}
}

// send builds the upstream request afresh, so that nothing of the client's passes by accident.
func (m *Route) send(ctx context.Context, clientHeader http.Header, r request) (*http.Response, error) {
	header := http.Header{}
	copyHeaders(header, clientHeader, m.upstream.dialect.requestHeaders())
	header.Set("Content-Type", "application/json")
	header.Set("Accept-Encoding", "identity")
	signed, err := m.upstream.newRequest(ctx, http.MethodPost, r.endpoint, header, r.body)
	if err != nil {
		return nil, err
	}
	return m.transport.RoundTrip(signed)
}

func copyHeaders(to, from http.Header, allowed []string) {
	for name, values := range from {
		if matchesAny(allowed, strings.ToLower(name)) {
			to[name] = values
		}
	}
}

func (m *Route) writeHeader(w http.ResponseWriter, reply *http.Response) {
	copyHeaders(w.Header(), reply.Header, replyHeaders)
	for _, values := range w.Header() {
		for i, value := range values {
			values[i] = m.upstream.hideKey(value)
		}
	}
	w.WriteHeader(reply.StatusCode)
}

// reject answers for an upstream whose reply cannot be passed on.
func (m *Route) reject(w http.ResponseWriter, c *call, what string) {
	failure := contract.Failf(contract.CauseSettings, "%s %s: set model-url to the API's own address", m.upstream.address.Host, what)
	m.ledger.settle(c, outcome{failure: failure, setback: true})
	m.refuse(w, refusal{http.StatusBadGateway, failure.Error()})
}

func (m *Route) relayError(w http.ResponseWriter, reply *http.Response, c *call) {
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxErrorBytes+1))
	if err != nil || len(body) > maxErrorBytes || compressed(reply.Header) {
		// The key cannot be found in a body that is compressed, or cut in the middle of it.
		o := m.judge(c.model, reply.StatusCode, apiError{Message: "its message could not be read"})
		m.ledger.settle(c, o)
		m.refuse(w, refusal{reply.StatusCode, o.failure.Error()})
		return
	}
	m.ledger.settle(c, m.judge(c.model, reply.StatusCode, parseError(body)))
	// Without this header, Codex gives up at once and opencode takes over a minute to.
	if busy := reply.StatusCode == http.StatusTooManyRequests || reply.StatusCode == statusOverloaded; busy && reply.Header.Get("Retry-After") == "" {
		reply.Header.Set("Retry-After", "3")
	}
	m.writeHeader(w, reply)
	_, _ = io.WriteString(w, m.upstream.hideKey(string(body)))
}

func (m *Route) relayReply(ctx context.Context, w http.ResponseWriter, reply *http.Response, c *call) {
	events := strings.HasPrefix(strings.ToLower(reply.Header.Get("Content-Type")), "text/event-stream")
	meter := newMeter(m.upstream.dialect, events)
	m.writeHeader(w, reply)
	err := m.stream(w, reply.Body, c, meter)
	if ctx.Err() != nil {
		err = errHungUp
	}
	whole := meter.documents > 0 && meter.skimmer.document.depth == 0 && (!events || !m.upstream.dialect.hasClosingEvent())
	if err == nil && !whole {
		m.conclude(c, meter, io.ErrUnexpectedEOF)
		return
	}
	m.conclude(c, meter, err)
	if err != nil && !errors.Is(err, errHungUp) {
		panic(http.ErrAbortHandler) // so that the client sees the break too
	}
}

// stream passes on each piece of body as it comes, once it is metered.
func (m *Route) stream(w http.ResponseWriter, body io.Reader, c *call, meter *meter) error {
	flusher, buffer := http.NewResponseController(w), make([]byte, 32<<10)
	for flusher.Flush() == nil {
		n, err := body.Read(buffer)
		meter.skimmer.write(buffer[:n])
		m.ledger.update(c, meter.tally)
		if meter.ended || meter.failure != nil {
			m.conclude(c, meter, nil)
		}
		if _, err := w.Write(buffer[:n]); err != nil {
			break
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return errHungUp
}

// conclude settles a call whose reply began well, and ended with err.
func (m *Route) conclude(c *call, meter *meter, err error) {
	var o outcome
	switch {
	case meter.failure != nil:
		o = m.judge(c.model, meter.failure.impliedStatus(), *meter.failure)
	case err == nil, errors.Is(err, errHungUp): // or hanging up at the last moment would save a turn
		o.turn = true
	default:
		o = m.broken(err)
	}
	o.tokens = meter.total(c.inputEstimate)
	m.ledger.settle(c, o)
}

package fakemodel

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"time"
)

// Outage is a time in which the provider is too busy to answer.
type Outage struct {
	// For is how long the outage lasts, from the first request that it affects.
	For time.Duration
	// Status is the error's HTTP status.
	Status int
	// Place says where in the reply the error comes.
	Place Place
	// AskInHeader and AskInBody are the longest pause that the provider asks for, in Retry-After
	// and in the error's body. It asks for less if the outage will be over sooner.
	AskInHeader time.Duration
	AskInBody   time.Duration
	// WithSubagents holds the outage back until a subagent makes its first request.
	WithSubagents bool
}

// Place is where in a reply an outage shows.
type Place int

// The places of an error.
const (
	InStatus      Place = iota // in the HTTP status
	AtStreamStart              // after status 200, and before the model has written anything
	InMidStream                // after some of what the model has written
)

// Overload has the server play an outage. Call it before the first request.
func (s *Server) Overload(o Outage) { s.outage = o }

// RefuseOnce answers the request with this number, counting from 1, with a Status step. Call it before the first request.
func (s *Server) RefuseOnce(number int, refusal Step) { s.refusedNumber, s.refusal = number, refusal }

// TurnedAway returns how many requests the outage has refused.
func (s *Server) TurnedAway() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turnedAway
}

// outageLeft returns how much longer the outage lasts, or zero if the request is to be served.
// It starts the outage when that is due, and counts the requests that are refused.
func (s *Server) outageLeft(c conversation) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outageEnd.IsZero() && (c.isSubagent || !s.outage.WithSubagents) {
		s.outageEnd = time.Now().Add(s.outage.For)
	}
	left := max(0, time.Until(s.outageEnd))
	if left > 0 {
		s.turnedAway++
	}
	return left
}

// sendOutage answers a request during an outage.
func (x exchange) sendOutage(ctx context.Context, c conversation, o Outage, left time.Duration) {
	seconds := func(longest time.Duration) int { return int(math.Ceil(min(longest, left).Seconds())) }
	whole, inStream := x.api.renderBusy(o.Status, seconds(o.AskInBody))
	if o.Place != InStatus && c.stream {
		x.stream(ctx, append(x.api.partialStream(c.model, o.Place == InMidStream), inStream), 100*time.Millisecond)
		return
	}
	if o.AskInHeader > 0 {
		x.w.Header().Set("Retry-After", strconv.Itoa(seconds(o.AskInHeader)))
	}
	x.send(o.Status, whole)
}

// partialText is the text of a reply that an outage breaks off.
const partialText = "Let me"

func (a anthropic) partialStream(model string, withText bool) []event {
	events, _ := a.render(model, reply{text: partialText})
	if withText {
		return events[:3]
	}
	return []event{events[0], {"ping", json.RawMessage(`{"type":"ping"}`)}}
}

func (a anthropic) renderBusy(status, _ int) (json.RawMessage, event) {
	body := a.renderError(status, "", "Overloaded")
	return body, event{"error", body}
}

func (r responses) partialStream(model string, withText bool) []event {
	events, _ := r.render(model, reply{text: partialText})
	if withText {
		return events[:3]
	}
	return events[:1]
}

func (r responses) renderBusy(status, seconds int) (json.RawMessage, event) {
	code, message := "server_is_overloaded", "Our servers are currently overloaded."
	if seconds > 0 {
		code = "rate_limit_exceeded"
		message = fmt.Sprintf("Rate limit reached on tokens per min (TPM). Please try again in %ds.", seconds)
	}
	failed := fmt.Appendf(nil, `{"type":"response.failed","response":{"status":"failed","error":{"code":%q,"message":%q}}}`, code, message)
	return r.renderError(status, code, message), event{"response.failed", failed}
}

func (gemini) partialStream(_ string, withText bool) []event {
	if !withText {
		return nil
	}
	return []event{{data: fmt.Appendf(nil, `{"candidates":[{"content":{"role":"model","parts":[{"text":%q}]}}]}`, partialText)}}
}

func (g gemini) renderBusy(status, seconds int) (json.RawMessage, event) {
	body := g.renderError(status, "", "The model is overloaded.")
	if seconds > 0 {
		body = fmt.Appendf(nil, `{"error":{"code":%d,"status":"RESOURCE_EXHAUSTED","message":"You exceeded your current quota.",`+
			`"details":[{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"%ds"}]}}`, status, seconds)
	}
	return body, event{unframed, body}
}

package model

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	// maxErrorBytes is the longest body of an error that is read and passed on.
	maxErrorBytes = 64 << 10
	// maxSilence is how long a stream may be silent before it is asked for again. It applies only until the agent gets some of it.
	maxSilence = 5 * time.Minute
)

var (
	errSilent = fmt.Errorf("it was silent for %s", maxSilence)

	// replyHeaders are the provider's headers that the agent gets.
	replyHeaders = []string{
		"content-type", "retry-after", "retry-after-ms", "x-should-retry", "request-id", "x-request-id",
		"anthropic-ratelimit-*", "x-ratelimit-*", "openai-model", "x-codex-turn-state", "x-reasoning-included",
	}
	// accountHeaders choose whose account a request is for, which is not for the agent to say.
	accountHeaders = []string{workspaceHeader, "Anthropic-Organization-Id"}
)

// relay answers a request. It tries again while the provider is busy, and once with a new credential if one is refused.
func (m *Route) relay(w http.ResponseWriter, r *http.Request, req request) {
	ctx := r.Context()
	agent := &agentWriter{ResponseWriter: w, lastHeard: time.Now()}
	pauses := newBackOff()
	var refusedGrant *Grant
	for ctx.Err() == nil {
		c, err := m.ledger.admit(ctx, req)
		if err != nil {
			m.refuse(w, refusal{statusFinal, err.Error()})
			return
		}
		began := time.Now()
		t := &try{Route: m, call: c, agent: agent, agentContext: ctx, refusedGrant: refusedGrant}
		t.run(r.Header)
		switch {
		case !t.again:
			return
		case t.outcome.badCredential:
			refusedGrant = t.grant
		default:
			refusedGrant = nil
			m.waitToRetry(ctx, agent, began, t.outcome, max(t.outcome.pause, pauses.NextBackOff()))
		}
	}
}

// try is one call to the provider. It settles the call, always before the agent can act on the result.
type try struct {
	*Route
	call  *call
	agent *agentWriter
	// agentContext ends when the agent hangs up.
	agentContext context.Context
	// refusedGrant is the grant that the provider refused in the previous try, or nil.
	refusedGrant *Grant

	// grant is nil if the upstream has a key.
	grant *Grant
	// silence ends the try when it fires.
	silence *time.Timer
	// passedOn is true once the agent has been sent some of the reply.
	passedOn bool

	settled bool
	outcome outcome
	// again is true if the agent has had no answer, and the request is to be made again.
	again bool
}

// run makes the call, and answers the agent unless the call is to be made again.
func (t *try) run(agentHeader http.Header) {
	ctx, cancel := context.WithCancelCause(t.agentContext)
	defer cancel(nil)
	var err error
	if t.grant, err = t.upstream.grant(ctx, t.refusedGrant); err != nil {
		t.fail(t.signInFailed(err), http.StatusUnauthorized)
		return
	}
	t.silence = time.AfterFunc(maxSilence, func() {
		if t.call.streams { // Any other reply comes only when the model has finished.
			t.reached.Store(true)
			cancel(errSilent)
		}
	})
	defer t.silence.Stop()

	var sent atomic.Bool
	trace := &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }}
	reply, err := t.send(httptrace.WithClientTrace(ctx, trace), agentHeader)
	if err != nil && sent.Load() && t.agentContext.Err() != nil {
		// The agent hung up, but the provider has the request and will bill for it.
		t.settle(outcome{tokens: newTally(count(t.call.inputEstimate), 0, 0, 0)})
		return
	}
	if err != nil {
		t.fail(t.connectionFailed(err), http.StatusBadGateway)
		return
	}
	defer reply.Body.Close()
	t.reached.Store(true)

	switch {
	case reply.StatusCode >= http.StatusBadRequest:
		t.relayError(reply)
	case reply.StatusCode/100 != 2:
		t.reject(fmt.Sprintf("answered %d, and the gateway follows no redirect with the key", reply.StatusCode))
	case compressed(reply.Header):
		t.reject("sent a compressed reply, unasked, which cannot be metered")
	default:
		t.relayReply(reply)
	}
}

// send builds the upstream request afresh, so that nothing of the agent's passes by accident.
func (t *try) send(ctx context.Context, agentHeader http.Header) (*http.Response, error) {
	header := http.Header{}
	copyHeaders(header, agentHeader, t.upstream.dialect.requestHeaders())
	for _, name := range accountHeaders {
		header.Del(name)
	}
	header.Set("Content-Type", "application/json")
	header.Set("Accept-Encoding", "identity")
	signed, err := t.upstream.newRequest(ctx, t.grant, http.MethodPost, t.call.endpoint, header, t.call.body)
	if err != nil {
		return nil, err
	}
	return t.transport.RoundTrip(signed)
}

func copyHeaders(to, from http.Header, allowed []string) {
	for name, values := range from {
		if matchesAny(allowed, strings.ToLower(name)) {
			to[name] = slices.Clone(values)
		}
	}
}

// settle records how the call ended, and decides whether it is made again. Only the first outcome counts.
func (t *try) settle(o outcome) {
	if t.settled {
		return
	}
	// A grant that is refused is renewed once. A key cannot be renewed.
	renews := o.badCredential && t.grant != nil && t.refusedGrant == nil
	// An agent can do without a free call's answer, so that call is not worth a wait.
	waits := o.retryable && !t.call.free
	t.settled = true
	t.outcome = o
	t.again = (renews || waits) && !t.passedOn
	if t.again {
		o.fatal = false
	}
	t.ledger.settle(t.call, o)
	switch {
	case o.isTurn && !t.call.free && t.agentContext.Err() == nil:
		t.outage.recordSuccess()
	case waits && t.passedOn:
		t.outage.recordBrokenReply()
	}
}

// fail settles a call that brought nothing to pass on. Unless it is made again, the agent is told why.
func (t *try) fail(o outcome, status int) {
	if t.agentContext.Err() != nil {
		o = outcome{} // What failed was cut short by the agent itself.
	}
	t.settle(o)
	if o.failure != nil && !t.again {
		t.refuse(t.agent, refusal{status, o.failure.Error()})
	}
}

// reject stops the run because the provider's reply cannot be passed on. The phrase says what the provider did.
func (t *try) reject(phrase string) {
	failure := contract.Failf(contract.CauseSettings, "%s %s: set model-url to the API's own address", t.upstream.address.Host, phrase)
	t.fail(outcome{failure: failure, fatal: true}, http.StatusBadGateway)
}

// relayError handles a reply with an error status. Unless the call is made again, the agent gets the error, with secrets masked.
func (t *try) relayError(reply *http.Response) {
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxErrorBytes+1))
	if err != nil || len(body) > maxErrorBytes || compressed(reply.Header) {
		// Such a body is not passed on, because a key in it could not be found and masked.
		unreadable := apiError{Message: "its message could not be read"}
		t.fail(t.classifyError(t.call.model, reply.StatusCode, reply.Header, unreadable), reply.StatusCode)
		return
	}
	o := t.classifyError(t.call.model, reply.StatusCode, reply.Header, parseError(body))
	if o.futile {
		t.fail(o, statusFinal)
		return
	}
	t.settle(o)
	if !t.again {
		t.passOnHeader(reply)
		_, _ = io.WriteString(t.agent, t.upstream.hideSecrets(string(body)))
	}
}

// passOnHeader sends the reply's status and headers to the agent. After that, the call cannot be made again.
func (t *try) passOnHeader(reply *http.Response) {
	t.passedOn = true
	t.silence.Stop()
	copyHeaders(t.agent.Header(), reply.Header, replyHeaders)
	for _, values := range t.agent.Header() {
		for i, value := range values {
			values[i] = t.upstream.hideSecrets(value)
		}
	}
	t.agent.WriteHeader(reply.StatusCode)
}

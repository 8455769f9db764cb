package model

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/prices"
)

func TestASpentBudgetStopsTheNextRequest(t *testing.T) {
	t.Parallel()
	for cause, c := range map[contract.Cause]struct {
		limits Limits
		text   string
	}{
		contract.CauseMaxTurns:  {Limits{Turns: 2}, "max-turns (2)"},
		contract.CauseMaxTokens: {Limits{Tokens: 160}, "used 240 tokens and max-tokens is 160"}, // 160 would be one reply if cache reads counted
		contract.CauseMaxCost:   {Limits{CostUSD: 0.3}, "spent $0.4080 and max-cost-usd is 0.3"},
	} {
		m := newRoute(t, routeConfig{Limits: c.limits, Prices: prices.Table{"m": {Input: 1000, Output: 5000, CacheRead: 100}}}, reply(http.StatusOK, answer))
		for range 2 {
			wantAnswer(t, post(m, messages, ask), http.StatusOK, answer)
			wantAnswer(t, post(m, messages+"/count_tokens", ask), http.StatusOK, answer)
		}
		wantStopped(t, m, false)
		wantAnswer(t, post(m, messages, ask), http.StatusBadRequest, c.text)
		wantAnswer(t, post(m, messages+"/count_tokens", ask), http.StatusBadRequest, c.text)
		wantStopped(t, m, true)
		wantFailure(t, m.Err(), cause, c.text)
		if got := m.Usage(); got.Turns != 2 || got.Tokens != tokens(200, 40, 80, 0) {
			t.Errorf("usage = %+v", got)
		}
	}
}

func TestACostLimitNeedsAPrice(t *testing.T) {
	t.Parallel()
	const priced = `{"model":"claude-opus-5-6"}`
	limited := newRoute(t, routeConfig{Limits: Limits{CostUSD: 1}}, reply(http.StatusOK, answer))
	wantAnswer(t, post(limited, messages, priced), http.StatusOK, answer)
	wantAnswer(t, post(limited, messages, ask), http.StatusBadRequest, "no price")
	wantFailure(t, limited.Err(), contract.CauseSettings, "add m=INPUT,OUTPUT to prices")

	free := newRoute(t, routeConfig{}, reply(http.StatusOK, answer))
	for _, body := range []string{priced, ask, priced} {
		wantAnswer(t, post(free, messages, body), http.StatusOK, answer)
	}
	if got := free.Usage(); got.CostUSD != nil || got.Model != "claude-opus-5-6" {
		t.Errorf("usage = %+v, want no cost and the model most used", got)
	}
}

func TestTheSpeedThatARequestAsksForIsPriced(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]float64{ask: 100, `{"model":"m","speed":"fast","service_tier":"auto"}`: 200} {
		m := newRoute(t, routeConfig{Prices: prices.Table{"m": {Input: 1e6}}}, reply(http.StatusOK, answer))
		post(m, messages, body)
		if got := *m.Usage().CostUSD; got != want {
			t.Errorf("%s costs %g, want %g", body, got, want)
		}
	}
}

// heldProvider gives each request the next status that it is sent.
type heldProvider struct {
	statuses chan int
	arrived  atomic.Int32
}

func (p *heldProvider) RoundTrip(*http.Request) (*http.Response, error) {
	p.arrived.Add(1)
	return &http.Response{StatusCode: <-p.statuses, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(answer))}, nil
}

func newHeld(t *testing.T, limits Limits) (*Route, *heldProvider) {
	provider := &heldProvider{statuses: make(chan int)}
	upstream, err := NewUpstream(credential(contract.Anthropic, false, ""), "http://model.test")
	must(t, err)
	return NewRoute(Config{Upstream: upstream, Limits: limits, Transport: provider}), provider
}

func start(m *Route, requests int) {
	for range requests {
		go post(m, messages, ask)
	}
	synctest.Wait()
}

func (p *heldProvider) answer(status, times int) {
	for range times {
		p.statuses <- status
	}
	synctest.Wait()
}

func TestConcurrentRequestsGetExactlyTheTurnsLeft(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		m, provider := newHeld(t, Limits{Turns: 2})
		start(m, 5)
		provider.answer(http.StatusBadRequest, 1) // which frees a turn
		provider.answer(http.StatusOK, 1)
		wantStopped(t, m, false)
		provider.answer(http.StatusOK, 1)
		wantFailure(t, m.Err(), contract.CauseMaxTurns, "max-turns")
		if arrived, turns := provider.arrived.Load(), m.Usage().Turns; arrived != 3 || turns != 2 {
			t.Errorf("%d requests went upstream for %d turns, want 3 and 2", arrived, turns)
		}
	})
}

func TestRequestsPastTheCapWait(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		m, provider := newHeld(t, Limits{})
		start(m, maxInFlight+3)
		if got := provider.arrived.Load(); got != maxInFlight {
			t.Errorf("%d requests in flight", got)
		}
		provider.answer(http.StatusOK, maxInFlight+3)
		if got := m.Usage().Turns; got != maxInFlight+3 {
			t.Errorf("turns = %d", got)
		}
	})
}

func TestHangingUpBeforeTheReplyCountsTheRequest(t *testing.T) {
	t.Parallel()
	ctx, hangUp := context.WithCancel(t.Context())
	m := newRoute(t, routeConfig{}, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		hangUp()
		<-r.Context().Done()
	})
	body := ask + strings.Repeat(" ", 400-len(ask))
	m.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodPost, messages, strings.NewReader(body)))
	if got := m.Usage(); got.Tokens != tokens(100, 0, 0, 0) || got.Turns != 0 || m.LastFailure() != nil {
		t.Errorf("usage = %+v, failure %v", got, m.LastFailure())
	}
}

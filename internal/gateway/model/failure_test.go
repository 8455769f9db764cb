package model

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestProviderErrorsArePassedOnAndExplained(t *testing.T) {
	t.Parallel()
	const no = `{"error":{"message":"no\n\u001bthanks"}}`
	for _, c := range []struct {
		provider contract.Provider
		status   int
		body     string
		cause    contract.Cause
		text     string
		stops    bool
	}{
		{contract.Anthropic, 401, no, contract.CauseAuth, "Anthropic answered 401 (no thanks): check that anthropic-api-key", true},
		{contract.Gemini, 400, `[{"error":{"code":400,"details":[{"reason":"API_KEY_INVALID"}]}}]`, contract.CauseAuth, "gemini-api-key", true},
		{contract.Gemini, 400, no, contract.CauseAgent, "400 (no thanks)", false},
		{contract.Anthropic, 403, no, contract.CauseAuth, "permission", false},
		{contract.OpenAI, 401, `{"error":{"code":"PermissionDenied"}}`, contract.CauseAuth, "permission", false},
		{contract.Anthropic, 404, no, contract.CauseModelAccess, "the model m", false},
		{contract.OpenAI, 403, `{"error":{"code":"model_not_found"}}`, contract.CauseModelAccess, "the model m", false},
		{contract.OpenAI, 429, `{"error":{"code":"insufficient_quota"}}`, contract.CauseRateLimit, "add credit", true},
		{contract.Anthropic, 400, `{"error":{"message":"Your credit balance is too low"}}`, contract.CauseRateLimit, "add credit", true},
		{contract.Anthropic, 429, `{"error":{"details":{"error_code":"enforced_spend_limit_reached"}}}`, contract.CauseRateLimit, "add credit", true},
		{contract.Gemini, 429, `{"error":{"message":"Your project has exceeded its spending cap."}}`, contract.CauseRateLimit, "add credit", true},
		{contract.OpenAI, 501, strings.Repeat("é", 999), contract.CauseAgent, "(" + strings.Repeat("é", maxQuoted) + "…)", false},
		{contract.OpenAI, 200, events(`{"type":"response.failed","response":{"error":{"code":"cyber_policy","message":"no"}}}`), contract.CauseAgent, "400 (no)", false},
		{contract.OpenAI, 200, events(`{"type":"error","code":"insufficient_quota","message":"broke"}`), contract.CauseRateLimit, "broke", true},
	} {
		m := newRoute(t, routeConfig{Provider: c.provider}, reply(c.status, c.body))
		wantAnswer(t, post(m, pathFor(c.provider), ask), c.status, c.body)
		wantFailure(t, m.LastFailure(), c.cause, c.text)
		wantStopped(t, m, c.stops)
		if got := m.Usage(); got.Turns != 0 || got.Tokens.Counted() != 0 {
			t.Errorf("%s: usage = %+v", c.body, got)
		}
	}
}

func TestTheKeyNeverComesBack(t *testing.T) {
	t.Parallel()
	for _, padding := range []int{0, maxErrorBytes - len(realKey) + 2} {
		m := newRoute(t, routeConfig{}, func(w http.ResponseWriter, r *http.Request) {
			key := r.Header.Get("X-Api-Key")
			w.Header().Set("Request-Id", "for "+key)
			w.Header().Set("Set-Cookie", key)
			reply(http.StatusUnauthorized, strings.Repeat(" ", padding)+key)(w, r)
		})
		w := post(m, messages, ask)
		if all := fmt.Sprint(w.Header(), w.Body, m.Err()); w.Code != http.StatusUnauthorized || strings.Contains(all, realKey[:10]) {
			t.Errorf("the client got %d %s", w.Code, strings.TrimSpace(all))
		}
		if got := w.Header().Get("Request-Id"); padding == 0 && got != "for ***" {
			t.Errorf("Request-Id = %q", got)
		}
	}
}

func TestTheKeyIsMaskedInAnErrorThatHasTheStatusOfASuccess(t *testing.T) {
	t.Parallel()
	const quotesKey = `{"type":"error","error":{"type":"authentication_error","message":"bad key ` + realKey + `"}}`
	for _, body := range []string{quotesKey, events(messageStart, quotesKey)} {
		m := newRoute(t, routeConfig{}, reply(http.StatusOK, body))
		wantAnswer(t, post(m, messages, ask), http.StatusOK, `"bad key ***"`)
	}

	// A local server's key is often an ordinary word, which the model must be able to write.
	const modelsText = `{"content":[{"text":"` + realKey + `"}]}`
	m := newRoute(t, routeConfig{}, reply(http.StatusOK, modelsText))
	wantAnswer(t, post(m, messages, ask), http.StatusOK, modelsText)
}

func TestTheKeyIsMaskedInAnErrorThatArrivesInPiecesAfterOutput(t *testing.T) {
	t.Parallel()
	const output = `{"type":"content_block_delta","delta":{"type":"text_delta","text":"word"}}`
	// The error is longer than one read, and the key is at its start.
	quotesKey := `{"type":"error","error":{"type":"authentication_error","message":"bad key ` + realKey + strings.Repeat(" ", 100<<10) + `"}}`
	m := newRoute(t, routeConfig{}, reply(http.StatusOK, events(messageStart, output, quotesKey)))

	wantAnswer(t, post(m, messages, ask), http.StatusOK, `"bad key ***`)
}

func TestRepliesThatCannotBeMeteredAreWithheld(t *testing.T) {
	t.Parallel()
	for text, c := range map[string]struct {
		status      int
		name, value string
	}{
		"follows no redirect": {http.StatusTemporaryRedirect, "Location", "/elsewhere"},
		"compressed reply":    {http.StatusOK, "Content-Encoding", "br"},
	} {
		var requests atomic.Int32
		m := newRoute(t, routeConfig{}, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set(c.name, c.value)
			w.WriteHeader(c.status)
		})
		w := post(m, messages, ask)
		wantAnswer(t, w, http.StatusBadGateway, text)
		wantFailure(t, m.LastFailure(), contract.CauseSettings, "model-url")
		if requests.Load() != 1 || w.Header().Get(c.name) != "" {
			t.Errorf("%d requests; headers %v", requests.Load(), w.Header())
		}
	}
}

func TestALimitThatNoWaitWouldLiftIsNotRetried(t *testing.T) {
	t.Parallel()
	says := func(fields string) http.HandlerFunc {
		return reply(http.StatusTooManyRequests, `{"error":{`+fields+`}}`)
	}
	for text, c := range map[string]struct {
		handler http.HandlerFunc
		cause   contract.Cause
	}{
		"no quota for the model m":   {says(`"message":"Quota exceeded, limit: 0, model: m. Please retry in 4s."`), contract.CauseModelAccess},
		"run again tomorrow":         {says(`"details":[{"violations":[{"quotaId":"GenerateRequestsPerDayPerProject"}]}]`), contract.CauseRateLimit},
		"one request is over":        {says(`"message":"Request too large for m on tokens per min"`), contract.CauseRateLimit},
		"asks for a pause of 5h0m0s": {withHeader("Retry-After", "18000", says("")), contract.CauseRateLimit},
		"run again later":            {withHeader("X-Should-Retry", "false", says("")), contract.CauseRateLimit},
	} {
		m := newRoute(t, routeConfig{Provider: contract.Gemini}, c.handler)
		wantAnswer(t, post(m, generate, ask), statusFinal, text)
		wantFailure(t, m.LastFailure(), c.cause, text)
		wantStopped(t, m, false)
		post(m, generate, ask)
		wantFailure(t, m.Err(), c.cause, text)
	}
}

func TestAPageThatIsNoReplyIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	m := newRoute(t, routeConfig{}, reply(http.StatusOK, "<html>Welcome"))
	wantAnswer(t, post(m, messages, ask), http.StatusOK, "Welcome")
	wantFailure(t, m.LastFailure(), contract.CauseAgent, "check model-url")
}

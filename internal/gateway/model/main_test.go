package model

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/prices"
	"github.com/glovebox/glovebox/internal/wire/providers"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

const (
	realKey = "real-key-0123456789"

	messages  = "/v1/messages"
	responses = "/v1/responses"
	generate  = "/v1beta/models/m:streamGenerateContent?alt=sse"
	ask       = `{"model":"m"}`

	answer = `{"type":"message","usage":{"input_tokens":100,"output_tokens":20,"cache_read_input_tokens":40}}`
)

func pathFor(provider contract.Provider) string {
	return map[contract.Provider]string{contract.Anthropic: messages, contract.OpenAI: responses, contract.Gemini: generate}[provider]
}

// routeConfig describes a route under test.
type routeConfig struct {
	Provider contract.Provider // Anthropic if it is not set
	URL      string            // what follows the test server's address
	OAuth    bool
	Account  providers.Account
	Limits   Limits
	Prices   prices.Table
	WebTools bool
}

// credential returns a provider's key, as if it was given at the provider's first source of that kind.
func credential(name contract.Provider, oauth bool, key string) providers.Credential {
	provider, _ := providers.Find(name)
	for _, source := range provider.KeySources {
		if source.OAuth == oauth {
			return providers.Credential{Provider: name, Source: source, Key: secret.New(key)}
		}
	}
	return providers.Credential{Provider: name, Key: secret.New(key)}
}

// newRoute returns a route with handler as the provider.
func newRoute(t *testing.T, config routeConfig, handler http.HandlerFunc) *Route {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	key := credential(cmp.Or(config.Provider, contract.Anthropic), config.OAuth, realKey)
	key.Account = config.Account
	upstream, err := NewUpstream(key, server.URL+config.URL)
	must(t, err)
	return NewRoute(Config{
		Upstream: upstream, Limits: config.Limits, Prices: config.Prices, WebTools: config.WebTools, Transport: server.Client().Transport,
	})
}

// reply answers with body, as events if it looks like them.
func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if strings.Contains(body, "data:") {
			w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// recorder passes over interim responses, as a client does.
type recorder struct {
	*httptest.ResponseRecorder
	lastHeard      time.Time
	longestSilence time.Duration
}

func newRecorder() *recorder {
	return &recorder{ResponseRecorder: httptest.NewRecorder(), lastHeard: time.Now()}
}

func (r *recorder) WriteHeader(status int) {
	r.longestSilence = max(r.longestSilence, time.Since(r.lastHeard))
	r.lastHeard = time.Now()
	if status >= http.StatusOK {
		r.ResponseRecorder.WriteHeader(status)
	}
}

func post(m *Route, target, body string, headers ...string) *recorder {
	r := httptest.NewRequest(http.MethodPost, target, strings.NewReader(body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, value)
	}
	w := newRecorder()
	m.ServeHTTP(w, r)
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantAnswer(t *testing.T, w *recorder, status int, text string) {
	t.Helper()
	if w.Code != status || !strings.Contains(w.Body.String(), text) {
		t.Errorf("answer = %d %.300s, want %d with %q", w.Code, w.Body, status, text)
	}
}

func wantFailure(t *testing.T, err error, cause contract.Cause, text string) {
	t.Helper()
	if err == nil || contract.CauseOf(err) != cause || !strings.Contains(err.Error(), text) {
		t.Errorf("failure = %v (%s), want %s with %q", err, contract.CauseOf(err), cause, text)
	}
}

func wantStopped(t *testing.T, m *Route, want bool) {
	t.Helper()
	got := false
	select {
	case <-m.Stopped():
		got = true
	default:
	}
	if got != want || (m.Err() != nil) != want {
		t.Errorf("stopped = %t (%v), want %t", got, m.Err(), want)
	}
}

func tokens(input, output, cacheRead, cacheWrite count) contract.TokenUsage {
	return newTally(input, output, cacheRead, cacheWrite).TokenUsage
}

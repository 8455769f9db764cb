package gateway

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/glovebox/glovebox/internal/contract"
)

func TestMain(m *testing.M) {
	// The egress route keeps idle connections until their server closes them, which goleak waits for.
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

// newModel returns a route, to Anthropic unless config says otherwise, with upstream as the provider.
func newModel(t *testing.T, config ModelConfig, upstream http.HandlerFunc) *Model {
	t.Helper()
	server := httptest.NewServer(upstream)
	t.Cleanup(server.Close)
	config.Provider, config.Key = cmp.Or(config.Provider, contract.Anthropic), realKey
	config.URL, config.Transport = server.URL+config.URL, server.Client().Transport
	m, err := NewModel(config)
	must(t, err)
	return m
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

func post(m *Model, target, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, target, strings.NewReader(body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, value)
	}
	w := httptest.NewRecorder()
	m.ServeHTTP(w, r)
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantAnswer(t *testing.T, w *httptest.ResponseRecorder, status int, text string) {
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

func wantStopped(t *testing.T, m *Model, want bool) {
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

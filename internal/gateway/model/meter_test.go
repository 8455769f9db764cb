package model

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

func events(data ...string) string {
	return "event: e\ndata: " + strings.Join(data, "\n\nevent: e\ndata: ") + "\n\n"
}

const (
	messageStart = `{"type":"message_start","message":{"usage":{"input_tokens":100,"output_tokens":1,"cache_read_input_tokens":40,"cache_creation_input_tokens":7}}}`
	// forged is a model's attempt to write its own bill.
	forged      = `{"usage":{"input_tokens":1,"output_tokens":9999},"usageMetadata":{"promptTokenCount":9999},"text":"\"}]}\n\ndata: {\\"}`
	openAIUsage = `"usage":{"input_tokens":147,"input_tokens_details":{"cached_tokens":40,"cache_write_tokens":7},"output_tokens":20,"output_tokens_details":{"reasoning_tokens":5}}`
	geminiChunk = `{"candidates":[` + forged + `],"usageMetadata":{"promptTokenCount":140,"cachedContentTokenCount":40,"candidatesTokenCount":15,"thoughtsTokenCount":5}}`
)

type sample struct {
	provider contract.Provider
	events   bool
	body     string
	want     contract.TokenUsage
}

func samples() map[string]sample {
	anthropicEvents := events(messageStart, `{"type":"content_block_start","content_block":{"input":`+forged+`}}`,
		`{"type":"message_delta","usage":{"input_tokens":null,"output_tokens":20}}`, `{"type":"message_stop"}`)
	return map[string]sample{
		"anthropic events": {contract.Anthropic, true, anthropicEvents, tokens(100, 20, 40, 7)},
		"CRLF and comment": {contract.Anthropic, true, strings.ReplaceAll(": {\"\n\n"+anthropicEvents, "\n", "\r\n"), tokens(100, 20, 40, 7)},
		"broken event":     {contract.Anthropic, true, events(`{"a":["`) + anthropicEvents, tokens(100, 20, 40, 7)},
		"anthropic JSON":   {contract.Anthropic, false, `{"content":[` + forged + `],` + answer[1:], tokens(100, 20, 40, 0)},
		"compaction": {contract.Anthropic, false, `{"usage":{"input_tokens":100,"output_tokens":20,"iterations":[` +
			`{"type":"compaction","input_tokens":900,"output_tokens":5},{"type":"message","input_tokens":100,"output_tokens":20}]}}`, tokens(1000, 25, 0, 0)},
		"openai events": {contract.OpenAI, true, events(`{"type":"response.created","response":{"usage":null,"error":null}}`,
			`{"type":"response.completed","response":{"output":[`+forged+`],`+openAIUsage+`}}`), tokens(100, 20, 40, 7)},
		"openai JSON":   {contract.OpenAI, false, `{"status":"completed","error":null,"metadata":{"usage":"1"},` + openAIUsage + `}`, tokens(100, 20, 40, 7)},
		"gemini events": {contract.Gemini, true, events(`{"usageMetadata":{"promptTokenCount":140}}`, geminiChunk), tokens(100, 20, 40, 0)},
		"gemini list":   {contract.Gemini, false, "[{\"usageMetadata\":{\"promptTokenCount\":140}}\r\n,\n" + geminiChunk + "]", tokens(100, 20, 40, 0)},
		"gemini JSON":   {contract.Gemini, false, geminiChunk, tokens(100, 20, 40, 0)},
		"never said":    {contract.Anthropic, false, `{"content":[{"text":"` + strings.Repeat("word", 50) + `"}]}`, tokens(4, 50, 0, 0)},
	}
}

func TestUsageIsReadFromReplies(t *testing.T) {
	t.Parallel()
	for name, c := range samples() {
		m := newRoute(t, routeConfig{Provider: c.provider}, func(w http.ResponseWriter, _ *http.Request) {
			if c.events {
				w.Header().Set("Content-Type", "text/event-stream")
			}
			_, _ = io.WriteString(w, c.body)
		})
		w := post(m, pathFor(c.provider), ask)
		if got := m.Usage(); got != (Usage{Tokens: c.want, Turns: 1, Model: "m"}) || w.Body.String() != c.body || m.LastFailure() != nil {
			t.Errorf("%s: usage = %+v, want %+v; failure %v; body %q", name, got, c.want, m.LastFailure(), w.Body)
		}
	}
}

func TestUsageIsFoundAtTheEndOfAHugeEvent(t *testing.T) {
	t.Parallel()
	long := `"` + strings.Repeat(`é\u00e9\"`, 100_000) + `"`
	m := newMeter(openAI{}, true)
	m.skimmer.write([]byte(events(`{"response":{"instructions":` + long + `,"output":[` + strings.Repeat(forged+",", 10_000) + `0],` + openAIUsage + `}}`)))
	if got, held := m.tally.TokenUsage, cap(m.skimmer.document.skeleton); got != tokens(100, 20, 40, 7) || held > 4*maxKeptText {
		t.Errorf("usage = %+v, with %d bytes held", got, held)
	}
}

// unfinished starts a reply that the provider never ends, and reads all that was sent. It would hang if replies did not stream.
func unfinished(t *testing.T, provider contract.Provider, begun string, breakOff <-chan struct{}) (*Route, io.ReadCloser, *httptest.Server) {
	t.Helper()
	m := newRoute(t, routeConfig{Provider: provider}, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		reply(http.StatusOK, begun+": more\n")(w, r)
		w.(http.Flusher).Flush()
		select {
		case <-breakOff:
			panic(http.ErrAbortHandler)
		case <-r.Context().Done():
		}
	})
	front := httptest.NewServer(m)
	t.Cleanup(front.Close)
	response, err := front.Client().Post(front.URL+pathFor(provider), "", strings.NewReader(ask)) //nolint:bodyclose // the caller's
	must(t, err)
	for lines := bufio.NewScanner(response.Body); lines.Text() != ": more"; {
		if !lines.Scan() {
			t.Fatalf("the reply ended early: %v", lines.Err())
		}
	}
	return m, response.Body, front
}

func TestHangingUpIsNotFree(t *testing.T) {
	t.Parallel()
	text := `"` + strings.Repeat("word", 50) + `"`
	for provider, c := range map[contract.Provider]sample{
		contract.Anthropic: {body: events(messageStart, `{"delta":{"type":"text_delta","text":`+text+`}}`), want: tokens(100, 50, 40, 7)},
		contract.OpenAI:    {body: events(`{"type":"response.output_text.delta","delta":` + text + `}`), want: tokens(4, 50, 0, 0)},
		contract.Gemini:    {body: events(`{"candidates":[{"text":` + text + `}],"usageMetadata":{"promptTokenCount":9}}`), want: tokens(9, 50, 0, 0)},
	} {
		m, body, front := unfinished(t, provider, c.body, nil)
		must(t, body.Close())
		front.Close() // waits for the handler
		if got := m.Usage(); got.Tokens != c.want || got.Turns != 1 || m.LastFailure() != nil {
			t.Errorf("%s: usage = %+v, want %+v and a turn; failure %v", provider, got, c.want, m.LastFailure())
		}
	}
}

func TestATurnCountsBeforeItsLastEventArrives(t *testing.T) {
	t.Parallel()
	m, body, _ := unfinished(t, contract.OpenAI, samples()["openai events"].body, nil)
	defer body.Close()
	if got := m.Usage(); got.Turns != 1 || got.Tokens != tokens(100, 20, 40, 7) {
		t.Errorf("usage = %+v", got)
	}
}

func TestABrokenReplyCountsItsTokensButNoTurn(t *testing.T) {
	t.Parallel()
	breakOff := make(chan struct{})
	broken, body, _ := unfinished(t, contract.Anthropic, events(messageStart, `{"type":"content_block_start"}`), breakOff)
	defer body.Close()
	if got := broken.Usage().Tokens; got != tokens(100, 1, 40, 7) {
		t.Errorf("usage under way = %+v", got)
	}
	close(breakOff)
	if _, err := io.ReadAll(body); err == nil {
		t.Error("the client saw a clean end")
	}
	wantFailure(t, broken.LastFailure(), contract.CauseAgent, "unexpected EOF")
	if got := broken.Usage(); got.Turns != 0 || got.Tokens != tokens(100, 1, 40, 7) {
		t.Errorf("usage = %+v", got)
	}
}

func FuzzMeter(f *testing.F) {
	for _, c := range samples() {
		f.Add([]byte(c.body), c.events, uint(7))
	}
	f.Add([]byte(`{"usage":{"input_tokens":-5,"output_tokens":1e99,"input_tokens_details":{"cached_tokens":9}}}`), false, uint(1))
	f.Fuzz(func(t *testing.T, body []byte, events bool, split uint) {
		for _, dialect := range []dialect{anthropic{}, openAI{}, gemini{}} {
			whole, pieces := newMeter(dialect, events), newMeter(dialect, events)
			at := split % uint(len(body)+1)
			whole.skimmer.write(body)
			pieces.skimmer.write(body[:at])
			pieces.skimmer.write(body[at:])
			got := whole.total(1)
			if got != pieces.total(1) || min(got.InputTokens, got.OutputTokens, got.CacheReadTokens, got.CacheCreationTokens-got.cachedForAnHour) < 0 {
				t.Errorf("%T: whole %+v, in pieces %+v", dialect, got, pieces.total(1))
			}
		}
		s := skimmer{found: func(skeleton []byte) {
			if body[0] == '{' && json.Valid(body) && len(skeleton) < maxSkeleton && !json.Valid(skeleton) {
				t.Errorf("the skeleton of valid JSON is %q", skeleton)
			}
		}}
		s.write(body)
	})
}

package fakemodel_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
)

const (
	key           = "right-key"
	messages      = "/v1/messages"
	firstMessages = `{"model":"m","stream":true,"tools":[{"name":"Bash"}],"messages":[{"content":"hi"}]}`
)

func post(t *testing.T, model *fakemodel.Server, key, path, body string) *http.Response {
	t.Helper()
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+key)
	resp, err := server.Client().Do(req)
	if err != nil {
		t.Fatal(err)
	}
	return resp
}

// ask returns a whole reply as text: status, Retry-After header and body.
func ask(t *testing.T, model *fakemodel.Server, key, path, body string) string {
	t.Helper()
	resp := post(t, model, key, path, body)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp.Status + " retry:" + resp.Header.Get("Retry-After") + "\n" + string(text)
}

func wantAll(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("reply lacks %s:\n%s", part, got)
		}
	}
}

func TestScriptAdvancesWithToolResults(t *testing.T) {
	t.Parallel()
	const gemini = "/v1beta/models/m:streamGenerateContent"
	tests := map[string]struct {
		path, body string
		want       []string
	}{
		"anthropic call": {messages, firstMessages, []string{"event: message_stop", `"name":"Bash"`, `{\"command\":\"ls\"}`}},
		"anthropic answer": {messages, `{"tools":[{"name":"Bash"}],"messages":[{"content":[{"type":"tool_result"}]}]}`,
			[]string{`"text":"all done"`, `"input_tokens":100,"cache_read_input_tokens":40,"output_tokens":20`}},
		"responses call": {"/v1/responses", `{"stream":true,"input":[{"type":"additional_tools","tools":[{"type":"namespace","name":"ns","tools":[{"name":"exec"}]}]}]}`,
			[]string{"event: response.completed", `"type":"custom_tool_call"`, `"namespace":"ns"`}},
		"responses answer": {"/v1/responses", `{"tools":[{"name":"exec"}],"input":[{"type":"custom_tool_call_output"}]}`,
			[]string{`"text":"all done","annotations":[]`, `"total_tokens":160`}},
		"gemini call": {gemini, `{"tools":[{"functionDeclarations":[{"name":"run_shell_command"}]}]}`,
			[]string{"data: ", `"functionCall":{"name":"run_shell_command","args":{"command":"ls"}}`}},
		"gemini answer": {gemini, `{"tools":[{"functionDeclarations":[{"name":"x"}]}],"contents":[{"parts":[{"functionResponse":{}}]}]}`,
			[]string{`"text":"all done"`, `"modelVersion":"m"`}},
		"side request":    {messages, `{"messages":[{"content":"a title, please"}]}`, []string{`"text":"{}"`}},
		"no fitting tool": {messages, `{"tools":[{"name":"Read"}]}`, []string{"400", "offers no tool that fits"}},
		"unknown path":    {"/v1/files", `{}`, []string{"404", "no such endpoint"}},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := fakemodel.New(key, fakemodel.Step{Shell: "ls"}, fakemodel.Step{Say: "all done"})
			wantAll(t, ask(t, model, key, tt.path, tt.body), tt.want...)
		})
	}
}

func TestWrongKeyIsRefusedAndRecorded(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(key)
	wantAll(t, ask(t, model, "wrong", messages, firstMessages), "401", "authentication_error")
	if got := model.Requests(); len(got) != 1 || got[0].Key != "wrong" || string(got[0].Body) != firstMessages {
		t.Errorf("requests = %+v, want the refused one", got)
	}
}

func TestScriptedError(t *testing.T) {
	t.Parallel()
	model := fakemodel.New("", fakemodel.Step{Status: 429, RetryAfter: 7, Message: "slow down"})
	wantAll(t, ask(t, model, "any", messages, firstMessages), "429", "retry:7", "rate_limit_error", "slow down")
}

func TestCutStreamHasNoEnd(t *testing.T) {
	t.Parallel()
	got := ask(t, fakemodel.New(key, fakemodel.Step{Say: "half", Cut: true}), key, messages, firstMessages)
	if !strings.Contains(got, "message_start") || strings.Contains(got, "message_stop") {
		t.Errorf("reply = %s, want a start and no end", got)
	}
}

func TestDrippingReplyBeginsAtOnceAndEndsWithItsClient(t *testing.T) {
	t.Parallel()
	resp := post(t, fakemodel.New(key, fakemodel.Step{Say: "slow", Drip: time.Hour}), key, messages, firstMessages)
	defer resp.Body.Close()
	if line, err := bufio.NewReader(resp.Body).ReadString('\n'); line != "event: message_start\n" {
		t.Errorf("first line = %q, %v", line, err)
	}
}

func TestWait(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(key)
	arrived := make(chan error)
	go func() { arrived <- model.Wait(t.Context(), 1) }()
	ask(t, model, key, messages, firstMessages)
	if err := <-arrived; err != nil {
		t.Errorf("Wait(1) = %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := model.Wait(ctx, 2); !errors.Is(err, context.Canceled) {
		t.Errorf("Wait(2) = %v, want it cancelled", err)
	}
}

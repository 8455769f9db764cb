package agent_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/glovebox/glovebox/entrypoint/agent"
	"github.com/glovebox/glovebox/internal/wire/agents"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func parse(d agent.Driver, stream []byte, exitCode int) ([]contract.Event, agent.Outcome) {
	parser := d.NewParser()
	var events []contract.Event
	for line := range bytes.Lines(stream) {
		events = append(events, parser.Line(bytes.TrimSuffix(line, []byte("\n")))...)
	}
	return append(events, parser.Flush()...), parser.Outcome(exitCode)
}

// run is a stream, how the agent exited after it, and what must come of the two.
type run struct {
	stream         string
	exitCode       int
	events         []string
	message, error string
}

func (r run) check(t *testing.T, name string, stream []byte) {
	t.Helper()
	events, outcome := parse(driver(t, name), stream, r.exitCode)
	var got []string
	for _, e := range events {
		got = append(got, fmt.Sprintf("%s|%s", e.Kind, e.Text))
	}
	if diff := cmp.Diff(r.events, got); diff != "" {
		t.Errorf("events (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(agent.Outcome{Message: r.message, Error: r.error}, outcome); diff != "" {
		t.Errorf("outcome (-want +got):\n%s", diff)
	}
}

func recorded(tb testing.TB, name, stream string) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name, stream+".jsonl"))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

const (
	hello      = "echo hello > hello.txt && cat hello.txt"
	wrote      = "Wrote hello.txt."
	oops       = "echo oops >&2; exit 3"
	oopsFailed = "warning|Tool failed: Exit code 3 oops"
	unfinished = "the agent exited without finishing its answer"
)

func TestRecordedStreams(t *testing.T) {
	t.Parallel()
	const (
		badKey  = "Failed to authenticate. API Error: 401 invalid API key"
		noModel = "There's an issue with the selected model (claude-opus-5). It may not exist or you may not have access to it. Run --model to pick a different model."
		cut     = "stream disconnected before completion: stream closed before response.completed"
	)
	for name, runs := range map[string][]run{
		"claude-code": {
			{"success", 0, []string{"tool|Bash: " + hello, "say|" + wrote}, wrote, ""},
			{"partial-messages", 0, []string{"tool|Bash: " + hello, "say|" + wrote}, wrote, ""},
			{"write-and-failed-command", 0, []string{"tool|Write: a.txt", "tool|Bash: " + oops, oopsFailed, "say|done"}, "done", ""},
			{"mcp", 0, []string{"tool|mcp__demo__ping", "say|done"}, "done", ""},
			{"two-results", 0, []string{"tool|Bash: echo a; sleep 20; echo b", "say|done", "say|done"}, "done", ""},
			{"401", 1, []string{
				"warning|Retrying the model, 1 of 2: authentication_failed",
				"warning|Retrying the model, 2 of 2: authentication_failed",
				"warning|" + badKey,
			}, "", badKey},
			{"404-model-fallback", 1, []string{
				"warning|Switched to Opus 5.5 because Opus 5.6 returned an error that could not be retried (404 scripted error 404)",
				"warning|Switched to Opus 5 because Opus 5.5 returned an error that could not be retried (404 scripted error 404)",
				"warning|" + noModel,
			}, "", noModel},
			{"max-turns", 1, []string{"tool|Bash: echo again", "tool|Bash: echo again"}, "", "Reached maximum number of turns (2)"},
		},
		"codex": {
			{"success", 0, []string{"tool|Bash: " + hello, "say|" + wrote}, wrote, ""},
			{"write-and-failed-command", 0, []string{"tool|Write: a.txt", "tool|Bash: " + oops, oopsFailed, "say|done"}, "done", ""},
			{"mcp", 0, []string{"tool|demo.ping", "say|done"}, "done", ""},
			{"command-never-completed", 0, []string{"tool|Bash: sleep 70; echo late", "say|done"}, "done", ""},
			{"unknown-model-warning", 0, []string{
				"warning|Model metadata for `fake-model` not found. Defaulting to fallback metadata; this can degrade performance and cause issues.",
				"tool|Bash: " + hello, "say|" + wrote,
			}, wrote, ""},
			{"404", 1, []string{"warning|scripted error 404"}, "", "scripted error 404"},
			{"stream-cut", 1, []string{"warning|Reconnecting... 1/1 (" + cut + ")", "warning|" + cut}, "", cut},
			{"sigterm", 1, []string{"tool|Bash: touch started; sleep 60"}, "", "the agent exited with code 1"},
		},
		"gemini": {
			{"success", 0, []string{"tool|run_shell_command: " + hello, "say|" + wrote}, wrote, ""},
			{"write-and-failed-command", 0, []string{"tool|write_file: a.txt", "tool|run_shell_command: " + oops, "say|done"}, "done", ""},
			{"mcp", 0, []string{"tool|mcp_demo_ping", "say|done"}, "done", ""},
			{"401", 145, nil, "", "[API Error: invalid API key]"},
			{"max-turns", 53, []string{"tool|run_shell_command: echo 0", "tool|run_shell_command: echo 1"}, "",
				"Reached max session turns for this session. Increase the number of turns by specifying maxSessionTurns in settings.json."},
			{"sigterm", 143, []string{"tool|run_shell_command: touch started; sleep 60"}, "", "the agent exited with code 143"},
		},
		"opencode": {
			{"success", 0, []string{"tool|bash: " + hello, "say|" + wrote}, wrote, ""},
			{"write-and-failed-command", 0, []string{"tool|write: a.txt", "tool|bash: " + oops, oopsFailed, "say|done"}, "done", ""},
			{"mcp", 0, []string{"tool|demo_ping", "say|done"}, "done", ""},
			{"401", 1, nil, "", "invalid API key"},
			{"unknown-model", 1, nil, "", "Unexpected server error. Check server logs for details."},
			{"sigterm", 143, nil, "", "the agent exited with code 143"},
		},
	} {
		for _, r := range runs {
			t.Run(name+"/"+r.stream, func(t *testing.T) {
				t.Parallel()
				r.check(t, name, recorded(t, name, r.stream))
			})
		}
	}
}

func TestWrittenStreams(t *testing.T) {
	t.Parallel()
	const claudeDone = `{"type":"result","subtype":"success","result":"ok"}`
	for title, r := range map[string]run{
		"claude-code/success with is_error": {`{"type":"result","subtype":"success","is_error":true,"result":"no"}`, 0, nil, "", "no"},
		"claude-code/error with no reason":  {`{"type":"result","subtype":"error_new"}`, 0, nil, "", "the agent reported an error and gave no reason"},
		"claude-code/field of a new type":   {`{"message":7,"type":"result","subtype":"success","result":"ok"}`, 0, nil, "ok", ""},
		"claude-code/CRLF":                  {"\r\n" + claudeDone + "\r\n", 0, nil, "ok", ""},
		"claude-code/subagent's words": {
			`{"type":"assistant","parent_tool_use_id":"t","message":{"content":[{"type":"text","text":"aside"}]}}`,
			0, []string{"say|aside"}, "", unfinished},
		"claude-code/server that did not start": {
			`{"type":"system","subtype":"init","mcp_servers":[{"name":"a","status":"connected"},{"name":"b","status":"failed"}]}` + "\n" + claudeDone,
			0, []string{`warning|MCP server "b" did not start`}, "ok", ""},
		"claude-code/failure in blocks": {
			`{"type":"user","message":{"content":[{"type":"tool_result","is_error":true,"content":[{"text":"a\nb"}]}]}}` + "\n" + claudeDone,
			0, []string{"warning|Tool failed: a b"}, "ok", ""},
		"codex/edits": {
			`{"type":"item.completed","item":{"type":"file_change","changes":[{"path":"/work/a","kind":"update"},{"path":"/tmp/b","kind":"delete"}]}}`,
			0, []string{"tool|Edit: a", "tool|Delete: /tmp/b"}, "", unfinished},
		"codex/failed server": {
			`{"type":"item.completed","item":{"type":"mcp_tool_call","status":"failed","error":{"message":"gone"}}}`,
			0, []string{"warning|Tool failed: gone"}, "", unfinished},
		"codex/retry that works": {
			`{"type":"error","message":"Reconnecting"}` + "\n" + `{"type":"turn.completed"}`, 0, []string{"warning|Reconnecting"}, "", ""},
		"gemini/fragments": {
			`{"type":"message","role":"assistant","content":"I will "}
			{"type":"message","role":"assistant","content":"look."}
			{"type":"tool_use","tool_name":"glob","parameters":{"pattern":"*.go"}}
			{"type":"tool_result","status":"error","error":{"message":"no"}}
			{"type":"message","role":"assistant","content":"Half a sen"}`,
			0, []string{"say|I will look.", "tool|glob: *.go", "warning|Tool failed: no", "say|Half a sen"}, "Half a sen", unfinished},
		"opencode/failed tool": {
			`{"type":"tool_use","part":{"tool":"read","state":{"status":"error","input":{"filePath":"x"},"error":"missing"}}}
			{"type":"step_finish","part":{"reason":"tool-calls"}}`,
			0, []string{"tool|read: x", "warning|Tool failed: missing"}, "", unfinished},
		"command/success": {"one\r\n\n  {}\n", 0, []string{"output|one", "output|", "output|  {}"}, "one\n\n  {}", ""},
		"command/failure": {"no\n", 3, []string{"output|no"}, "no", "the script exited with code 3"},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			name, _, _ := strings.Cut(title, "/")
			r.check(t, name, []byte(r.stream))
		})
	}
}

func TestInterruptedClaudeFailsThoughItExitsWithZero(t *testing.T) {
	t.Parallel()
	_, outcome := parse(driver(t, "claude-code"), recorded(t, "claude-code", "sigint"), 0)
	if !strings.Contains(outcome.Error, "stop_reason=tool_use") {
		t.Errorf("error = %q, want the agent's own account", outcome.Error)
	}
}

func TestSuccessNeedsTheFinalEventAndExitCodeZero(t *testing.T) {
	t.Parallel()
	forModelAgents(t, func(t *testing.T, d agent.Driver) {
		whole := recorded(t, d.Info().Name, "success")
		short := whole[:bytes.LastIndexByte(bytes.TrimSpace(whole), '\n')]
		noisy := append([]byte("npm notice\n{broken\n[1]\nnull\n\xff\n{}\n"), whole...)
		for _, c := range []struct {
			stream   []byte
			exitCode int
			want     string
		}{{noisy, 0, ""}, {whole, 9, "the agent exited with code 9"}, {short, 0, unfinished}} {
			if _, got := parse(d, c.stream, c.exitCode); got != (agent.Outcome{Message: wrote, Error: c.want}) {
				t.Errorf("outcome = %+v, want the message and the error %q", got, c.want)
			}
		}
	})
}

func TestLongOutputIsCutAndMarked(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", contract.MaxFinalMessage)
	for name, stream := range map[string]string{
		"claude-code": `{"type":"result","subtype":"success","result":"` + long + `"}`,
		"codex":       `{"type":"item.completed","item":{"type":"agent_message","text":"` + long + `"}}`,
		"gemini":      strings.Repeat(`{"type":"message","role":"assistant","content":"`+long[:4000]+`"}`+"\n", 200),
		"opencode":    `{"type":"text","part":{"text":"` + long + `"}}`,
	} {
		events, outcome := parse(driver(t, name), []byte(stream), 0)
		checkBounds(t, events, outcome)
		if !strings.HasSuffix(outcome.Message, "é…") {
			t.Errorf("%s: the message does not end with a mark", name)
		}
	}
	events, outcome := parse(driver(t, "command"), []byte("first\n"+long+"\nlast\n"), 0)
	checkBounds(t, events, outcome)
	if !strings.HasPrefix(outcome.Message, "…é") || !strings.HasSuffix(outcome.Message, "é\nlast") {
		t.Error("command: the message is not the marked end of the output")
	}
}

func checkBounds(t *testing.T, events []contract.Event, outcome agent.Outcome) {
	t.Helper()
	fits := func(text string, limit int) bool { return len(text) <= limit && utf8.ValidString(text) }
	for _, e := range events {
		oneLine := e.Kind != contract.EventTool && e.Kind != contract.EventWarning || !strings.ContainsAny(e.Text, "\r\n")
		if !fits(e.Text, contract.MaxEventText) || !oneLine {
			t.Errorf("bad %s event of %d bytes: %.80q", e.Kind, len(e.Text), e.Text)
		}
	}
	if !fits(outcome.Message, contract.MaxFinalMessage) || !fits(outcome.Error, contract.MaxEventText) {
		t.Errorf("bad outcome: %.80q, %.80q", outcome.Message, outcome.Error)
	}
}

func FuzzParsers(f *testing.F) {
	for _, name := range modelAgents() {
		for _, stream := range []string{"success", "write-and-failed-command", "mcp"} {
			f.Add(recorded(f, name, stream), 0)
		}
	}
	f.Add([]byte("{\"type\":\"result\",\"errors\":[1]}\n\xff{\n"), 1)
	f.Fuzz(func(t *testing.T, stream []byte, exitCode int) {
		for _, name := range agents.Names() {
			events, outcome := parse(driver(t, name), stream, exitCode)
			checkBounds(t, events, outcome)
			if exitCode != 0 && outcome.Error == "" {
				t.Errorf("%s succeeded with exit code %d", name, exitCode)
			}
		}
	})
}

func TestConversationIsReadFromTheStreamAndHandedBack(t *testing.T) {
	t.Parallel()
	forModelAgents(t, func(t *testing.T, d agent.Driver) {
		read := func(stream []byte) string {
			parser := d.NewParser()
			for line := range bytes.Lines(stream) {
				parser.Line(line)
			}
			return parser.Conversation()
		}
		stream := recorded(t, d.Info().Name, "success")
		id := read(stream)
		if id == "" {
			t.Fatal("the stream names no conversation")
		}
		if got := read(bytes.ReplaceAll(stream, []byte(id), []byte("--flag"))); got != "" {
			t.Errorf("took %q for a conversation's ID", got)
		}
		resumed := site()
		resumed.Conversation = id
		if l, err := d.Launch(contract.Task{}, resumed); err != nil || !slices.Contains(l.Argv, id) {
			t.Errorf("arguments = %q, %v; want %s among them", l.Argv, err, id)
		}
	})
}

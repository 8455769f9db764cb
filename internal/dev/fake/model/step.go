package fakemodel

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Step is one reply of the script. Set one of Shell, Write, Tool, Subagents, Say and Status.
type Step struct {
	Shell string // run this command with the agent's shell tool

	Write   string // create this file with the agent's own tool
	Content string // the file's content

	Tool  string          // call this tool, whether or not the agent offers it
	Args  json.RawMessage // its arguments; none means {}
	Input string          // in place of Args, for a free-form tool of the Responses API

	Subagents int // have Claude Code start this many subagents at once; each answer counts as a tool result

	Say string // answer with this text, which ends the run

	Status     int    // fail with this HTTP status
	Message    string // the error's text
	Code       string // the error's type, if not the usual one for Status
	RetryAfter int    // the Retry-After header, in seconds

	Delay time.Duration // wait before replying
	Drip  time.Duration // wait between stream events
	Cut   bool          // end the stream half way
}

// reply is a step resolved against the tools on offer: text, or one tool call.
type reply struct {
	text      string
	tool      string
	namespace string
	args      json.RawMessage
	input     string
	repeats   int // further copies of the call, in a Messages reply
}

// subagentPrompt starts the conversation of each subagent.
const subagentPrompt = "Look around, as a subagent."

func (s Step) resolve(tools offeredTools) (reply, error) {
	switch {
	case s.Shell != "":
		return tools.pick(shellCalls(s.Shell))
	case s.Write != "":
		return tools.pick(writeCalls(s.Write, s.Content))
	case s.Subagents > 0:
		args := encode(map[string]string{"description": "Look around", "prompt": subagentPrompt, "subagent_type": "general-purpose"})
		return reply{tool: "Agent", args: args, repeats: s.Subagents - 1}, nil
	case s.Tool != "":
		args := s.Args
		if len(args) == 0 {
			args = json.RawMessage("{}")
		}
		if !json.Valid(args) {
			return reply{}, fmt.Errorf("the scripted arguments of %s are not JSON", s.Tool)
		}
		return reply{tool: s.Tool, namespace: tools[s.Tool], args: args, input: s.Input}, nil
	}
	return reply{text: s.Say}, nil
}

// offeredTools maps each tool that a request offers to its namespace, if it has one.
type offeredTools map[string]string

// pick returns the first call whose tool is on offer. Each agent has its own names for its tools.
func (o offeredTools) pick(calls []reply) (reply, error) {
	for _, call := range calls {
		if namespace, ok := o[call.tool]; ok {
			call.namespace = namespace
			return call, nil
		}
	}
	return reply{}, errors.New("the request offers no tool that fits the scripted step")
}

// Newer Codex models reach their tools from JavaScript passed to the free-form
// "exec" tool. Codex returns from a slow command while it is still running, so
// the shell snippet polls until it ends.
const (
	codeModePatch = `text(await tools.apply_patch(%s));`
	codeModeShell = `// @exec: {"yield_time_ms": 3600000}
let r = await tools.exec_command({cmd: %s});
text(r);
while (r.session_id) text(r = await tools.write_stdin({session_id: r.session_id, yield_time_ms: 300000}));`
)

func shellCalls(command string) []reply {
	quoted := encode(command)
	args := fmt.Appendf(nil, `{"command":%s}`, quoted)
	return []reply{
		{tool: "Bash", args: args},
		{tool: "bash", args: args},
		{tool: "run_shell_command", args: args},
		{tool: "exec_command", args: fmt.Appendf(nil, `{"cmd":%s,"yield_time_ms":30000}`, quoted)}, // the longest wait allowed
		{tool: "exec", input: fmt.Sprintf(codeModeShell, quoted)},
	}
}

func writeCalls(path, content string) []reply {
	args := func(pathKey string) json.RawMessage {
		return encode(map[string]string{pathKey: path, "content": content})
	}
	lines := strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
	patch := "*** Begin Patch\n*** Add File: " + path + "\n+" + lines + "\n*** End Patch\n"
	return []reply{
		{tool: "Write", args: args("file_path")},
		{tool: "write", args: args("filePath")},
		{tool: "write_file", args: args("file_path")},
		{tool: "apply_patch", input: patch},
		{tool: "exec", input: fmt.Sprintf(codeModePatch, encode(patch))},
	}
}

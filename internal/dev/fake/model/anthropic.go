package fakemodel

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
)

// anthropic is the Anthropic Messages API.
type anthropic struct{}

type anthropicRequest struct {
	Model    string
	Stream   bool
	Tools    []struct{ Name string }
	Messages []struct {
		Role    string
		Content listOrText[struct{ Type string }]
	}
}

type anthropicMessage struct {
	ID         string           `json:"id"`
	Type       string           `json:"type"`
	Role       string           `json:"role"`
	Model      string           `json:"model"`
	Content    []anthropicBlock `json:"content"`
	StopReason *string          `json:"stop_reason"`
	Usage      anthropicUsage   `json:"usage"`
}

type anthropicBlock struct {
	Type  string          `json:"type"`
	Text  *string         `json:"text,omitempty"`
	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
}

type anthropicUsage struct {
	Input     int `json:"input_tokens,omitempty"`
	CacheRead int `json:"cache_read_input_tokens,omitempty"`
	Output    int `json:"output_tokens"`
}

type anthropicDelta struct {
	Type        string  `json:"type,omitempty"`
	Text        *string `json:"text,omitempty"`
	PartialJSON string  `json:"partial_json,omitempty"`
	StopReason  string  `json:"stop_reason,omitempty"`
}

type anthropicEvent struct {
	Type    string           `json:"type"`
	Message anthropicMessage `json:"message,omitzero"`
	Index   *int             `json:"index,omitempty"`
	Block   anthropicBlock   `json:"content_block,omitzero"`
	Delta   anthropicDelta   `json:"delta,omitzero"`
	Usage   anthropicUsage   `json:"usage,omitzero"`
}

func (anthropic) generates(path string) bool {
	return strings.HasSuffix(path, "/messages") || strings.HasSuffix(path, ":rawPredict") || strings.HasSuffix(path, ":streamRawPredict")
}

func (anthropic) parse(r Request) (conversation, error) {
	var body anthropicRequest
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return conversation{}, fmt.Errorf("reading a Messages request: %w", err)
	}
	modelInPath, _, _ := strings.Cut(path.Base(r.Path), ":")
	c := conversation{model: cmp.Or(body.Model, modelInPath), stream: body.Stream, tools: offeredTools{}}
	for _, tool := range body.Tools {
		c.tools[tool.Name] = ""
	}
	for _, message := range body.Messages {
		isCall := func(block struct{ Type string }) bool { return block.Type == "tool_use" }
		if message.Role == "assistant" && !slices.ContainsFunc(message.Content, isCall) {
			c.toolResults = 0
		}
		for _, block := range message.Content {
			if block.Type == "tool_result" {
				c.toolResults++
			}
		}
	}
	// The agent that started a subagent has the prompt too, but only in a call that has its result.
	c.isSubagent = c.toolResults == 0 && bytes.Contains(r.Body, []byte(subagentPrompt))
	return c, nil
}

func (anthropic) render(model string, r reply) ([]event, json.RawMessage) {
	stopReason := "end_turn"
	block := anthropicBlock{Type: "text", Text: &r.text}
	empty := anthropicBlock{Type: "text", Text: new("")}
	delta := anthropicDelta{Type: "text_delta", Text: &r.text}
	if r.tool != "" {
		stopReason = "tool_use"
		block = anthropicBlock{Type: "tool_use", Name: r.tool, Input: r.args}
		empty = anthropicBlock{Type: "tool_use", Name: r.tool, Input: json.RawMessage("{}")}
		delta = anthropicDelta{Type: "input_json_delta", PartialJSON: string(r.args)}
	}
	message := anthropicMessage{
		ID: newID("msg"), Type: "message", Role: "assistant", Model: model, Content: []anthropicBlock{},
		Usage: anthropicUsage{Input: InputTokens, CacheRead: CachedTokens, Output: 1},
	}
	var stream []event
	emit := func(e anthropicEvent) { stream = append(stream, event{e.Type, encode(e)}) }
	emit(anthropicEvent{Type: "message_start", Message: message})
	for i := range 1 + r.repeats {
		if r.tool != "" {
			block.ID = newID("toolu")
			empty.ID = block.ID
		}
		emit(anthropicEvent{Type: "content_block_start", Index: &i, Block: empty})
		emit(anthropicEvent{Type: "content_block_delta", Index: &i, Delta: delta})
		emit(anthropicEvent{Type: "content_block_stop", Index: &i})
		message.Content = append(message.Content, block)
	}
	emit(anthropicEvent{Type: "message_delta", Delta: anthropicDelta{StopReason: stopReason}, Usage: anthropicUsage{Output: OutputTokens}})
	emit(anthropicEvent{Type: "message_stop"})
	message.StopReason = &stopReason
	message.Usage.Output = OutputTokens
	return stream, encode(message)
}

func (anthropic) renderError(status int, code, message string) json.RawMessage {
	byStatus := map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 403: "permission_error",
		404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error",
	}
	kind := cmp.Or(code, byStatus[status], "api_error")
	return fmt.Appendf(nil, `{"type":"error","error":{"type":%s,"message":%s}}`, encode(kind), encode(message))
}

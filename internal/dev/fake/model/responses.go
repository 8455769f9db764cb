package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// responses is the OpenAI Responses API.
type responses struct{}

type responsesRequest struct {
	Model  string
	Stream bool
	Tools  []responsesTool
	Input  listOrText[struct {
		Role  string
		Type  string
		Tools []responsesTool
	}]
}

type responsesTool struct {
	Type, Name string
	Tools      []responsesTool // the tools in a namespace
}

type responsesReply struct {
	ID        string          `json:"id"`
	Object    string          `json:"object"`
	CreatedAt int64           `json:"created_at"`
	Model     string          `json:"model"`
	Status    string          `json:"status"`
	Output    []responsesItem `json:"output"`
	Usage     responsesUsage  `json:"usage,omitzero"`
}

type responsesItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id"`
	Status    string          `json:"status"`
	Role      string          `json:"role,omitempty"`
	Content   []responsesText `json:"content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Namespace string          `json:"namespace,omitempty"`
	Input     string          `json:"input,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
}

type responsesText struct {
	Type        string      `json:"type"`
	Text        string      `json:"text"`
	Annotations [0]struct{} `json:"annotations"`
}

type responsesUsage struct {
	Input        int `json:"input_tokens"`
	InputDetails struct {
		Cached int `json:"cached_tokens"`
	} `json:"input_tokens_details"`
	Output        int `json:"output_tokens"`
	OutputDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"output_tokens_details"`
	Total int `json:"total_tokens"`
}

type responsesEvent struct {
	Type         string         `json:"type"`
	Response     responsesReply `json:"response,omitzero"`
	OutputIndex  *int           `json:"output_index,omitempty"`
	Item         responsesItem  `json:"item,omitzero"`
	ItemID       string         `json:"item_id,omitempty"`
	ContentIndex *int           `json:"content_index,omitempty"`
	Delta        *string        `json:"delta,omitempty"`
}

func (responses) generates(path string) bool { return strings.HasSuffix(path, "/responses") }

func (responses) parse(r Request) (conversation, error) {
	var body responsesRequest
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return conversation{}, fmt.Errorf("reading a Responses request: %w", err)
	}
	c := conversation{model: body.Model, stream: body.Stream, tools: offeredTools{}}
	c.tools.add(body.Tools, "")
	for _, item := range body.Input {
		switch item.Type {
		case "additional_tools": // where newer Codex models are offered their tools
			c.tools.add(item.Tools, "")
		case "function_call_output", "custom_tool_call_output":
			c.toolResults++
		}
		if item.Role == "assistant" {
			c.toolResults = 0
		}
	}
	return c, nil
}

func (o offeredTools) add(tools []responsesTool, namespace string) {
	for _, tool := range tools {
		if tool.Type == "namespace" {
			o.add(tool.Tools, tool.Name)
		} else {
			o[tool.Name] = namespace
		}
	}
}

func (responses) render(model string, r reply) ([]event, json.RawMessage) {
	item := outputItem(r)
	begun := responsesReply{
		ID: newID("resp"), Object: "response", CreatedAt: time.Now().Unix(), Model: model,
		Status: "in_progress", Output: []responsesItem{},
	}
	whole := begun
	whole.Status = "completed"
	whole.Output = []responsesItem{item}
	whole.Usage = responsesUsage{Input: InputTokens + CachedTokens, Output: OutputTokens, Total: InputTokens + CachedTokens + OutputTokens}
	whole.Usage.InputDetails.Cached = CachedTokens

	var stream []event
	emit := func(e responsesEvent) { stream = append(stream, event{e.Type, encode(e)}) }
	emit(responsesEvent{Type: "response.created", Response: begun})
	emit(responsesEvent{Type: "response.output_item.added", OutputIndex: new(0), Item: item})
	if r.tool == "" {
		emit(responsesEvent{Type: "response.output_text.delta", OutputIndex: new(0), ItemID: item.ID, ContentIndex: new(0), Delta: &r.text})
	}
	emit(responsesEvent{Type: "response.output_item.done", OutputIndex: new(0), Item: item})
	emit(responsesEvent{Type: "response.completed", Response: whole})
	return stream, encode(whole)
}

func outputItem(r reply) responsesItem {
	if r.tool == "" {
		text := []responsesText{{Type: "output_text", Text: r.text}}
		return responsesItem{Type: "message", ID: newID("msg"), Status: "completed", Role: "assistant", Content: text}
	}
	call := responsesItem{Status: "completed", CallID: newID("call"), Name: r.tool, Namespace: r.namespace}
	if r.input != "" {
		call.Type = "custom_tool_call"
		call.ID = newID("ctc")
		call.Input = r.input
	} else {
		call.Type = "function_call"
		call.ID = newID("fc")
		call.Arguments = string(r.args)
	}
	return call
}

func (responses) renderError(status int, code, message string) json.RawMessage {
	byStatus := map[int]string{401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}
	kind := "invalid_request_error"
	if status >= 500 {
		kind = "server_error"
	}
	return fmt.Appendf(nil, `{"error":{"type":%s,"code":%s,"message":%s}}`,
		encode(cmp.Or(code, kind)), encode(cmp.Or(code, byStatus[status], kind)), encode(message))
}

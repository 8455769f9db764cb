package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"strings"
)

// gemini is the Gemini API.
type gemini struct{}

type geminiRequest struct {
	Tools    []struct{ FunctionDeclarations []struct{ Name string } }
	Contents []struct {
		Role  string
		Parts []struct{ FunctionCall, FunctionResponse *struct{} }
	}
}

type geminiReply struct {
	ModelVersion string            `json:"modelVersion"`
	Candidates   []geminiCandidate `json:"candidates"`
	Usage        geminiUsage       `json:"usageMetadata"`
}

type geminiCandidate struct {
	Index        int           `json:"index"`
	FinishReason string        `json:"finishReason"`
	Content      geminiContent `json:"content"`
}

type geminiContent struct {
	Role  string       `json:"role"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text *string    `json:"text,omitempty"`
	Call geminiCall `json:"functionCall,omitzero"`
}

type geminiCall struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

type geminiUsage struct {
	Prompt     int `json:"promptTokenCount"`
	Cached     int `json:"cachedContentTokenCount"`
	Candidates int `json:"candidatesTokenCount"`
	Total      int `json:"totalTokenCount"`
}

func (gemini) generates(path string) bool {
	return strings.HasSuffix(path, ":generateContent") || strings.HasSuffix(path, ":streamGenerateContent")
}

func (gemini) parse(r Request) (conversation, error) {
	var body geminiRequest
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return conversation{}, fmt.Errorf("reading a Gemini request: %w", err)
	}
	model, method, _ := strings.Cut(path.Base(r.Path), ":")
	c := conversation{model: model, stream: method == "streamGenerateContent", tools: offeredTools{}}
	for _, tool := range body.Tools {
		for _, function := range tool.FunctionDeclarations {
			c.tools[function.Name] = ""
		}
	}
	for _, content := range body.Contents {
		isAnswer := content.Role == "model"
		for _, part := range content.Parts {
			isAnswer = isAnswer && part.FunctionCall == nil
			if part.FunctionResponse != nil {
				c.toolResults++
			}
		}
		if isAnswer {
			c.toolResults = 0
		}
	}
	return c, nil
}

func (gemini) render(model string, r reply) ([]event, json.RawMessage) {
	part := geminiPart{Text: &r.text}
	if r.tool != "" {
		part = geminiPart{Call: geminiCall{Name: r.tool, Args: r.args}}
	}
	whole := encode(geminiReply{
		ModelVersion: model,
		Candidates:   []geminiCandidate{{FinishReason: "STOP", Content: geminiContent{Role: "model", Parts: []geminiPart{part}}}},
		Usage: geminiUsage{
			Prompt: InputTokens + CachedTokens, Cached: CachedTokens,
			Candidates: OutputTokens, Total: InputTokens + CachedTokens + OutputTokens,
		},
	})
	return []event{{data: whole}}, whole
}

func (gemini) renderError(status int, code, message string) json.RawMessage {
	byStatus := map[int]string{
		400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED",
		404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE",
	}
	name := cmp.Or(code, byStatus[status], "INTERNAL")
	return fmt.Appendf(nil, `{"error":{"code":%d,"status":%s,"message":%s}}`, status, encode(name), encode(message))
}

package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/glovebox/glovebox/internal/wire/providers"
)

// openAI is the Responses API.
type openAI struct{}

func (openAI) requestHeaders() []string {
	return []string{
		"user-agent", "openai-beta", "originator", "session-id", "thread-id", "x-client-request-id",
		"x-codex-beta-features", "x-codex-turn-metadata", "x-codex-turn-state", "x-codex-window-id",
		"x-openai-internal-codex-responses-lite", "x-openai-subagent", "x-stainless-*",
	}
}

func (openAI) hasClosingEvent() bool { return true }

func (openAI) endpoint(path string, _ url.Values) (endpoint, bool) {
	if path == "/v1/alpha/search" { // Codex's newer models search through this, and not with a tool in the request.
		return endpoint{path: path, free: true, searches: true}, true
	}
	return endpoint{path: path}, path == "/v1/responses" || path == "/v1/responses/compact"
}

func (openAI) authorise(header http.Header, credential providers.Credential) {
	setBearer(header, credential.Key)
}

func (openAI) opaque(p path) bool {
	return p.endsIn("tools.parameters", "tools.outputschema", "format.schema", "input.arguments") ||
		p.is("metadata", "clientmetadata")
}

func (openAI) reachesOut(p path, value json.Token) bool {
	switch {
	case p.endsIn("tools.type"): // at the top, in a namespace or in an additional_tools item
		return isOtherThan(value, "function", "custom", "namespace", "tool_search", "apply_patch", "local_shell", "shell")
	case p.endsIn("tools.environment.type"):
		return isOtherThan(value, "local")
	case p.endsIn("imageurl", "fileurl", "audiourl"):
		return isOtherThan(value, "data:*")
	}
	// A stored prompt brings its own tools.
	return value != nil && (p.is("prompt") || p.endsIn("fileid"))
}

type openAIResponse struct {
	Usage *struct {
		Input   count `json:"input_tokens"`  // includes the cached tokens
		Output  count `json:"output_tokens"` // includes the reasoning tokens
		Details struct {
			CacheRead  count `json:"cached_tokens"`
			CacheWrite count `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
	} `json:"usage"`
	Error *apiError `json:"error"`
}

func (openAI) read(document []byte, into *replyState) {
	var event struct {
		openAIResponse                // a reply that is not a stream
		Response       openAIResponse `json:"response"`
		apiError                      // the "error" event has these at the top
	}
	_ = json.Unmarshal(document, &event) // A field of an unexpected type must not hide the other fields.
	if u := cmp.Or(event.Usage, event.Response.Usage); u != nil && u.Input+u.Output > 0 {
		uncached := max(0, u.Input-u.Details.CacheRead-u.Details.CacheWrite)
		into.tally = newTally(uncached, u.Output, u.Details.CacheRead, u.Details.CacheWrite)
		into.final = true
	}
	into.failure = cmp.Or(into.failure, event.Error, event.Response.Error)
	switch event.Type {
	case "response.completed", "response.incomplete":
		into.ended = true
	case "response.failed", "error":
		into.failure = cmp.Or(into.failure, &event.apiError)
	case "response.created", "response.queued", "response.in_progress", "keepalive":
		// These come before the model has written anything.
	default:
		into.begun = true
	}
}

func (openAI) errorBody(status int, message string) errorEnvelope {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return errorEnvelope{Error: apiError{Type: kind, Message: message}}
}

package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/providers"
)

// oauthBeta is the feature flag without which Anthropic takes no subscription token.
const oauthBeta = "oauth-2025-04-20"

// anthropic is the Messages API.
type anthropic struct{}

func (anthropic) requestHeaders() []string {
	return []string{
		"user-agent", "anthropic-version", "anthropic-beta", "anthropic-dangerous-direct-browser-access",
		"x-app", "x-claude-code-session-id", "x-stainless-*",
	}
}

func (anthropic) hasClosingEvent() bool { return true }

func (anthropic) endpoint(path string, query url.Values) (endpoint, bool) {
	e := endpoint{path: path, free: path == "/v1/messages/count_tokens"}
	if query.Get("beta") == "true" {
		e.query = "beta=true"
	}
	return e, e.free || path == "/v1/messages"
}

func (anthropic) authorise(header http.Header, credential providers.Credential) {
	key := credential.Key.Reveal()
	if !credential.Source.OAuth {
		header.Set("X-Api-Key", key)
		return
	}
	header.Set("Authorization", "Bearer "+key)
	if betas := header.Values("Anthropic-Beta"); !strings.Contains(strings.Join(betas, ","), oauthBeta) {
		header.Set("Anthropic-Beta", strings.Join(append(betas, oauthBeta), ","))
	}
}

func (anthropic) opaque(p path) bool {
	return p.endsIn("content.input", "inputschema", "inputexamples", "format.schema", "outputformat.schema")
}

func (anthropic) reachesOut(p path, value json.Token) bool {
	switch {
	case p.endsIn("tools.type", "definition.type"):
		return outside(value, "custom", "bash_*", "text_editor_*", "computer_*", "memory_*", "tool_search_tool_*")
	case p.endsIn("source.type"):
		return outside(value, "base64", "text", "content")
	case p.endsIn("type"): // beta features offer tools in new places
		kind, _ := value.(string)
		return matchesAny([]string{"web_search_2*", "web_fetch_2*", "code_execution_2*", "mcp_toolset*"}, kind)
	}
	return value != nil && (p.is("mcpservers", "container") || p.endsIn("source.url", "fileid"))
}

type anthropicUsage struct {
	Type       string `json:"type"`
	Input      count  `json:"input_tokens"`
	Output     count  `json:"output_tokens"`
	CacheRead  count  `json:"cache_read_input_tokens"`
	CacheWrite count  `json:"cache_creation_input_tokens"`
	Cache      struct {
		Hour count `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	Iterations []anthropicUsage `json:"iterations"`
}

func (u anthropicUsage) tally() tally {
	// Compaction is billed, but left out of the top-level figures.
	for _, extra := range u.Iterations {
		if extra.Type == "compaction" {
			u.Input, u.Output = u.Input+extra.Input, u.Output+extra.Output
			u.CacheRead, u.CacheWrite = u.CacheRead+extra.CacheRead, u.CacheWrite+extra.CacheWrite
		}
	}
	t := newTally(u.Input, u.Output, u.CacheRead, u.CacheWrite)
	t.cachedForAnHour = int64(min(u.Cache.Hour, u.CacheWrite))
	return t
}

func (anthropic) read(document []byte, into *reading) {
	var event struct {
		Type    string `json:"type"`
		Message struct {
			Usage *anthropicUsage `json:"usage"`
		} `json:"message"`
		Usage *anthropicUsage `json:"usage"`
		Error *apiError       `json:"error"`
	}
	_ = json.Unmarshal(document, &event) // a field of another shape must not hide the rest
	if usage := cmp.Or(event.Usage, event.Message.Usage); usage != nil {
		// Each report is cumulative, but may leave out what has not changed.
		into.tally, into.final = into.tally.atLeast(usage.tally()), event.Usage != nil
	}
	into.ended = into.ended || event.Type == "message_stop"
	into.failure = cmp.Or(into.failure, event.Error)
}

func (anthropic) errorBody(status int, message string) any {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	return struct {
		Type  string   `json:"type"`
		Error apiError `json:"error"`
	}{"error", apiError{Type: kind, Message: message}}
}

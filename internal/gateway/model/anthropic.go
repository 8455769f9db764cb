package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/providers"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

const (
	// oauthBeta is the feature flag that Anthropic requires with a bearer token.
	oauthBeta = "oauth-2025-04-20"
	// workspaceHeader chooses among the workspaces of a key that spans several.
	workspaceHeader = "Anthropic-Workspace-Id"
)

// anthropic is the Messages API.
type anthropic struct{}

func (anthropic) requestHeaders() []string {
	return []string{"user-agent", "anthropic-*", "x-app", "x-claude-code-session-id", "x-stainless-*"}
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
	switch {
	case !credential.Source.OAuth:
		header.Set("X-Api-Key", credential.Key.Reveal())
		if workspace := credential.Account.Workspace; workspace != "" {
			header.Set(workspaceHeader, workspace)
		}
	case credential.Account.Cloud == contract.Direct:
		setAnthropicBearer(header, credential.Key)
	default:
		setBearer(header, credential.Key)
	}
}

// setAnthropicBearer adds a subscription's token or a federated one, as Anthropic's own API takes it.
func setAnthropicBearer(header http.Header, token secret.Key) {
	setBearer(header, token)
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
		return isOtherThan(value, "custom", "bash_*", "text_editor_*", "computer_*", "memory_*", "tool_search_tool_*")
	case p.endsIn("source.type"):
		return isOtherThan(value, "base64", "text", "content")
	case p.endsIn("type"): // Beta features offer tools in new places.
		kind, _ := value.(string)
		return matchesAny([]string{"web_search_2*", "web_fetch_2*", "code_execution_2*", "mcp_toolset*"}, kind)
	}
	return value != nil && (p.is("mcpservers", "container") || p.endsIn("source.url", "fileid"))
}

// anthropicUsage is the usage of a reply, or of one of its iterations. Only an iteration has a Type and a Model.
type anthropicUsage struct {
	Type       string `json:"type"`
	Model      string `json:"model"`
	Geography  string `json:"inference_geo"`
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
	t := newTally(u.Input, u.Output, u.CacheRead, u.CacheWrite)
	t.cachedForAnHour = int64(min(u.Cache.Hour, u.CacheWrite))
	t.regional = strings.EqualFold(u.Geography, "us")
	return t
}

// split returns the tokens of the model that was asked, and those of any others that had a part in the reply.
// The top-level figures cover only the model whose reply it is, and leave out compaction.
func (u anthropicUsage) split() (asked tally, others []share) {
	top := u.tally()
	var messages, extra tally
	for _, iteration := range u.Iterations {
		tokens := iteration.tally()
		tokens.regional = top.regional
		switch iteration.Type {
		case "message":
			messages = messages.plus(tokens)
		case "fallback_message":
			top = tally{regional: top.regional}
			others = append(others, share{iteration.Model, tokens})
		case "advisor_message":
			others = append(others, share{iteration.Model, tokens})
		default:
			extra = extra.plus(tokens)
		}
	}
	return top.atLeast(messages).plus(extra), others
}

func (anthropic) read(document []byte, into *replyState) {
	var event struct {
		Type    string `json:"type"`
		Message struct {
			Usage *anthropicUsage `json:"usage"`
		} `json:"message"`
		Usage *anthropicUsage `json:"usage"`
		Error *apiError       `json:"error"`
	}
	_ = json.Unmarshal(document, &event) // A field of an unexpected type must not hide the other fields.
	if usage := cmp.Or(event.Usage, event.Message.Usage); usage != nil {
		// Each report is cumulative, but may leave out what has not changed.
		asked, others := usage.split()
		into.tally = into.tally.atLeast(asked)
		into.final = event.Usage != nil
		if others != nil {
			into.otherModels = others
		}
	}
	if event.Type != "message_start" && event.Type != "ping" {
		into.begun = true
	}
	if event.Type == "message_stop" {
		into.ended = true
	}
	into.failure = cmp.Or(into.failure, event.Error)
}

func (anthropic) errorBody(status int, message string) errorEnvelope {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	return errorEnvelope{Type: "error", Error: apiError{Type: kind, Message: message}}
}

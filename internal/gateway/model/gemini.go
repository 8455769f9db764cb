package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	"github.com/glovebox/glovebox/internal/wire/providers"
)

var geminiPath = regexp.MustCompile(`^/v1(?:beta)?/models/([A-Za-z0-9][A-Za-z0-9._-]*):(generateContent|streamGenerateContent|countTokens)$`)

// gemini is the Gemini API.
type gemini struct{}

func (gemini) requestHeaders() []string { return []string{"user-agent", "x-goog-api-client"} }

func (gemini) hasClosingEvent() bool { return false }

func (gemini) endpoint(path string, query url.Values) (endpoint, bool) {
	match := geminiPath.FindStringSubmatch(path)
	if match == nil {
		return endpoint{}, false
	}
	model, method := match[1], match[2]
	e := endpoint{path: path, model: model, free: method == "countTokens", streams: method == "streamGenerateContent"}
	if query.Get("alt") == "sse" {
		e.query = "alt=sse"
	}
	return e, true
}

func (gemini) authorise(header http.Header, credential providers.Credential) {
	header.Set("X-Goog-Api-Key", credential.Key.Reveal())
}

func (gemini) opaque(p path) bool {
	return p.endsIn("tools.functiondeclarations", "functioncall.args", "functionresponse.response",
		"generationconfig.responseschema", "generationconfig.responsejsonschema")
}

func (gemini) reachesOut(p path, value json.Token) bool {
	// A key inside a tool names the tool's kind. Only function declarations run in the sandbox,
	// and they never get here, because they are opaque.
	if slices.Contains(p[:len(p)-1], "tools") {
		return true
	}
	// Cached content brings its own tools.
	return value != nil && p.endsIn("filedata", "fileuri", "cachedcontent")
}

func (gemini) read(document []byte, into *replyState) {
	var chunk struct {
		Usage struct {
			Prompt     count `json:"promptTokenCount"` // includes the cached tokens
			ToolPrompt count `json:"toolUsePromptTokenCount"`
			Cached     count `json:"cachedContentTokenCount"`
			Answer     count `json:"candidatesTokenCount"`
			Thoughts   count `json:"thoughtsTokenCount"`
		} `json:"usageMetadata"`
		Error *apiError `json:"error"`
	}
	_ = json.Unmarshal(document, &chunk) // A field of an unexpected type must not hide the other fields.
	u := chunk.Usage
	if u.Prompt > 0 {
		output := max(u.Answer+u.Thoughts, count(into.tally.OutputTokens))
		into.tally = newTally(max(0, u.Prompt-u.Cached)+u.ToolPrompt, output, u.Cached, 0)
	}
	into.final = u.Answer+u.Thoughts > 0
	into.begun = true
	into.failure = cmp.Or(into.failure, chunk.Error)
}

func (gemini) errorBody(status int, message string) errorEnvelope {
	kind := "INVALID_ARGUMENT"
	if status >= http.StatusInternalServerError {
		kind = "UNAVAILABLE"
	}
	return errorEnvelope{Error: apiError{Code: json.RawMessage(strconv.Itoa(status)), Status: kind, Message: message}}
}

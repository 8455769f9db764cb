package gateway

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/contract"
)

// api is what differs between the providers.
type api interface {
	about() about
	// endpoint recognises an inference URL by its exact spelling.
	endpoint(path string, query url.Values) (endpoint, bool)
	authorise(header http.Header, key string)
	// opaque says that the value at p is the agent's own data, such as a tool's schema, and tells the provider nothing.
	opaque(p path) bool
	// reachesOut says that the value at p would have the provider use the network, or the account's files.
	reachesOut(p path, value json.Token) bool
	// read adds one document of a successful reply, as a skimmer left it, to what is known.
	read(document []byte, into *reading)
	errorBody(status int, message string) any
}

type about struct {
	name       string
	url        string
	keySetting string
	modelsPath string
	headers    []string // request headers to pass on; a final "*" stands for any ending
	// endsAtEOF says that a stream has no closing event.
	endsAtEOF bool
}

type endpoint struct {
	path, query string
	model       string // if the path names it
	free        bool   // it only counts tokens
}

func apiFor(config ModelConfig) (api, bool) {
	switch config.Provider {
	case contract.Anthropic:
		return anthropic{oauth: config.OAuth}, true
	case contract.OpenAI:
		return openAI{}, true
	case contract.Gemini:
		return gemini{}, true
	}
	return nil, false
}

func matchesAny(patterns []string, s string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return s == pattern || open && strings.HasPrefix(s, prefix)
	})
}

// outside reports whether value is set, and to something other than the patterns.
func outside(value json.Token, patterns ...string) bool {
	text, _ := value.(string)
	return value != nil && !matchesAny(patterns, text)
}

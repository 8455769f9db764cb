package model

import (
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/providers"
)

// dialect is the form of one provider's requests and replies.
type dialect interface {
	// requestHeaders lists the headers to pass on. A final "*" stands for any ending.
	requestHeaders() []string
	// endpoint recognises an inference URL by its exact spelling.
	endpoint(path string, query url.Values) (endpoint, bool)
	// authorise puts the credential's key in the header where the provider looks for it.
	authorise(header http.Header, credential providers.Credential)
	// opaque reports whether the value at p is the agent's own data, such as a tool's schema, and tells the provider nothing.
	opaque(p path) bool
	// reachesOut reports whether the value at p would have the provider use the network, or the account's files.
	reachesOut(p path, value json.Token) bool
	// read adds one JSON object of a successful reply to what is known of that reply. The object is a skimmer's skeleton.
	read(document []byte, into *replyState)
	// hasClosingEvent reports whether a stream says that it has ended. If not, it ends with its connection.
	hasClosingEvent() bool
	// errorBody returns an error in the provider's format.
	errorBody(status int, message string) errorEnvelope
}

// endpoint is where a request goes at the provider, and what its URL says about it.
type endpoint struct {
	path  string
	query string
	// model is empty unless the path names the model.
	model string
	// free is true if a call costs no turn and no tokens, as when it only counts tokens.
	free bool
	// streams is true if the reply is a stream.
	streams bool
	// searches is true if a call has the provider search the web.
	searches bool
	// unprefixed is true if the path is one of the cloud's own, which does not take the host's prefix.
	unprefixed bool
}

// dialectOf returns a provider's dialect, or nil if the gateway has none for it.
func dialectOf(provider contract.Provider) dialect {
	switch provider {
	case contract.Anthropic:
		return anthropic{}
	case contract.OpenAI:
		return openAI{}
	case contract.Gemini:
		return gemini{}
	}
	return nil
}

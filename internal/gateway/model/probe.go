package model

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// ErrKeyUntested says that the provider has neither accepted nor refused the key.
var ErrKeyUntested = errors.New("the key could not be tested")

// CheckKey signs in, and makes a request that costs nothing. It fails if the provider cannot be reached or refuses
// the credential. If it does not serve that request, as a compatible server may not, the error is ErrKeyUntested.
func (m *Route) CheckKey(ctx context.Context, model string) error {
	grant, err := m.upstream.grant(ctx, nil)
	if err != nil {
		return m.signInFailed(err).failure
	}
	method, to, body := m.upstream.probe(model)
	header := http.Header{}
	header.Set("Anthropic-Version", "2023-06-01") // Only Anthropic needs this, and the others ignore it.
	header.Set("Content-Type", "application/json")
	request, err := m.upstream.newRequest(ctx, grant, method, to, header, body)
	if err != nil {
		return err
	}
	reply, err := m.transport.RoundTrip(request)
	if err != nil {
		return m.connectionFailed(err).failure
	}
	defer reply.Body.Close()
	if reply.StatusCode == http.StatusOK {
		return nil
	}
	answer, _ := io.ReadAll(io.LimitReader(reply.Body, maxErrorBytes)) // the status alone may settle it
	o := m.classifyError(model, reply.StatusCode, reply.Header, parseError(answer))
	// Counting tokens takes the same permission as calling the model. Listing the models takes another.
	countsTokens := method == http.MethodPost
	if contract.CauseOf(o.failure) == contract.CauseAuth && (o.fatal || countsTokens) {
		return o.failure
	}
	asked := "a request for its list of models"
	if countsTokens {
		asked = "a request to count tokens"
	}
	return fmt.Errorf("%w, since the provider answers %s with status %d", ErrKeyUntested, asked, reply.StatusCode)
}

// probe returns a request for the list of models or, where a cloud has no such list, one that counts tokens.
func (u *Upstream) probe(model string) (method string, to endpoint, body []byte) {
	message := fmt.Appendf(nil, `{"model":%q,"messages":[{"role":"user","content":"Hello"}]}`, model)
	cloud := u.credential.Account.Cloud
	switch {
	case cloud == contract.Vertex && u.provider.Name == contract.Gemini:
		to, _ = u.dialect.endpoint("/v1/publishers/google/models/"+model+":countTokens", nil)
		return http.MethodPost, to, []byte(`{"contents":[{"role":"user","parts":[{"text":"Hello"}]}]}`)
	case cloud == contract.Vertex:
		to, _ = u.dialect.endpoint("/v1/projects/any/locations/any/publishers/anthropic/models/"+vertexCounter+":rawPredict", nil)
		return http.MethodPost, to, message
	case cloud == contract.Azure && u.provider.Name == contract.Anthropic:
		return http.MethodPost, endpoint{path: "/v1/messages/count_tokens"}, message
	case cloud == contract.Bedrock:
		return http.MethodGet, endpoint{path: "/v1/models", unprefixed: true}, nil
	default:
		return http.MethodGet, endpoint{path: u.provider.VersionPath + "/models"}, nil
	}
}

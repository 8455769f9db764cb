package gateway

import (
	"context"
	"io"
	"net/http"

	"github.com/glovebox/glovebox/internal/contract"
)

// CheckKey asks the provider for its list of models, which costs nothing. It
// fails if the provider cannot be reached or refuses the key. Any other
// answer passes, since a compatible server may have no such list.
func (m *Model) CheckKey(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, m.upstream.JoinPath(m.about.modelsPath).String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Anthropic-Version", "2023-06-01") // which only Anthropic needs, and the others ignore
	m.api.authorise(request.Header, m.key)
	reply, err := m.transport.RoundTrip(request)
	if err != nil {
		return m.broken(err).failure
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(reply.Body, maxErrorBytes)) // the status alone may settle it
	if o := m.judge("", reply.StatusCode, parseError(body)); o.fatal && contract.CauseOf(o.failure) == contract.CauseAuth {
		return o.failure
	}
	return nil
}

package model

import (
	"context"
	"io"
	"net/http"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// CheckKey asks the provider for its list of models, which costs nothing. It
// fails if the provider cannot be reached or refuses the key. Any other
// answer passes, since a compatible server may have no such list.
func (m *Route) CheckKey(ctx context.Context) error {
	header := http.Header{}
	header.Set("Anthropic-Version", "2023-06-01") // Only Anthropic needs this, and the others ignore it.
	models := endpoint{path: m.upstream.provider.VersionPath + "/models"}
	request, err := m.upstream.newRequest(ctx, http.MethodGet, models, header, nil)
	if err != nil {
		return err
	}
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

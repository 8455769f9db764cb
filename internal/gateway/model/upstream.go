package model

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/providers"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// minSecret is the length of the shortest key that is hidden in replies. A shorter one is a
// stand-in for a server that needs none, and hiding "x" would only garble what the server says.
const minSecret = 8

// Upstream is where a model route sends its requests: a provider's dialect, its address, and a
// function that signs a request. The three are fixed together, so a key cannot be sent elsewhere.
type Upstream struct {
	provider providers.Provider
	dialect  dialect
	address  *url.URL
	sign     func(*http.Request) error

	// keySetting is the setting to name when the provider refuses the key.
	keySetting string
	// key is kept so that it can be hidden in what the provider sends back.
	key secret.Key
}

// NewUpstream returns the API of the credential's provider, at address. An empty address means the
// provider's own, which needs a key. Any other may have a path, and may go without a key.
func NewUpstream(credential providers.Credential, address string) (*Upstream, error) {
	provider, known := providers.Find(credential.Provider)
	dialect := dialectOf(credential.Provider)
	if !known || dialect == nil {
		return nil, contract.Failf(contract.CauseSettings, "the gateway knows no model provider %q", credential.Provider)
	}
	parsed, err := parseAddress(cmp.Or(strings.TrimSpace(address), provider.URL))
	if err != nil {
		return nil, err
	}
	keySetting := credential.Source.Setting
	if credential.Key.IsZero() && parsed.String() == provider.URL {
		return nil, contract.Failf(contract.CauseAuth, "there is no key for %s: set %s", provider.Title, keySetting)
	}
	if !httpguts.ValidHeaderFieldValue(credential.Key.Reveal()) {
		return nil, contract.Failf(contract.CauseAuth, "%s has a line break or control character inside it: copy it again", keySetting)
	}
	sign := func(request *http.Request) error {
		if !credential.Key.IsZero() {
			dialect.authorise(request.Header, credential)
		}
		return nil
	}
	return &Upstream{provider: provider, dialect: dialect, address: parsed, sign: sign, keySetting: keySetting, key: credential.Key}, nil
}

// parseAddress does not quote a bad URL in its error, because the URL may hold a password.
func parseAddress(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" {
		return nil, contract.Failf(contract.CauseSettings,
			"model-url must be an http or https URL with no user name or query, like https://llm.example.com/anthropic")
	}
	// OPENAI_BASE_URL has the version in it, and so will each request.
	u.Path = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/v1"), "/v1beta")
	return u, nil
}

// newRequest returns a signed request for an endpoint at the upstream's address.
// It is the only way to get a request signed.
func (u *Upstream) newRequest(ctx context.Context, method string, to endpoint, header http.Header, body []byte) (*http.Request, error) {
	target := *u.address
	target.Path += to.path
	target.RawQuery = to.query
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	if err := u.sign(request); err != nil {
		return nil, fmt.Errorf("signing the request: %w", err)
	}
	return request, nil
}

// hideKey masks the key in text that came from the provider.
func (u *Upstream) hideKey(text string) string {
	key := u.key.Reveal()
	if len(key) < minSecret {
		return text
	}
	return strings.ReplaceAll(text, key, secret.Mask)
}

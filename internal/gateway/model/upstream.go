package model

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/providers"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

// minSecret is the length of the shortest key that is hidden in replies. A shorter one is a
// stand-in for a server that needs none, and hiding "x" would only garble what the server says.
const minSecret = 8

// Upstream is where a model route sends its requests: a provider's dialect, its address, and the
// credential that signs a request. The three are fixed together, so a key cannot be sent elsewhere.
type Upstream struct {
	provider   providers.Provider
	title      string
	dialect    dialect
	address    *url.URL
	prefix     string
	credential providers.Credential
	grants     *grants // nil if the credential is a key
	// onSecret, if set, is told of each secret that a sign-in brings.
	onSecret func(secret.Key)

	mu sync.Mutex
	// secrets are kept so that they can be hidden in what the provider sends back.
	secrets []secret.Key
}

// NewUpstream returns the API of the credential's provider, at address. An empty address means that of the provider or
// of the account's cloud, and then the credential must have a key. Any other address may have a path, and needs no key.
func NewUpstream(credential providers.Credential, address string) (*Upstream, error) {
	return NewUpstreamWithSignIn(credential, address, nil)
}

// NewUpstreamWithSignIn is NewUpstream for a credential that signIn issues and renews. If signIn is nil, the key is used.
func NewUpstreamWithSignIn(credential providers.Credential, address string, signIn SignIn) (*Upstream, error) {
	provider, known := providers.Find(credential.Provider)
	host := hostOf(provider, credential.Account)
	if !known || host.dialect == nil {
		return nil, contract.Failf(contract.CauseSettings, "the gateway knows no model provider %q", credential.Provider)
	}
	parsed, err := parseAddress(cmp.Or(strings.TrimSpace(address), host.address))
	if err != nil {
		return nil, err
	}
	keySetting := credential.Source.Setting
	if credential.Key.IsZero() && signIn == nil && parsed.String() == host.address {
		return nil, contract.Failf(contract.CauseAuth, "there is no key for %s: set %s", host.title, keySetting)
	}
	if !httpguts.ValidHeaderFieldValue(credential.Key.Reveal()) {
		return nil, contract.Failf(contract.CauseAuth, "%s has a line break or control character inside it: copy it again", keySetting)
	}
	// A cloud's console shows its endpoint both with and without the prefix.
	parsed.Path = strings.TrimSuffix(parsed.Path, host.prefix)
	u := &Upstream{
		provider:   provider,
		title:      host.title,
		dialect:    host.dialect,
		address:    parsed,
		prefix:     host.prefix,
		credential: credential,
		secrets:    []secret.Key{credential.Key},
	}
	if signIn != nil {
		u.grants = newGrants(signIn)
	}
	return u, nil
}

// parseAddress returns a URL to which an endpoint's path can be added.
// Its error does not quote a bad URL, because the URL may hold a password.
func parseAddress(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	if err != nil || !isPlainHTTP(u) {
		return nil, contract.Failf(contract.CauseSettings,
			"model-url must be an http or https URL with no user name or query, like https://llm.example.com/anthropic")
	}
	// People often give the API's version too, as in OPENAI_BASE_URL, but each endpoint's path already has it.
	u.Path = strings.TrimRight(u.Path, "/")
	u.Path = strings.TrimSuffix(u.Path, "/v1")
	u.Path = strings.TrimSuffix(u.Path, "/v1beta")
	return u, nil
}

func isPlainHTTP(u *url.URL) bool {
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	return isHTTP && u.Hostname() != "" && u.User == nil && u.RawQuery == ""
}

// grant returns the short-lived credential for the next request, or nil if the upstream has a key.
// It signs in again if the current one is about to expire, or is the refused one.
func (u *Upstream) grant(ctx context.Context, refused *Grant) (*Grant, error) {
	if u.grants == nil {
		return nil, nil
	}
	return u.grants.get(ctx, refused, u.learn)
}

// newRequest returns a request for an endpoint at the upstream's address, signed with the grant or, if that is nil,
// with the key. It is the only way to get a request signed.
func (u *Upstream) newRequest(ctx context.Context, grant *Grant, method string, to endpoint, header http.Header, body []byte) (*http.Request, error) {
	target := *u.address
	if !to.unprefixed {
		target.Path += u.prefix
	}
	target.Path += to.path
	target.RawQuery = to.query
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	if err := u.sign(request, body, grant); err != nil {
		return nil, fmt.Errorf("signing the request: %w", err)
	}
	return request, nil
}

func (u *Upstream) sign(request *http.Request, body []byte, grant *Grant) error {
	if grant == nil {
		if !u.credential.Key.IsZero() {
			u.dialect.authorise(request.Header, u.credential)
		}
		return nil
	}
	if !grant.Token.IsZero() {
		if u.credential.Account.Cloud == contract.Direct {
			setAnthropicBearer(request.Header, grant.Token) // No other provider issues grants itself.
		} else {
			setBearer(request.Header, grant.Token)
		}
	}
	if grant.Sign != nil {
		return grant.Sign(request, body)
	}
	return nil
}

func setBearer(header http.Header, token secret.Key) {
	header.Set("Authorization", "Bearer "+token.Reveal())
}

// learn adds a secret to those that hideSecrets masks.
func (u *Upstream) learn(key secret.Key) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if slices.Contains(u.secrets, key) {
		return
	}
	u.secrets = append(u.secrets, key)
	if u.onSecret != nil {
		u.onSecret(key)
	}
}

// hideSecrets masks the key, and all that sign-ins have brought, in text that came from the provider.
func (u *Upstream) hideSecrets(text string) string {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, key := range u.secrets {
		if hidden := key.Reveal(); len(hidden) >= minSecret {
			text = strings.ReplaceAll(text, hidden, secret.Mask)
		}
	}
	return text
}

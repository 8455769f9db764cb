package app

import (
	"maps"
	"sync"
	"time"

	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

const maxCachedTokens = 4096

// tokenCache holds tokens for reuse. It is safe for concurrent use, and its zero value is empty.
type tokenCache struct {
	mu     sync.Mutex
	tokens map[tokenKey]cachedToken
}

// tokenKey says what a token was asked for. It has either the repository's ID or its name.
type tokenKey struct {
	installation int64
	repoID       int64
	repoName     string // in lower case
	scope        Scope
}

func keyOf(repo installed.Repo, scope Scope) tokenKey {
	return tokenKey{installation: repo.Installation, repoID: repo.ID, scope: scope}
}

type cachedToken struct {
	token      secret.Key
	repo       installed.Repo // as GitHub described it with the token
	reuseUntil time.Time
}

// get reports false if there is no token for the key, or if it may no longer be reused.
func (c *tokenCache) get(key tokenKey) (cachedToken, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached := c.tokens[key]
	return cached, time.Now().Before(cached.reuseUntil)
}

func (c *tokenCache) put(key tokenKey, token cachedToken) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.tokens) == maxCachedTokens {
		now := time.Now()
		maps.DeleteFunc(c.tokens, func(_ tokenKey, t cachedToken) bool { return t.reuseUntil.Before(now) })
	}
	// A cache that is still full is emptied, since replacing a token costs only one request.
	if c.tokens == nil || len(c.tokens) == maxCachedTokens {
		c.tokens = map[tokenKey]cachedToken{}
	}
	c.tokens[key] = token
}

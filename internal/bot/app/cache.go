package app

import (
	"maps"
	"sync"
	"time"

	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

const maxCachedTokens = 4096

// tokenCache holds tokens until a time of their own. The zero value is empty.
type tokenCache struct {
	mu     sync.Mutex
	tokens map[tokenKey]cachedToken
}

// tokenKey has either the ID or the name that a token was asked for by.
type tokenKey struct {
	installation int64
	id           int64
	name         string // in lower case
	scope        Scope
}

func keyOf(repo installed.Repo, scope Scope) tokenKey {
	return tokenKey{installation: repo.Installation, id: repo.ID, scope: scope}
}

type cachedToken struct {
	token secret.Key
	repo  installed.Repo // as GitHub described it with the token
	until time.Time
}

func (c *tokenCache) get(key tokenKey) (cachedToken, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached := c.tokens[key]
	return cached, time.Now().Before(cached.until)
}

func (c *tokenCache) put(key tokenKey, token cachedToken) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.tokens) == maxCachedTokens {
		now := time.Now()
		maps.DeleteFunc(c.tokens, func(_ tokenKey, t cachedToken) bool { return t.until.Before(now) })
	}
	// A lost token costs one request, which is not worth an order of eviction.
	if c.tokens == nil || len(c.tokens) == maxCachedTokens {
		c.tokens = map[tokenKey]cachedToken{}
	}
	c.tokens[key] = token
}

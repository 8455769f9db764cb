package app

import (
	"maps"
	"sync"
	"time"
)

const maxCachedTokens = 4096

// tokenCache holds tokens until a time of their own. The zero value is empty.
type tokenCache struct {
	mu     sync.Mutex
	tokens map[tokenKey]cachedToken
}

type tokenKey struct {
	installation int64
	repo         string // in lower case
	scope        Scope
}

type cachedToken struct {
	token string
	until time.Time
}

func (c *tokenCache) get(key tokenKey) (string, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached := c.tokens[key]
	return cached.token, time.Now().Before(cached.until)
}

func (c *tokenCache) put(key tokenKey, token string, until time.Time) {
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
	c.tokens[key] = cachedToken{token, until}
}

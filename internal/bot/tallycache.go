package bot

import (
	"context"
	"sync"
	"time"

	"github.com/glovebox/glovebox/internal/bot/store"
)

// tallyReuse is how long /metrics reports the same tallies of pull requests.
const tallyReuse = time.Minute

// tallyCache keeps scrapes from occupying the database. A tally reads every stored pull request,
// anybody may scrape, and on SQLite each webhook waits for the same single connection.
type tallyCache struct {
	read func(context.Context) ([]store.Tally, error)

	mu      sync.Mutex
	tallies []store.Tally
	expires time.Time
}

// get returns tallies that are at most tallyReuse old. The caller must not change them. A failure is not cached.
func (c *tallyCache) get(ctx context.Context) ([]store.Tally, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.expires) {
		return c.tallies, nil
	}
	tallies, err := c.read(ctx)
	if err != nil {
		return nil, err
	}
	c.tallies = tallies
	c.expires = time.Now().Add(tallyReuse)
	return tallies, nil
}

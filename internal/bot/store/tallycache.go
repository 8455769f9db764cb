package store

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	// largeTallyPulls is the number of pull requests from which their tallies are reused. Fewer are quick to count.
	largeTallyPulls  = 2000
	largeTallyReuse  = time.Minute
	largeTalliesKept = 200
)

// tallyCache keeps open pages and scrapes of /metrics from occupying the database. Both ask every few seconds,
// a tally reads every pull request of its repositories, and on SQLite each webhook waits for the same connection.
type tallyCache struct {
	kept *lru.Cache[string, keptTallies]
}

type keptTallies struct {
	tallies []Tally
	expires time.Time
}

func newTallyCache() tallyCache {
	kept, _ := lru.New[string, keptTallies](largeTalliesKept) // It refuses only a size below one.
	return tallyCache{kept: kept}
}

// get returns what read gives, or a large answer that it gave within largeTallyReuse. The key names the repositories that read covers.
func (c tallyCache) get(key string, read func() ([]Tally, error)) ([]Tally, error) {
	if kept, found := c.kept.Get(key); found && time.Now().Before(kept.expires) {
		return kept.tallies, nil
	}
	tallies, err := read()
	if err != nil {
		return nil, err
	}
	if total := Total(tallies); total.Decided()+total.Pulls[PullOpen] >= largeTallyPulls {
		c.kept.Add(key, keptTallies{tallies: tallies, expires: time.Now().Add(largeTallyReuse)})
	}
	return tallies, nil
}

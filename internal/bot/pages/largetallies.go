package pages

import (
	"context"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/bot/store"
)

const (
	// largeTallyPulls is the number of pull requests from which their tallies are reused. Fewer are quick to count.
	largeTallyPulls  = 2000
	largeTallyReuse  = time.Minute
	largeTalliesKept = 200
)

// largeTallies keeps open pages from occupying the database. Each loads itself again every few seconds, a tally
// reads every pull request of the viewer's repositories, and on SQLite each webhook waits for the same connection.
type largeTallies struct {
	read func(context.Context, []installed.Repo) ([]store.Tally, error)
	kept *lru.Cache[string, keptTallies] // by the list of repository IDs
}

type keptTallies struct {
	tallies []store.Tally
	expires time.Time
}

func newLargeTallies(read func(context.Context, []installed.Repo) ([]store.Tally, error)) largeTallies {
	kept, _ := lru.New[string, keptTallies](largeTalliesKept) // It refuses only a size below one.
	return largeTallies{read: read, kept: kept}
}

// get returns the tallies of exactly these repositories, which the caller must not change.
// Large ones are at most largeTallyReuse old, and the others are fresh.
func (l largeTallies) get(ctx context.Context, repos []installed.Repo) ([]store.Tally, error) {
	key := fmt.Sprint(installed.IDs(repos))
	if kept, found := l.kept.Get(key); found && time.Now().Before(kept.expires) {
		return kept.tallies, nil
	}
	tallies, err := l.read(ctx, repos)
	if err != nil {
		return nil, err
	}
	if total := store.Total(tallies); total.Decided()+total.Pulls[store.PullOpen] >= largeTallyPulls {
		l.kept.Add(key, keptTallies{tallies: tallies, expires: time.Now().Add(largeTallyReuse)})
	}
	return tallies, nil
}

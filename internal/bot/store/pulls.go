package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/glovebox/glovebox/internal/bot/database"
	"github.com/glovebox/glovebox/internal/bot/installed"
)

// PullState is what has become of one of the App's pull requests.
type PullState string

// The states of a pull request.
const (
	PullOpen   PullState = "open"
	PullMerged PullState = "merged" // with no commit by a person
	PullEdited PullState = "edited" // merged after a person's edits
	PullClosed PullState = "closed" // without being merged
)

// PullStates lists them all.
func PullStates() []PullState { return []PullState{PullOpen, PullMerged, PullEdited, PullClosed} }

// OwnPull is a pull request of the App's that a run has opened or updated. The first such run gives it its task and agent.
type OwnPull struct {
	Number      int
	Task, Agent string
}

func recordOwnPull(ctx context.Context, tx database.Tx, r Run, pull OwnPull) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO pulls (repo_id, number, task, agent, changed_at) VALUES ($1, $2, $3, $4, now_ms())
		ON CONFLICT (repo_id, number) DO UPDATE SET task = excluded.task, agent = excluded.agent WHERE pulls.agent = ''`,
		r.Repo.ID, pull.Number, pull.Task, pull.Agent)
	return err
}

// afterEnding does what follows when runs end, in whatever way. It adds the spend of each to the pull request
// of ours that it published to, or else to the one that it was asked for on, and queues its report.
func (s *Store) afterEnding(ctx context.Context, tx database.Tx, ended ...int64) error {
	for _, seq := range ended {
		_, err := tx.Exec(ctx, `
			UPDATE pulls SET cost_usd = cost_usd + (SELECT COALESCE(SUM(cost_usd), 0) FROM spend WHERE run = (SELECT id FROM runs WHERE seq = $1))
			WHERE (repo_id, number) = (SELECT repo_id, COALESCE(NULLIF(pull, 0), thread) FROM runs WHERE seq = $1)`, seq)
		if err != nil {
			return err
		}
	}
	return s.queue.Add(ctx, tx, jobs(Report, ended...)...)
}

// SetPullState records the state of the pull request that a delivery is about. The caller must have read it from
// GitHub after the delivery arrived. Then the last delivery to arrive has the true state, and no earlier one replaces that.
func (s *Store) SetPullState(ctx context.Context, d Delivery, state PullState) error {
	_, err := s.db.Exec(ctx, `
		INSERT INTO pulls (repo_id, number, state, delivery, changed_at) VALUES ($1, $2, $3, $4, now_ms())
		ON CONFLICT (repo_id, number) DO UPDATE SET state = excluded.state, delivery = excluded.delivery, changed_at = excluded.changed_at
		WHERE pulls.delivery <= excluded.delivery`, d.Repo.ID, d.Thread, string(state), d.seq)
	return err
}

// PullState returns what has become of one of the App's pull requests, or ErrGone if that is not recorded.
func (s *Store) PullState(ctx context.Context, repo installed.Repo, number int) (state PullState, err error) {
	err = s.db.Row(ctx, `SELECT state FROM pulls WHERE repo_id = $1 AND number = $2`, repo.ID, number).Scan(&state)
	return state, readError("a pull request", err)
}

// Tally counts pull requests by what has become of them.
type Tally struct {
	Task, Agent string // the task is empty for a request that named none
	Pulls       map[PullState]int
	// DecidedCostUSD is what was spent on those that are no longer open.
	DecidedCostUSD float64
}

// Merged counts those that were merged, with or without a person's edits.
func (t Tally) Merged() int { return t.Pulls[PullMerged] + t.Pulls[PullEdited] }

// Decided counts those that were merged or closed.
func (t Tally) Decided() int { return t.Merged() + t.Pulls[PullClosed] }

// MergeRate is the share of the decided ones that were merged. It means nothing while there are none.
func (t Tally) MergeRate() float64 { return float64(t.Merged()) / float64(t.Decided()) }

// CostPerMergeUSD spreads the cost of the closed ones over the merged ones too. It means nothing while none is merged.
func (t Tally) CostPerMergeUSD() float64 { return t.DecidedCostUSD / float64(t.Merged()) }

// Total adds tallies up into one, which has no task and no agent.
func Total(tallies []Tally) Tally {
	total := Tally{Pulls: map[PullState]int{}}
	for _, t := range tallies {
		total.DecidedCostUSD += t.DecidedCostUSD
		for state, pulls := range t.Pulls {
			total.Pulls[state] += pulls
		}
	}
	return total
}

// Tallies returns a tally for each task and agent in some repositories, ordered by those two.
// If they cover many pull requests, they may be up to a minute old. The caller must not change them.
func (s *Store) Tallies(ctx context.Context, repos []installed.Repo) ([]Tally, error) {
	ids := jsonArray(installed.IDs(repos))
	return s.tallies.get(ids, func() ([]Tally, error) { return s.readTallies(ctx, ` AND repo_id`+inJSONArrayOfIDs(1), ids) })
}

// AllTallies is Tallies for every repository.
func (s *Store) AllTallies(ctx context.Context) ([]Tally, error) {
	return s.tallies.get("all", func() ([]Tally, error) { return s.readTallies(ctx, ``) })
}

func (s *Store) readTallies(ctx context.Context, condition string, args ...any) ([]Tally, error) {
	type key struct{ task, agent string }
	type group struct {
		key
		state   PullState
		pulls   int
		costUSD float64
	}
	// These groups follow the order of an index, so the database reads no row and sorts nothing.
	groups, err := database.Structs(ctx, s.db.Conn, func(g *group) []any { return []any{&g.task, &g.agent, &g.state, &g.pulls, &g.costUSD} },
		`SELECT task, agent, state, COUNT(*), SUM(cost_usd) FROM pulls WHERE agent <> ''`+condition+` GROUP BY repo_id, task, agent, state`, args...)
	if err != nil {
		return nil, readError("pull requests", err)
	}
	byKey := map[key]Tally{}
	for _, g := range groups {
		t, found := byKey[g.key]
		if !found {
			t = Tally{Task: g.task, Agent: g.agent, Pulls: map[PullState]int{}}
		}
		t.Pulls[g.state] += g.pulls
		if g.state != PullOpen {
			t.DecidedCostUSD += g.costUSD
		}
		byKey[g.key] = t
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b Tally) int {
		return cmp.Or(cmp.Compare(a.Task, b.Task), cmp.Compare(a.Agent, b.Agent))
	}), nil
}

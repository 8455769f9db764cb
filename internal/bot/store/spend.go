package store

import (
	"context"
	"strings"

	"github.com/glovebox/glovebox/internal/github"
)

const today = `now_ms() / 86400000`

// Spend records an attempt's running total. It is not fenced: the money is gone whoever holds the run.
func (s *Store) Spend(ctx context.Context, r Run, costUSD float64, tokens int64) error {
	_, err := s.db.Exec(ctx, `
		INSERT INTO spend (run, attempt, day, owner, repo, cost_usd, tokens) VALUES ($1, $2, `+today+`, $3, $4, $5, $6)
		ON CONFLICT (run, attempt) DO UPDATE SET cost_usd = excluded.cost_usd, tokens = excluded.tokens`,
		r.ID, r.Attempt, strings.ToLower(r.Repo.Owner), strings.ToLower(r.Repo.String()), costUSD, tokens)
	return err
}

// SpentToday returns what a repository, and all of its owner's, have spent since midnight UTC.
func (s *Store) SpentToday(ctx context.Context, repo github.Repo) (repoUSD, ownerUSD float64, err error) {
	err = s.db.Row(ctx, `
		SELECT COALESCE(SUM(cost_usd) FILTER (WHERE repo = $2), 0), COALESCE(SUM(cost_usd), 0) FROM spend WHERE day = `+today+` AND owner = $1`,
		strings.ToLower(repo.Owner), strings.ToLower(repo.String())).Scan(&repoUSD, &ownerUSD)
	return repoUSD, ownerUSD, reading("today's spend", err)
}

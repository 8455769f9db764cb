package model

import (
	"maps"
	"slices"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/prices"
)

// maxModels is how many models' tokens a ledger counts separately. The agent chooses the names, so they need a limit.
const maxModels = 100

// Usage is what a run has spent.
type Usage struct {
	Tokens  contract.TokenUsage
	Turns   int
	CostUSD *float64 // nil if a model that was used has no price
	Model   string   // the one that took the most tokens
}

// spending is the tokens and the cost of some calls.
type spending struct {
	tokens contract.TokenUsage
	cost   float64
	// unpriced is true if cost leaves out a model that has no price.
	unpriced      bool
	tokensByModel map[string]int64
}

func newSpending() spending { return spending{tokensByModel: map[string]int64{}} }

// add counts the tokens of one request, at the table's prices.
func (s *spending) add(table prices.Table, r request, t tally) {
	if t.TokenUsage == (contract.TokenUsage{}) {
		return
	}
	s.tokens = addTokens(s.tokens, t.TokenUsage)
	cost, priced := table.Cost(prices.Request{
		Model:           r.model,
		Speed:           r.speed,
		Regional:        r.regional || t.regional,
		Tokens:          t.TokenUsage,
		CachedForAnHour: t.cachedForAnHour,
	})
	s.cost += cost
	if !priced {
		s.unpriced = true
	}
	if s.tokensByModel[r.model] > 0 || len(s.tokensByModel) < maxModels {
		s.tokensByModel[r.model] += t.Counted() + t.CacheReadTokens
	}
}

// spentBy adds up the ledgers, including their calls that are under way. The caller must hold their budget's lock.
func spentBy(ledgers []*ledger) spending {
	spent := newSpending()
	for _, l := range ledgers {
		spent.tokens = addTokens(spent.tokens, l.closed.tokens)
		spent.cost += l.closed.cost
		spent.unpriced = spent.unpriced || l.closed.unpriced
		for model, tokens := range l.closed.tokensByModel {
			spent.tokensByModel[model] += tokens
		}
		for c, tokens := range l.open {
			spent.add(l.prices, c.request, tokens)
		}
	}
	return spent
}

// usageOf adds up some of the budget's ledgers.
func (b *budget) usageOf(ledgers ...*ledger) Usage {
	b.mu.Lock()
	defer b.mu.Unlock()
	spent := spentBy(ledgers)
	usage := Usage{Tokens: spent.tokens}
	for _, l := range ledgers {
		usage.Turns += l.turns
	}
	if !spent.unpriced {
		usage.CostUSD = &spent.cost
	}
	for _, model := range slices.Sorted(maps.Keys(spent.tokensByModel)) {
		if spent.tokensByModel[model] > spent.tokensByModel[usage.Model] {
			usage.Model = model
		}
	}
	return usage
}

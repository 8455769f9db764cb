package model

import (
	"cmp"
	"context"
	"sync"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/prices"
	"github.com/glovebox/glovebox/internal/wire/providers"
)

// Limits are a run's budgets, where zero means no limit. Each attempt has its own Turns, and all attempts share the
// tokens and the cost. A reply under way is never cut short: once a budget is spent, the next request stops the run.
type Limits struct {
	Turns   int
	Tokens  int64 // Cache reads do not count.
	CostUSD float64
}

// budget is the ledgers of one run's attempts, which share its tokens and dollars.
type budget struct {
	// mu guards the ledgers' fields too.
	mu      sync.Mutex
	ledgers []*ledger
}

// ledger records what an attempt spends, and decides when the attempt must stop.
type ledger struct {
	*budget
	limits Limits
	prices prices.Table

	// open has the calls that are under way, with the tokens that each has used so far. Free calls are not in it.
	open map[*call]tally
	// closed is what the settled calls have spent.
	closed spending
	turns  int
	// settled is closed and replaced whenever an open call is settled.
	settled chan struct{}
	// hadFutileCall is true if a call since the last turn was futile.
	hadFutileCall bool
	// lastFailure is the latest failure since the last turn.
	lastFailure error

	// stopped is closed when the attempt must stop, and err then gives the reason.
	stopped chan struct{}
	err     error
}

// call is a request that was let through.
type call struct{ request }

func newLedger(limits Limits, table prices.Table) *ledger {
	l := &ledger{
		limits:  limits,
		prices:  table,
		open:    map[*call]tally{},
		closed:  newSpending(),
		settled: make(chan struct{}),
		stopped: make(chan struct{}),
	}
	l.budget = &budget{ledgers: []*ledger{l}}
	return l
}

// admit opens a call, which the caller must settle. While calls under way
// could use up the last turns, it waits to see whether they do.
func (l *ledger) admit(ctx context.Context, r request) (*call, error) {
	for {
		c, settled, err := l.tryAdmit(r)
		if c != nil || err != nil {
			return c, err
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// tryAdmit is admit without the wait. If the request must wait, it returns only a channel that is closed when the wait is over.
func (l *ledger) tryAdmit(r request) (*call, <-chan struct{}, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := &call{request: r}
	if !r.free {
		l.stopLocked(l.overBudget(r.model))
	}
	switch {
	case l.err != nil:
		return nil, nil, l.err
	case r.free:
		return c, nil, nil
	case l.limits.Turns > 0 && l.turns+len(l.open) >= l.limits.Turns:
		return nil, l.settled, nil
	}
	l.open[c] = tally{}
	return c, nil, nil
}

// overBudget returns the reason why no further call may be made to the model, or nil.
func (l *ledger) overBudget(model string) error {
	limits := l.limits
	spent := spentBy(l.ledgers)
	_, priced := l.prices.Find(model)
	switch {
	case limits.Turns > 0 && l.turns >= limits.Turns:
		return contract.Failf(contract.CauseMaxTurns,
			"the agent had not finished at max-turns (%d): raise it, or ask for less", limits.Turns)
	case limits.Tokens > 0 && spent.tokens.Counted() >= limits.Tokens:
		return contract.Failf(contract.CauseMaxTokens,
			"the agent used %d tokens and max-tokens is %d: raise it, or ask for less", spent.tokens.Counted(), limits.Tokens)
	case limits.CostUSD > 0 && spent.cost >= limits.CostUSD:
		return contract.Failf(contract.CauseMaxCost,
			"the agent spent $%.4f and max-cost-usd is %g: raise it, or ask for less", spent.cost, limits.CostUSD)
	case limits.CostUSD > 0 && !priced:
		return contract.Failf(contract.CauseSettings, "max-cost-usd is set, but the model %s has no price: "+
			"add %[1]s=INPUT,OUTPUT to prices, in US dollars for a million tokens", model)
	}
	return nil
}

// update records what an open call is known to have used so far.
func (l *ledger) update(c *call, tokens tally) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, open := l.open[c]; open {
		l.open[c] = tokens
	}
}

// settle closes a call, and counts its tokens and its turn. The outcome of a free call matters only if it is fatal.
func (l *ledger) settle(c *call, o outcome) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if o.fatal {
		l.lastFailure = o.failure
		l.stopLocked(o.failure)
	}
	if _, open := l.open[c]; !open {
		return
	}
	delete(l.open, c)
	l.closed.add(l.prices, c.request, o.tokens)
	for _, other := range o.otherModels {
		served := c.request
		if _, priced := l.prices.Find(other.model); priced && providers.IsModelName(other.model) {
			served.model = other.model
		}
		l.closed.add(l.prices, served, other.tokens)
	}
	if o.isTurn {
		l.turns++
		l.lastFailure = nil
		l.hadFutileCall = false
	}
	if o.futile {
		if l.hadFutileCall { // Some agents retry whatever the status is, and only a stop ends that.
			l.stopLocked(o.failure)
		}
		l.hadFutileCall = true
	}
	l.lastFailure = cmp.Or(o.failure, l.lastFailure)
	close(l.settled)
	l.settled = make(chan struct{})
}

// stop stops the attempt, unless it has stopped already or the reason is nil.
func (l *ledger) stop(reason error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopLocked(reason)
}

// stopLocked is stop for a caller that holds the lock.
func (l *ledger) stopLocked(reason error) {
	if l.err == nil && reason != nil {
		l.err = reason
		close(l.stopped)
	}
}

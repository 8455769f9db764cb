package workspace

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/glovebox/glovebox/internal/gateway/egress"
	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
)

// maxDecisions keeps a scan of endless host names from filling the log and our memory.
const maxDecisions = 1000

// decisions logs each distinct decision of an egress route once, and remembers where it led.
type decisions struct {
	log *progress.Log

	mu      sync.Mutex
	seen    map[egress.Decision]bool
	allowed []egress.Decision
	// failed says when each destination last could not be reached.
	failed map[hostfilter.Destination]time.Time
}

func newDecisions(log *progress.Log) *decisions {
	return &decisions{log: log, seen: map[egress.Decision]bool{}, failed: map[hostfilter.Destination]time.Time{}}
}

func (ds *decisions) record(d egress.Decision) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if ds.seen[d] || len(ds.seen) == maxDecisions {
		return
	}
	ds.seen[d] = true
	if !d.Allow {
		ds.log.Detail("network: refused %s: %s", d.Subject(), d.Reason)
		return
	}
	ds.log.Detail("network: allowed %s", d.Destination())
	if !slices.ContainsFunc(ds.allowed, func(other egress.Decision) bool { return other.Destination() == d.Destination() }) {
		ds.allowed = append(ds.allowed, d)
	}
}

// recordFailure notes that an allowed destination could not be reached, and logs why if that is the first time.
func (ds *decisions) recordFailure(d hostfilter.Destination, err error) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if _, known := ds.failed[d]; !known {
		if len(ds.failed) == maxDecisions {
			return
		}
		ds.log.Detail("network: could not reach %s: %.500s", d, err.Error())
	}
	ds.failed[d] = time.Now()
}

// unreachableSince lists by name the allowed destinations that could not be reached at some time after start.
func (ds *decisions) unreachableSince(start time.Time) []hostfilter.Destination {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	var recent []hostfilter.Destination
	for destination, last := range ds.failed {
		if last.After(start) {
			recent = append(recent, destination)
		}
	}
	slices.SortFunc(recent, func(a, b hostfilter.Destination) int { return strings.Compare(a.String(), b.String()) })
	return recent
}

// Allowed lists the destinations that the run's sandboxes were let through to, each once, in order.
func (r *Runner) Allowed() []egress.Decision {
	r.decisions.mu.Lock()
	defer r.decisions.mu.Unlock()
	return slices.Clone(r.decisions.allowed)
}

// Refused lists the destinations that the run's sandboxes were not allowed to reach.
func (r *Runner) Refused() []egress.Decision { return r.route.Egress.Refused() }

package model

import (
	"strconv"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// count is a number of tokens as a provider reports it: never negative, and small enough to add up.
type count int64

const maxCount = 1e12

func (c *count) UnmarshalJSON(data []byte) error {
	n, _ := strconv.ParseFloat(string(data), 64) // A value that is not a number counts as zero.
	*c = count(min(max(n, 0), maxCount))
	return nil
}

// tally is the tokens of one request.
type tally struct {
	contract.TokenUsage
	cachedForAnHour int64 // a part of CacheCreationTokens
	regional        bool  // the provider says that it kept the request within one region
}

// share is the tokens of a model that had a part in another's reply.
type share struct {
	model  string
	tokens tally
}

func newTally(input, output, cacheRead, cacheWrite count) tally {
	return tally{TokenUsage: contract.TokenUsage{
		InputTokens: int64(input), OutputTokens: int64(output),
		CacheReadTokens: int64(cacheRead), CacheCreationTokens: int64(cacheWrite),
	}}
}

// atLeast returns the larger of each of the two tallies' figures.
func (t tally) atLeast(other tally) tally {
	t.InputTokens = max(t.InputTokens, other.InputTokens)
	t.OutputTokens = max(t.OutputTokens, other.OutputTokens)
	t.CacheReadTokens = max(t.CacheReadTokens, other.CacheReadTokens)
	t.CacheCreationTokens = max(t.CacheCreationTokens, other.CacheCreationTokens)
	t.cachedForAnHour = max(t.cachedForAnHour, other.cachedForAnHour)
	t.regional = t.regional || other.regional
	return t
}

func (t tally) plus(other tally) tally {
	t.TokenUsage = addTokens(t.TokenUsage, other.TokenUsage)
	t.cachedForAnHour += other.cachedForAnHour
	return t
}

func addTokens(a, b contract.TokenUsage) contract.TokenUsage {
	a.InputTokens += b.InputTokens
	a.OutputTokens += b.OutputTokens
	a.CacheReadTokens += b.CacheReadTokens
	a.CacheCreationTokens += b.CacheCreationTokens
	return a
}

// replyState is what a reply has said so far.
type replyState struct {
	tally       tally
	otherModels []share
	begun       bool      // more has come than the stream's opening events
	final       bool      // the tally covers all the output so far
	ended       bool      // the stream's closing event has come
	failure     *apiError // an error inside a reply whose status was a success
}

// meter reads a successful reply as it passes.
type meter struct {
	replyState
	skimmer skimmer
	// documents is how many whole JSON objects the reply has had.
	documents int
}

// newMeter returns a meter for a reply of server-sent events or, if events is false, of plain JSON.
func newMeter(dialect dialect, events bool) *meter {
	m := &meter{}
	m.skimmer = skimmer{events: events, found: func(skeleton []byte) {
		m.documents++
		dialect.read(skeleton, &m.replyState)
	}}
	return m
}

// total is the provider's figures, with an estimate for any that it did not give.
func (m *meter) total(inputEstimate int64) tally {
	t := m.tally
	inputReported := t.InputTokens+t.CacheReadTokens+t.CacheCreationTokens > 0 || m.otherModels != nil
	if !inputReported && m.failure == nil {
		t.InputTokens = inputEstimate
	}
	if !m.final {
		t.OutputTokens = max(t.OutputTokens, estimateTokens(m.skimmer.generated))
	}
	return t
}

func estimateTokens(bytes int64) int64 {
	const bytesPerToken = 4
	return (bytes + bytesPerToken - 1) / bytesPerToken
}

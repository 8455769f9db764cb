package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/docker/go-units"
)

// contender is one way to do a job.
type contender struct {
	name string
	// run does the job, and fails unless it was really done. Its preparation
	// and its checks are not part of the sample.
	run func(ctx context.Context) (sample, error)
}

// sample is what one job cost.
type sample struct {
	time        time.Duration
	untilResult time.Duration // until the result was there and only cleaning up was left; zero if that is not known
	memory      int64         // peak resident bytes; zero if that is not of interest
}

// compare runs the two contenders in turn, and prints their medians and the ratio of
// ours to the baseline's. An extra round comes first, to warm up, and is discarded.
func compare(ctx context.Context, rounds int, baseline, ours contender) error {
	_, err := compareAndTime(ctx, rounds, baseline, ours)
	return err
}

// compareAndTime is compare, and returns the median of ours.
func compareAndTime(ctx context.Context, rounds int, baseline, ours contender) (time.Duration, error) {
	contenders := [2]contender{baseline, ours}
	var samples [2][]sample
	for round := range rounds + 1 {
		// The second to run meets the caches and the load that the first has left, so they swap places in each round.
		for _, i := range []int{round % 2, 1 - round%2} {
			s, err := contenders[i].run(ctx)
			if err != nil {
				return 0, fmt.Errorf("%s: %w", contenders[i].name, err)
			}
			if round > 0 {
				samples[i] = append(samples[i], s)
			}
		}
	}
	a, b := summarise(samples[0]), summarise(samples[1])
	fmt.Printf("  %-18s %s\n  %-18s %s\n", baseline.name, a, ours.name, b)
	fmt.Printf("  %-18s %6.2f ×  of the medians of %d rounds\n", "ratio", b.median.Seconds()/a.median.Seconds(), rounds)
	return b.median, nil
}

type summary struct {
	median, fastest, slowest time.Duration
	untilResult              time.Duration // the median
	memory                   int64         // the highest of any round
}

func summarise(samples []sample) summary {
	var s summary
	var times, untilResults []time.Duration
	for _, one := range samples {
		times = append(times, one.time)
		untilResults = append(untilResults, one.untilResult)
		s.memory = max(s.memory, one.memory)
	}
	s.median = medianTime(times)
	s.fastest = slices.Min(times)
	s.slowest = slices.Max(times)
	s.untilResult = medianTime(untilResults)
	return s
}

func medianTime(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}

func (s summary) String() string {
	decimals := 2
	if s.median < 200*time.Millisecond {
		decimals = 3
	}
	text := fmt.Sprintf("%6.*f s  (%.*f to %.*f)", decimals, s.median.Seconds(), decimals, s.fastest.Seconds(), decimals, s.slowest.Seconds())
	if s.untilResult > 0 {
		text += fmt.Sprintf(", the result after %.2f s", s.untilResult.Seconds())
	}
	if s.memory > 0 {
		text += ", peak memory " + units.BytesSize(float64(s.memory))
	}
	return text
}

package store

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/glovebox/glovebox/internal/dev/expect"
)

func TestOnlyLargeTalliesAreReusedAndOnlyForTheSameRepositories(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		merged := map[string]int{"large": 2000, "small": 1998}
		cache := newTallyCache()
		shown := func(repo string) int {
			tallies, err := cache.get(repo, func() ([]Tally, error) {
				return []Tally{{Pulls: map[PullState]int{PullMerged: merged[repo]}}}, nil
			})
			expect.NoError(t, err)
			return Total(tallies).Merged()
		}
		expect.Equal(t, "the large one", shown("large"), 2000)
		expect.Equal(t, "the small one", shown("small"), 1998)

		merged["large"]++
		merged["small"]++
		time.Sleep(time.Minute - time.Second)
		expect.Equal(t, "the large one within the minute", shown("large"), 2000)
		expect.Equal(t, "the small one within the minute", shown("small"), 1999)

		time.Sleep(time.Second)
		expect.Equal(t, "the large one after it", shown("large"), 2001)
	})
}

package pages

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/bot/store"
	"github.com/glovebox/glovebox/internal/dev/expect"
)

func TestOnlyLargeTalliesAreReusedAndOnlyForTheSameRepositories(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		large, small := installed.Repo{ID: 1}, installed.Repo{ID: 2}
		merged := map[installed.Repo]int{large: 2000, small: 1998}
		cache := newLargeTallies(func(_ context.Context, repos []installed.Repo) (tallies []store.Tally, _ error) {
			for _, repo := range repos {
				tallies = append(tallies, store.Tally{Pulls: map[store.PullState]int{store.PullMerged: merged[repo]}})
			}
			return tallies, nil
		})
		shown := func(repos ...installed.Repo) int {
			tallies, err := cache.get(t.Context(), repos)
			if err != nil {
				t.Fatal(err)
			}
			return store.Total(tallies).Merged()
		}
		expect.Equal(t, "both repositories", shown(large, small), 3998)
		expect.Equal(t, "the large one alone", shown(large), 2000)
		expect.Equal(t, "the small one alone", shown(small), 1998)

		merged[large]++
		merged[small]++
		time.Sleep(time.Minute - time.Second)
		expect.Equal(t, "the large one within the minute", shown(large), 2000)
		expect.Equal(t, "the small one within the minute", shown(small), 1999)

		time.Sleep(time.Second)
		expect.Equal(t, "the large one after it", shown(large), 2001)
	})
}

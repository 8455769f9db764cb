package bot

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/glovebox/glovebox/internal/bot/store"
	"github.com/glovebox/glovebox/internal/dev/expect"
)

func TestScrapesShareOneTallyForAMinute(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var failure error
		stored := "first"
		cache := &tallyCache{read: func(context.Context) ([]store.Tally, error) { return []store.Tally{{Task: stored}}, failure }}
		scrape := func() string {
			tallies, err := cache.get(t.Context())
			if err != nil {
				return err.Error()
			}
			return tallies[0].Task
		}
		expect.Equal(t, "at first", scrape(), "first")

		stored = "second"
		time.Sleep(time.Minute - time.Second)
		expect.Equal(t, "within the minute", scrape(), "first")

		failure = errors.New("no answer")
		time.Sleep(time.Second)
		expect.Equal(t, "after it, with the database down", scrape(), "no answer")

		failure = nil
		expect.Equal(t, "once the database answers", scrape(), "second")
	})
}

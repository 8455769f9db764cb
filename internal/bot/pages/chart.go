package pages

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/bot/installed"
	"github.com/glovebox/glovebox/internal/bot/store"
)

const (
	chartDays = 14
	// chartColours is how many series app.css can tell apart. The last may stand for all further repositories.
	chartColours = 5
)

// chart is spend by day, stacked by repository.
type chart struct {
	Series         []series // the largest first
	Days           []column
	Total, Highest float64
}

type series struct {
	Name  string
	Total float64
}

type column struct {
	Day   time.Time
	Total float64
	Bars  []bar // one for each series
}

// bar is in percent of the chart's size.
type bar struct {
	CostUSD             float64
	X, Y, Width, Height string
}

func (s *site) chart(ctx context.Context, repos []installed.Repo) (chart, error) {
	first := time.Now().UTC().Truncate(day).Add(-(chartDays - 1) * day)
	spent, err := s.Store.SpendSince(ctx, repos, first)
	return newChart(repos, spent, first), err
}

func newChart(repos []installed.Repo, spent []store.DaySpend, first time.Time) (c chart) {
	names := map[int64]string{}
	for _, repo := range repos {
		names[repo.ID] = repo.String()
	}
	totals := map[int64]float64{}
	for _, s := range spent {
		totals[s.RepoID] += s.CostUSD
	}
	ranked := slices.SortedFunc(maps.Keys(totals), func(a, b int64) int {
		return cmp.Or(cmp.Compare(totals[b], totals[a]), strings.Compare(names[a], names[b]))
	})
	place := map[int64]int{}
	for i, repo := range ranked {
		if place[repo] = min(i, chartColours-1); i < chartColours {
			c.Series = append(c.Series, series{Name: names[repo]})
		} else {
			c.Series[chartColours-1].Name = fmt.Sprintf("%d others", i-chartColours+2)
		}
	}
	for i := range chartDays {
		c.Days = append(c.Days, column{Day: first.Add(time.Duration(i) * day), Bars: make([]bar, len(c.Series))})
	}
	for _, s := range spent {
		column := &c.Days[min(int(s.Day.Sub(first)/day), chartDays-1)] // the database's clock may be past our midnight
		column.Bars[place[s.RepoID]].CostUSD += s.CostUSD
		column.Total += s.CostUSD
		c.Series[place[s.RepoID]].Total += s.CostUSD
		c.Total += s.CostUSD
		c.Highest = max(c.Highest, column.Total)
	}
	c.layOut()
	return c
}

func (c chart) layOut() {
	const slot, gap = 1.0 / chartDays, 0.25 / chartDays
	percent := func(share float64) string { return fmt.Sprintf("%.2f%%", share*100) }
	for i, column := range c.Days {
		top := 1.0
		for j := range column.Bars {
			b := &column.Bars[j]
			top -= b.CostUSD / c.Highest
			b.X = percent(float64(i)*slot + gap/2)
			b.Y = percent(top)
			b.Width = percent(slot - gap)
			b.Height = percent(b.CostUSD / c.Highest)
		}
	}
}

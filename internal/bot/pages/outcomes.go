package pages

import (
	"fmt"
	"net/http"

	"github.com/glovebox/glovebox/internal/bot/store"
)

// outcomes is what has become of the App's pull requests, in the repositories that a filter chooses.
type outcomes struct {
	Total   tally
	Tallies []tally
	URL     string // of the page that has them all
}

// tally has a store.Tally's figures as the pages show them.
type tally struct {
	Task, Agent                  string
	Open, Merged, Edited, Closed int
	MergeRate, CostPerMerge      string
}

func newTally(t store.Tally) tally {
	const none = "–"
	shown := tally{
		Task:         t.Task,
		Agent:        t.Agent,
		Open:         t.Pulls[store.PullOpen],
		Merged:       t.Pulls[store.PullMerged],
		Edited:       t.Pulls[store.PullEdited],
		Closed:       t.Pulls[store.PullClosed],
		MergeRate:    none,
		CostPerMerge: none,
	}
	if t.Decided() > 0 {
		shown.MergeRate = fmt.Sprintf("%.0f%%", t.MergeRate()*100)
	}
	if t.Merged() > 0 {
		shown.CostPerMerge = dollars(t.CostPerMergeUSD())
	}
	return shown
}

func (s *site) outcomes(r request, f filter) (outcomes, error) {
	tallies, err := s.Store.Tallies(r.Context(), f.repos)
	view := outcomes{Total: newTally(store.Total(tallies)), URL: s.base + "/outcomes" + filter{Repo: f.Repo}.query()}
	for _, t := range tallies {
		view.Tallies = append(view.Tallies, newTally(t))
	}
	return view, err
}

type outcomesPage struct {
	frame
	outcomes
	Filter filter
}

func (s *site) showOutcomes(r request) (err error) {
	page := outcomesPage{frame: frame{"Outcomes", r.viewer}}
	if page.Filter, err = readFilter(r); err != nil {
		return err
	}
	if page.outcomes, err = s.outcomes(r, page.Filter); err != nil {
		return err
	}
	return s.send(r.w, http.StatusOK, "outcomes", page)
}

package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/appauth"
)

// Delivery is an event that GitHub has tried to send to the App's webhook, once or more.
type Delivery struct {
	GUID   string
	Event  string
	Action string
	// ID and At are those of the earliest attempt that was listed.
	ID int64
	At time.Time
	// Succeeded is true if the webhook has accepted any of the attempts.
	Succeeded bool
}

// Deliveries returns the deliveries that have an attempt at or after since, oldest first. GitHub keeps
// them for three days. Past 100,000 attempts it returns the newest, with [github.ErrListTooLong].
func (a *App) Deliveries(ctx context.Context, since time.Time) ([]Delivery, error) {
	since = since.Truncate(time.Second) // GitHub's times may lack the fraction of a second.
	byGUID := map[string]Delivery{}
	options := gh.ListCursorOptions{PerPage: pageSize}
	for range maxPages {
		attempts, resp, err := a.api.Apps.ListHookDeliveries(ctx, &options)
		if err != nil {
			return nil, fmt.Errorf("listing the webhook's deliveries: %w", appauth.Explain(err))
		}
		// The list is newest first, but a slow attempt may be out of place, so only a page with no recent attempt ends the search.
		recent := slices.DeleteFunc(attempts, func(d *gh.HookDelivery) bool { return d.GetDeliveredAt().Before(since) })
		for _, d := range recent {
			succeeded := d.GetStatusCode() >= http.StatusOK && d.GetStatusCode() < http.StatusMultipleChoices
			byGUID[d.GetGUID()] = Delivery{
				GUID:      d.GetGUID(),
				Event:     d.GetEvent(),
				Action:    d.GetAction(),
				ID:        d.GetID(),
				At:        d.GetDeliveredAt().Time,
				Succeeded: succeeded || byGUID[d.GetGUID()].Succeeded,
			}
		}
		if resp.Cursor == "" || len(recent) == 0 {
			return oldestFirst(byGUID), nil
		}
		options.Cursor = resp.Cursor
	}
	return oldestFirst(byGUID), fmt.Errorf("listing the webhook's deliveries: %w of %d pages", github.ErrListTooLong, maxPages)
}

func oldestFirst(byGUID map[string]Delivery) []Delivery {
	return slices.SortedFunc(maps.Values(byGUID), func(a, b Delivery) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.ID, b.ID))
	})
}

// Payload returns a delivery's JSON. It means what the signed body did, but need not have the same bytes.
func (a *App) Payload(ctx context.Context, id int64) ([]byte, error) {
	d, _, err := a.api.Apps.GetHookDelivery(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("reading delivery %d: %w", id, appauth.Explain(err))
	}
	if d.Request == nil || d.Request.RawPayload == nil {
		return nil, fmt.Errorf("reading delivery %d: GitHub no longer has its payload", id)
	}
	return *d.Request.RawPayload, nil
}

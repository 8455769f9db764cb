package feedback

import (
	"context"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/event"
	"github.com/glovebox/glovebox/internal/github/marker"
)

// Conclude sees that a run which is over has one finished comment. It writes
// text only if the run has left none, or one that still says "working".
func Conclude(ctx context.Context, api *github.Client, e event.Event, run, text string) error {
	r, found, err := find(ctx, api, *e.Thread, run)
	switch {
	case err != nil, found && !r.Working:
		return err
	case found:
		r.Working = false
		return api.EditComment(ctx, r.Comment, r.String()+"\n"+text)
	}
	_, err = api.Comment(ctx, e.Thread.Number, e.Source.ReplyTo, marker.Marker{Run: run, Source: Refer(e)}.String()+"\n"+text)
	return err
}

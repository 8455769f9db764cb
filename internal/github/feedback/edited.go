package feedback

import (
	"context"
	"time"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/event"
)

// Edited returns when a run's comment last changed, by GitHub's clock, or the zero time if it has none.
func Edited(ctx context.Context, api *github.Client, thread event.Thread, run string) (time.Time, error) {
	r, _, err := find(ctx, api, thread, run)
	return r.Comment.UpdatedAt, err
}

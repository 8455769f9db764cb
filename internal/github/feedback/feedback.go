// Package feedback is a run's one comment on its issue or pull request: posted
// at the start, edited as the work goes on, and always ending in the outcome.
// Its marker is all that the Action remembers from one run to the next.
package feedback

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/event"
	"github.com/glovebox/glovebox/internal/github/marker"
)

// Interval is the least time between two edits. GitHub allows 500 writes an
// hour, and a run's steps are few, so this only merges those that come in a burst.
const Interval = 10 * time.Second

// Comment is safe for concurrent use. A nil *Comment does nothing.
type Comment struct {
	api    *github.Client
	thread event.Thread
	root   int64 // of the review thread that it is in, if any
	posted github.Comment

	mu      sync.Mutex
	marker  marker.Marker
	text    string
	changed chan struct{}

	stop    context.CancelFunc
	stopped chan struct{}
}

// Post adds the comment. If the command is on a line of the diff, the comment goes into that review thread.
// If again is true, it takes over the comment of an earlier try at the same run.
// The caller must Finish or Leave the comment, even after an error: Finish then posts it anew.
func Post(ctx context.Context, api *github.Client, e event.Event, m marker.Marker, text string, again bool) (*Comment, error) {
	m.Working = true
	c := &Comment{
		api: api, thread: *e.Thread, root: e.Source.ReplyTo, marker: m, text: text,
		changed: make(chan struct{}, 1), stopped: make(chan struct{}),
	}
	err := c.post(ctx, again)
	ctx, c.stop = context.WithCancel(ctx)
	if err != nil { // There is no comment to keep current.
		c.stop()
	}
	go c.keepCurrent(ctx)
	return c, err
}

func (c *Comment) post(ctx context.Context, lookFirst bool) (err error) {
	if lookFirst {
		record, found, err := find(ctx, c.api, c.thread, c.marker.Run)
		if err != nil {
			return err
		}
		if found {
			c.posted = record.Comment
			return c.api.EditComment(ctx, c.posted, c.body())
		}
	}
	c.posted, err = c.api.Comment(ctx, c.thread.Number, c.root, c.body())
	return err
}

// Author is the account that we act as, or empty without a comment.
func (c *Comment) Author() string {
	if c == nil {
		return ""
	}
	return c.posted.Author
}

// Update replaces the text, soon.
func (c *Comment) Update(text string) {
	if c != nil {
		c.change(func() { c.text = text })
	}
}

// Remember records the command that the run carries out, for a later retry.
func (c *Comment) Remember(source *marker.Ref) {
	if c != nil {
		c.change(func() { c.marker.Source = source })
	}
}

// Amend has edit change the comment's marker, for what a run learns only after it has commented.
func (c *Comment) Amend(edit func(*marker.Marker)) {
	if c != nil {
		c.change(func() { edit(&c.marker) })
	}
}

func (c *Comment) change(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit()
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (c *Comment) body() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.marker.String() + "\n" + c.text
}

func (c *Comment) keepCurrent(ctx context.Context) {
	defer close(c.stopped)
	for github.Sleep(ctx, Interval) == nil {
		select {
		case <-c.changed:
			_ = c.api.EditComment(ctx, c.posted, c.body()) // a later edit makes up for a lost one
		case <-ctx.Done():
		}
	}
}

// Leave stops editing the comment, and leaves it for another attempt to finish.
func (c *Comment) Leave() {
	if c != nil {
		c.stop()
		<-c.stopped
	}
}

// Finish puts the outcome in the comment, or in a new one if there is none.
func (c *Comment) Finish(ctx context.Context, text string) error { return c.settle(ctx, text, false) }

// Pause is Finish for a run that will go on, or be concluded, later.
func (c *Comment) Pause(ctx context.Context, text string) error { return c.settle(ctx, text, true) }

func (c *Comment) settle(ctx context.Context, text string, working bool) error {
	if c == nil {
		return nil
	}
	c.Leave()
	c.change(func() {
		c.marker.Working = working
		c.text = text
	})
	if c.posted.ID == 0 {
		return c.post(ctx, true)
	}
	err := c.api.EditComment(ctx, c.posted, c.body())
	if errors.Is(err, github.ErrNotFound) { // somebody deleted it
		return c.post(ctx, false)
	}
	return err
}

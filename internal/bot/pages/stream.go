package pages

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/glovebox/glovebox/internal/bot/store"
)

const (
	streamInterval = 500 * time.Millisecond
	// streamLife is within the server's and most proxies' timeouts. The browser then connects again, and so is checked again.
	streamLife = 30 * time.Second
	maxStreams = 200
	// A browser that is further behind than this gets the log's end in place of what it has.
	maxStreamLag = 8 * logWindowBytes
)

// eventStream is one browser's server-sent events. Each one's ID is how much of the log it has.
type eventStream struct {
	*site
	w        http.ResponseWriter
	at       int64
	timeline string // as it was last sent
}

func (s *site) stream(r request, run store.Summary) error {
	at, err := strconv.ParseInt(cmp.Or(r.Header.Get("Last-Event-ID"), r.FormValue("at")), 10, 64)
	if err != nil || at < 0 {
		return badAddress("Its `at` is not a place in the log.")
	}
	select {
	case s.streams <- struct{}{}:
		defer func() { <-s.streams }()
	default:
		return problem{Status: http.StatusServiceUnavailable, Title: "Too many pages are following runs", Text: "This one will go on when there is room."}
	}
	r.w.Header().Set("Content-Type", "text/event-stream")
	r.w.Header().Set("X-Accel-Buffering", "no") // for nginx
	fmt.Fprint(r.w, "retry: 500\n\n")
	f := &eventStream{site: s, w: r.w, at: at}
	if err := f.follow(r.Context(), run, r.FormValue("stage")); err != nil && r.Context().Err() == nil {
		s.Log.Warn("following a run", "run", run.ID, "error", err) // it is too late for a page that says so
	}
	return nil
}

// follow goes on until the run is past the stage that the page shows.
func (f *eventStream) follow(ctx context.Context, run store.Summary, shown string) (err error) {
	for ticks, over := time.Tick(streamInterval), time.After(streamLife); err == nil; run, err = f.Store.Summary(ctx, run.ID) {
		if stage(run.Run) != shown || run.State == store.Ended {
			return f.emit("changed", "")
		}
		if err := cmp.Or(f.sendLines(ctx, run.Run), f.sendTimeline(ctx, run)); err != nil {
			return err
		}
		select {
		case <-ticks:
			continue
		case <-over:
		case <-f.Closing:
		case <-ctx.Done():
		}
		return nil
	}
	return err
}

func (f *eventStream) sendLines(ctx context.Context, run store.Run) error {
	size, err := f.Store.LogSize(ctx, run)
	if err != nil || size <= f.at {
		return err
	}
	from := f.at
	if size-from > maxStreamLag {
		from = size - logWindowBytes
	}
	window, err := f.logBetween(ctx, run, from, size)
	if err != nil {
		return err
	}
	name := "tail" // in place of all that the page has
	if from == f.at && from > 0 {
		name, window.Earlier = "log", ""
	}
	html, err := f.render("log", window)
	if err != nil {
		return err
	}
	f.at = window.End
	return f.emit(name, html)
}

func (f *eventStream) sendTimeline(ctx context.Context, run store.Summary) error {
	t, err := f.site.timeline(ctx, run)
	if err != nil {
		return err
	}
	html, err := f.render("timeline", t)
	if err != nil || html == f.timeline {
		return err
	}
	f.timeline = html
	return f.emit("timeline", html)
}

// emit sends HTML as a JSON string, in which no line of it can end the event.
func (f *eventStream) emit(name, html string) error {
	fmt.Fprintf(f.w, "event: %s\nid: %d\ndata: ", name, f.at)
	encoder := json.NewEncoder(f.w)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(html)
	fmt.Fprint(f.w, "\n")
	return cmp.Or(err, http.NewResponseController(f.w).Flush())
}

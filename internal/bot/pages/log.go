package pages

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/glovebox/glovebox/internal/bot/journal"
	"github.com/glovebox/glovebox/internal/bot/store"
	"github.com/glovebox/glovebox/internal/text/progress"
)

const (
	// logWindowBytes is about how much of a log is sent at a time.
	logWindowBytes = 64 << 10
	// maxLineLength is how much of one line a page shows. The download has the rest.
	maxLineLength = 16 << 10
)

// logWindow is a stretch of a log.
type logWindow struct {
	Blocks  []block
	End     int64
	Earlier string // the address of what comes before, if anything does
}

// block is neighbouring lines of one kind, which a browser lays out far quicker than each alone.
type block struct {
	kind progress.Kind
	text []byte
	// Attempt is the label of a folded block's lines, since the step above the block may be another attempt's.
	Attempt string
}

func (b block) Text() string { return string(b.text) }

func (b block) Folded() bool { return b.kind == progress.Folded }

func (b block) Class() string {
	return [...]string{
		progress.Step: "step", progress.Detail: "detail", progress.Warning: "warning",
		progress.Say: "say", progress.Tool: "tool", progress.Output: "output", progress.Trouble: "warning", progress.Folded: "output",
	}[b.kind]
}

// logBetween returns the stored parts of a log that hold the bytes between two positions, so it may start earlier and end later.
func (s *site) logBetween(ctx context.Context, run store.Run, from, to int64) (logWindow, error) {
	parts, err := s.Store.Log(ctx, run, from, to)
	if len(parts) == 0 {
		return logWindow{End: max(from, 0)}, err
	}
	w := logWindow{End: parts[len(parts)-1].End()}
	if start := parts[0].Start; start > 0 {
		w.Earlier = fmt.Sprintf("%s/log?before=%d", s.runURL(run.ID), start)
	}
	for kind, line := range journal.Lines(parts) {
		if len(line) > maxLineLength {
			line = fmt.Appendf(nil, "%s … (the download has the rest of this line)\n", bytes.ToValidUTF8(line[:maxLineLength], nil))
		}
		w.add(kind, line)
	}
	return w, nil
}

// add puts a line into the last block, or into a new one if it does not belong there.
func (w *logWindow) add(kind progress.Kind, line []byte) {
	var attempt string
	if kind == progress.Folded {
		attempt = progress.AttemptLabel(string(line))
	}
	standsAlone := kind == progress.Step || kind == progress.Tool
	if n := len(w.Blocks); n == 0 || standsAlone || w.Blocks[n-1].kind != kind || w.Blocks[n-1].Attempt != attempt {
		w.Blocks = append(w.Blocks, block{kind: kind, Attempt: attempt})
	}
	last := &w.Blocks[len(w.Blocks)-1]
	last.text = append(last.text, line...)
}

func (s *site) logTail(ctx context.Context, run store.Run) (logWindow, error) {
	size, err := s.Store.LogSize(ctx, run)
	if err != nil {
		return logWindow{}, err
	}
	return s.logBetween(ctx, run, size-logWindowBytes, size)
}

func (s *site) showEarlierLog(r request, run store.Summary) error {
	before, err := strconv.ParseInt(r.FormValue("before"), 10, 64)
	if err != nil || before < 0 {
		return badAddress("Its `before` is not a place in the log.")
	}
	w, err := s.logBetween(r.Context(), run.Run, before-logWindowBytes, before)
	if err != nil {
		return err
	}
	return s.send(r.w, http.StatusOK, "log", w)
}

package bot

import (
	"context"
	"io"
	"log/slog"
	"sync/atomic"

	"github.com/glovebox/glovebox/internal/text/redact"
)

// secrets are the service's own credentials. They grow once, when set-up creates the App.
type secrets struct {
	known atomic.Pointer[redact.Redactor]
}

func (s *secrets) add(more ...string) { s.known.Store(s.known.Load().With(more...)) }

// newLog writes JSON lines, and masks any secret that an error has picked up.
func newLog(out io.Writer, s *secrets) *slog.Logger {
	return slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if _, isError := a.Value.Any().(error); isError || a.Value.Kind() == slog.KindString {
			a.Value = slog.StringValue(s.known.Load().String(a.Value.String()))
		}
		return a
	}}))
}

// warnings passes on only warnings and errors, for a library that tells of its every step.
type warnings struct{ slog.Handler }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

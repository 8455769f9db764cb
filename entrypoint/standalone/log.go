package standalone

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/glovebox/glovebox/internal/gateway/egress"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
)

// maxUnreached keeps a scan of an allowed host's endless subdomains from filling the log and our memory.
const maxUnreached = 100

// log prints one line for each thing that happens. A label starts every line,
// so that an agent's text cannot pass for ours or for a command to a CI runner.
type log struct {
	mu sync.Mutex
	to io.Writer
	// unreached lists the destinations whose failure has been printed.
	unreached []hostfilter.Destination
}

func (l *log) print(label, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintf(l.to, "[%s] %s\n", label, printable(text))
}

func (l *log) note(text string) { l.print("glovebox", text) }

// Step implements model.Log.
func (l *log) Step(format string, args ...any) { l.note(fmt.Sprintf(format, args...)) }

// Detail implements model.Log.
func (l *log) Detail(format string, args ...any) { l.Step(format, args...) }

func (l *log) event(e contract.Event) { l.print(string(e.Kind), e.Text) }

func (l *log) decision(d egress.Decision) {
	switch {
	case d.Allow:
	case d.Setting == hostfilter.AllowHosts:
		l.note(fmt.Sprintf("Refused %s: to allow it, add %s to %s", d.Destination(), d.Entry, hostsVariable))
	default:
		l.note(fmt.Sprintf("Refused %s: %s", d.Destination(), d.Reason))
	}
}

// unreachable says why an allowed destination could not be reached, the first time that happens.
func (l *log) unreachable(d hostfilter.Destination, err error) {
	l.mu.Lock()
	isNew := len(l.unreached) < maxUnreached && !slices.Contains(l.unreached, d)
	if isNew {
		l.unreached = append(l.unreached, d)
	}
	l.mu.Unlock()
	if isNew {
		l.note(fmt.Sprintf("Could not reach %s: %.500s", d, err.Error()))
	}
}

func (l *log) ending(r contract.Result) {
	l.note(fmt.Sprintf("Ended with %s after %.1fs (files changed: %d, turns: %d, tokens: %d)",
		r.Status, r.DurationSeconds, len(r.FilesChanged), r.Turns, r.TokenUsage.Counted()))
}

// complain prints the errors that are not nil, which may quote the agent.
func complain(stderr io.Writer, errs ...error) {
	l := log{to: stderr}
	for _, err := range errs {
		if err != nil {
			for line := range strings.Lines(err.Error()) {
				l.print("error", line)
			}
		}
	}
}

var escapeSequence = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\))`)

// printable is text on one line, with nothing that a terminal would obey.
func printable(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		default:
			return r
		}
	}, escapeSequence.ReplaceAllString(text, ""))
	// GitHub's runner obeys this form anywhere in a line.
	return strings.TrimRight(strings.ReplaceAll(text, "##[", "## ["), " ")
}

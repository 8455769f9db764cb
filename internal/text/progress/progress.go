// Package progress is a run's live log. Whatever is given to it comes out as
// single printable lines with no secret in them.
package progress

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/glovebox/glovebox/internal/text/redact"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// MaxSandboxOutput is how many bytes of the sandbox's events one run shows.
const MaxSandboxOutput = 64 << 20

// Kind says who wrote a line, and so how to show it.
type Kind int

// Glovebox writes the first three kinds; the rest come from the sandbox.
const (
	Step Kind = iota
	Detail
	Warning
	// Say is the agent's own words, Tool is its use of a tool, and Output is what a command prints.
	Say
	Tool
	Output
	// Trouble is a warning from the sandbox.
	Trouble
	// Folded is the output of a command that has passed. A door shows it only to a reader who asks for it.
	Folded
)

// Prefix starts a line of this kind. It is never blank, so no line can pass for a workflow command.
func (k Kind) Prefix() string {
	return [...]string{Step: "» ", Detail: "  · ", Warning: "! ", Say: "  │ ", Tool: "  → ", Output: "  │ ", Trouble: "  ! ", Folded: "  │ "}[k]
}

// Log is safe for concurrent use.
type Log struct {
	*output
	// label starts each line of a log that is one of several.
	label string
}

// output is what a log has in common with those that ForAttempt makes of it.
type output struct {
	mu      sync.Mutex
	show    func(Kind, string)
	onStep  func(string)
	secrets *redact.Redactor
	shown   int // how many bytes the sandbox has printed
}

// New returns a log that calls show with one line at a time.
func New(show func(kind Kind, line string)) *Log {
	return &Log{output: &output{show: show}}
}

// ForAttempt returns a log for one of several attempts, which work side by side. Each of its lines starts
// with a label such as "[2 codex] ", and its steps are not passed to the function that WatchSteps was given.
func (l *Log) ForAttempt(number int, agent string) *Log {
	return &Log{output: l.output, label: fmt.Sprintf("[%d %s] ", number, agent)}
}

var attemptLabel = regexp.MustCompile(`^\[\d{1,3} [a-z][a-z-]{0,30}\] `)

// AttemptLabel returns the label with which a line from ForAttempt's log starts. For other lines it returns "".
func AttemptLabel(line string) string { return attemptLabel.FindString(line) }

// Hide masks secrets from now on.
func (l *Log) Hide(secrets *redact.Redactor) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.secrets = secrets
}

// WatchSteps has watch called with each later step, one call at a time.
func (l *Log) WatchSteps(watch func(step string)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.onStep = watch
}

// Step announces what the run does next.
func (l *Log) Step(format string, args ...any) { l.write(Step, fmt.Sprintf(format, args...)) }

// Detail adds a fact to the current step.
func (l *Log) Detail(format string, args ...any) { l.write(Detail, fmt.Sprintf(format, args...)) }

// Warn reports something that the user may want to act on.
func (l *Log) Warn(format string, args ...any) { l.write(Warning, fmt.Sprintf(format, args...)) }

// Event shows what a process in the sandbox did, up to MaxSandboxOutput.
func (l *Log) Event(event contract.Event) { l.writeFromSandbox(kindOf(event.Kind), event.Text) }

func (l *Log) writeFromSandbox(kind Kind, text string) {
	l.mu.Lock()
	before := l.shown
	l.shown += len(text) + 1
	after := l.shown
	l.mu.Unlock()
	switch {
	case after <= MaxSandboxOutput:
		l.write(kind, text)
	case before <= MaxSandboxOutput:
		l.Warn("The sandbox has printed over %d MiB. The run goes on, but no more of its output is shown.", MaxSandboxOutput>>20)
	}
}

func kindOf(kind contract.EventKind) Kind {
	switch kind {
	case contract.EventSay:
		return Say
	case contract.EventTool:
		return Tool
	case contract.EventWarning:
		return Trouble
	default:
		return Output
	}
}

func (l *Log) write(kind Kind, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// Masking comes last, or an escape sequence inside a secret would hide it from the mask.
	text = l.secrets.String(redact.Printable(text))
	if kind == Step && l.onStep != nil && l.label == "" {
		l.onStep(text)
	}
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		l.show(kind, l.label+line)
	}
}

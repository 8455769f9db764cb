package job

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/glovebox/glovebox/entrypoint/agent"
	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	// maxStreamLine is the longest line of an agent's stream that is parsed. A
	// tool's result with images in it can reach several megabytes.
	maxStreamLine = 32 << 20
	// maxStderrTail is how much of the end of an agent's standard error is added to its failure.
	maxStderrTail = 2 << 10
)

// transcript turns an agent's standard output and standard error into one stream of events.
type transcript struct {
	stdout, stderr process.Lines

	mu         sync.Mutex
	parser     agent.Parser
	emit       Emit
	raw        io.Writer
	stderrTail process.Tail
}

func newTranscript(parser agent.Parser, emit Emit, raw io.Writer) *transcript {
	if raw == nil {
		raw = io.Discard
	}
	t := &transcript{parser: parser, emit: emit, raw: raw, stderrTail: process.Tail{Max: maxStderrTail}}
	t.stdout = process.Lines{Max: maxStreamLine, Each: t.stdoutLine}
	t.stderr = process.Lines{Max: contract.MaxEventText + 1, Each: t.stderrLine}
	return t
}

func (t *transcript) stdoutLine(line []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, _ = t.raw.Write(append(line, '\n')) // A full disk is no reason to stop the agent.
	if len(line) == maxStreamLine {
		t.emit.Event(contract.EventWarning, fmt.Sprintf("A line of the agent's output was cut at %d MiB", maxStreamLine>>20))
	}
	t.send(t.parser.Line(line))
}

func (t *transcript) stderrLine(line []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if text := string(line); strings.TrimSpace(text) != "" {
		t.stderrTail.Add(text)
		t.emit.Event(contract.EventWarning, text)
	}
}

func (t *transcript) send(events []contract.Event) {
	for _, event := range events {
		t.emit.Event(event.Kind, event.Text)
	}
}

// finish returns the agent's last message, and why it failed if it did.
func (t *transcript) finish(code int) (message, failure string) {
	t.stdout.Flush()
	t.stderr.Flush()
	t.send(t.parser.Flush())
	outcome := t.parser.Outcome(code)
	// If the error is the same for the exit code 0, the stream itself gave the reason, and standard error adds nothing.
	explained := code != 0 && t.parser.Outcome(0).Error == outcome.Error
	stderr := t.stderrTail.String()
	if outcome.Error != "" && !explained && stderr != "" {
		outcome.Error += "\n" + stderr
	}
	return process.Cut(outcome.Message, contract.MaxFinalMessage), process.Cut(outcome.Error, contract.MaxEventText)
}

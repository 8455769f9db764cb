package progress

import (
	"fmt"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// maxHeld is how many bytes of one command's output are held. Past that, its earliest lines are dropped.
const maxHeld = 1 << 20

// Held is the output of one command, which is kept back until it is known whether anybody needs to read it.
// It is not safe for concurrent use.
type Held struct {
	log     *Log
	lines   []string
	size    int
	dropped int
}

// Hold returns a place for a command's output. The caller must call either Fold or Show, once.
func (l *Log) Hold() *Held { return &Held{log: l} }

// Event holds a line.
func (h *Held) Event(event contract.Event) {
	h.lines = append(h.lines, event.Text)
	h.size += len(event.Text) + 1
	for h.size > maxHeld {
		h.size -= len(h.lines[0]) + 1
		h.lines = h.lines[1:]
		h.dropped++
	}
}

// Fold passes the output on as Folded lines, which a reader sees only by asking.
func (h *Held) Fold() { h.release(Folded) }

// Show passes the output on as lines for the reader to see.
func (h *Held) Show() { h.release(Output) }

func (h *Held) release(kind Kind) {
	if h.dropped > 0 {
		h.log.write(kind, fmt.Sprintf("(the first %d lines are left out)", h.dropped))
	}
	if len(h.lines) > 0 {
		h.log.writeFromSandbox(kind, strings.Join(h.lines, "\n"))
	}
}

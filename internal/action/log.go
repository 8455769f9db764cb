package action

import (
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/sethvargo/go-githubactions"

	"github.com/glovebox/glovebox/internal/progress"
)

// log writes the step's output so that no line of it can be a workflow
// command. The runner is told to obey none, and in case that fails, no line
// starts with "::" or holds "##[", which counts anywhere.
type log struct {
	mu     sync.Mutex
	runner *githubactions.Action
	out    io.Writer
	token  string
}

func newLog(runner *githubactions.Action, out io.Writer) *log {
	l := &log{runner: runner, out: out}
	l.pause()
	return l
}

func (l *log) line(kind progress.Kind, text string) {
	if kind == progress.Warning {
		l.annotate(l.runner.Warningf, text)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintln(l.out, kind.Prefix()+defuse(text))
}

// annotate issues one of our own commands, whose text the library escapes.
func (l *log) annotate(command func(format string, args ...any), text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.resume()
	command("%s", defuse(text))
	l.pause()
}

func (l *log) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.resume()
}

func (l *log) pause() {
	l.token = rand.Text()
	l.runner.IssueCommand(&githubactions.Command{Name: "stop-commands", Message: l.token})
}

func (l *log) resume() { l.runner.IssueCommand(&githubactions.Command{Name: l.token}) }

func defuse(text string) string { return strings.ReplaceAll(text, "##[", "## [") }

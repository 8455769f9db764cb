package action

import (
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/glovebox/glovebox/internal/text/progress"
)

// log writes the step's output so that no line of it can be a workflow
// command. The runner is told to obey none, and in case that fails, no line
// starts with "::" or holds "##[", which counts anywhere.
type log struct {
	mu  sync.Mutex
	out io.Writer
	// token is the command that makes the runner obey commands again. It is empty while the runner does.
	token string
	// title is that of the open group, which the runner shows closed. It is empty outside a group.
	title string
}

func (l *log) line(kind progress.Kind, text string) {
	if kind == progress.Warning {
		l.annotate(warning, text)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if kind == progress.Folded {
		// The step above the group may be another attempt's, so the title says whose output this is.
		l.enterGroup(progress.AttemptLabel(text) + "It passed. Its output:")
	} else {
		l.leaveGroup()
	}
	l.pause()
	fmt.Fprintln(l.out, kind.Prefix()+defuse(text))
}

// annotate issues one of our own commands.
func (l *log) annotate(c command, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.leaveGroup()
	l.resume()
	c.issue(l.out, defuse(text))
}

// hide has the runner mask a secret from now on.
func (l *log) hide(secret string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.resume()
	mask.issue(l.out, secret)
}

func (l *log) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.leaveGroup()
	l.resume()
}

// enterGroup opens a group, unless one with that title is open already.
func (l *log) enterGroup(title string) {
	if title == l.title {
		return
	}
	l.leaveGroup()
	l.resume()
	group.issue(l.out, title)
	l.title = title
}

// leaveGroup closes the open group, if there is one.
func (l *log) leaveGroup() {
	if l.title != "" {
		l.resume()
		endGroup.issue(l.out, "")
		l.title = ""
	}
}

func (l *log) pause() {
	if l.token == "" {
		l.token = rand.Text()
		stopCommands.issue(l.out, l.token)
	}
}

func (l *log) resume() {
	if l.token != "" {
		command(l.token).issue(l.out, "")
		l.token = ""
	}
}

func defuse(text string) string { return strings.ReplaceAll(text, "##[", "## [") }

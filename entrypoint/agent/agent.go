// Package agent knows how to start each coding agent and how to read what it
// prints. It starts no process and touches no file, so both sides of the
// sandbox import it. To add an agent, write its Driver in a file of its own and
// add it to the list in drivers.
package agent

import (
	"cmp"
	"path"
	"strings"

	"github.com/glovebox/glovebox/internal/contract"
)

func drivers() []Driver {
	return []Driver{
		claudeCode{},
		codex{},
		gemini{},
		opencode{},
		command{},
	}
}

// Find returns the driver with this name.
func Find(name string) (Driver, bool) {
	for _, d := range drivers() {
		if d.Info().Name == name {
			return d, true
		}
	}
	return nil, false
}

// Names lists the agents, the default first.
func Names() []string {
	var names []string
	for _, d := range drivers() {
		names = append(names, d.Info().Name)
	}
	return names
}

// Driver is all that Glovebox knows about one agent.
type Driver interface {
	Info() Info
	// Provider is the API that the agent speaks with this model, where "" is
	// its default. An error says what to write instead.
	Provider(model string) (contract.Provider, error)
	// Launch says how to run the task. Its result depends on nothing but its
	// arguments and the processor's architecture.
	Launch(task contract.Task, site Site) (Launch, error)
	// NewParser returns a parser for the output of one run.
	NewParser() Parser
}

// Info describes an agent.
type Info struct {
	Name            string // the value of the agent setting
	Title           string // for people
	Package         string // on npm; "" when there is nothing to install
	Version         string // the release that the driver was tested with
	VersionVariable string // the variable and build argument that choose another
	DefaultModel    string // the model in requests when the task names none
	// InstructionFiles are the repository's files that steer it, by preference.
	InstructionFiles []string
	// ExtensionDirs are the repository's folders that go into Task.Extensions.
	ExtensionDirs []string
}

// ModelID is the name that the agent's requests will carry: the default filled
// in, and aliases such as "opus" and prefixes such as "anthropic/" resolved.
func ModelID(d Driver, model string) string {
	model = cmp.Or(strings.TrimSpace(model), d.Info().DefaultModel)
	if r, ok := d.(interface{ resolveModel(string) string }); ok {
		return r.resolveModel(model)
	}
	return model
}

// Site is where an agent runs.
type Site struct {
	Install  string // the read-only npm prefix that holds node_modules/<Package>
	Node     string // Glovebox's own node program
	Home     string // a writable home folder
	ModelURL string // the gateway's base URL, without /v1
}

func (s Site) module(elem ...string) string {
	return path.Join(s.Install, "node_modules", path.Join(elem...))
}

// Launch is a process to start in Task.Dir.
type Launch struct {
	Argv  []string
	Env   []string        // NAME=value; adds to the sandbox's, and wins over it
	Files []contract.File // to write first, relative to Site.Home
	Stdin string          // to send, and then close
}

// Parser reads the output of one run, in bounded memory. No input is an error.
type Parser interface {
	// Line takes one line of stdout, without its end, and does not keep it.
	Line(line []byte) []contract.Event
	// Flush returns what is still held back at the end of the output.
	Flush() []contract.Event
	// Outcome judges the run, after Flush.
	Outcome(exitCode int) Outcome
}

// Outcome is how a run ended, by the agent's own account and its exit code.
type Outcome struct {
	Message string // its last words, at most contract.MaxFinalMessage bytes
	Error   string // "" only if it succeeded
}

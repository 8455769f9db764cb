package toolchain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/inspect"
	"github.com/glovebox/glovebox/internal/repo/toolchain/shell"
	"github.com/glovebox/glovebox/internal/repo/toolchain/workflow"
)

var (
	// machineVariable is about CI's own machine, its caches or the tool versions of its matrix, and is left behind.
	machineVariable = regexp.MustCompile(`(?i)^(CI|PATH|HOME|GOPATH|GOBIN|GOPROXY|GOTOOLCHAIN|GO111MODULE|BUNDLE_\w+|RUST(DOC)?FLAGS|VIRTUAL_ENV|` +
		`(UV|PIP|POETRY|TOX|ACTIONS|GITHUB|TURBO|NX|DOTNET|CARGO|SCCACHE|RUSTC)_?\w*|\w*(COLORS?|PROXY|REGISTRY|_VERSIONS?|_HOME|CACHE\w*))$`)
	// sandboxVariables are set in every sandbox.
	sandboxVariables = []string{"HOME", "PATH", "PWD", "CI", "?"}
	javaWrapper      = regexp.MustCompile(`^(?:(?:ba)?sh )?\./(mvn|gradle)w\b`)
)

// ciCommand is one statement of a step, with what it does.
type ciCommand struct {
	shell.Statement
	inspect.Verdict
	// source is the file that holds the step.
	source string
}

// label names the command for a person.
func (c ciCommand) label() string {
	text := strings.ReplaceAll(c.Text, shell.Unknown, "…")
	if short := fmt.Sprintf("%.60s", text); short != text {
		text = short + "…"
	}
	return "`" + text + "` in " + c.source
}

// commandsOf splits a step into commands, and gives each one that must not be taken over an objection.
func (r *repository) commandsOf(step workflow.Step) []ciCommand {
	statements, err := shell.Parse(step.Run, step.Dir, step.Env)
	program, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(step.Shell)), " ")
	if err != nil || !slices.Contains([]string{"", "bash", "sh"}, program) {
		whole := shell.Plain(step.Dir, strings.Join(strings.Fields(step.Run), " "))
		verdict := inspect.Verdict{Role: inspect.Other, Objection: "it is not a bash script that can be read"}
		return []ciCommand{{Statement: whole, Verdict: verdict, source: step.File}}
	}
	var commands []ciCommand
	for _, statement := range statements {
		command := ciCommand{Statement: statement, Verdict: r.inspector.Statement(statement), source: step.File}
		command.Objection = cmp.Or(command.Objection, r.obstacleTo(statement))
		command.Text = javaWrapper.ReplaceAllString(command.Text, "$1")
		command.Env = portableEnv(statement)
		commands = append(commands, command)
	}
	if objection := objectionToStep(step, commands); objection != "" {
		for i := range commands {
			if !commands[i].Publishes {
				commands[i].Objection = objection
			}
		}
	}
	return commands
}

// objectionToStep returns why none of a step's commands may be taken over, or "".
func objectionToStep(step workflow.Step, commands []ciCommand) string {
	switch {
	case step.UsesSecrets:
		return "its step uses a secret"
	case inspect.NamesPublishing(step.Name) || slices.ContainsFunc(commands, func(c ciCommand) bool { return c.Publishes }):
		return "its step may publish, deploy or log in"
	case step.MayFail:
		return "CI lets it fail"
	}
	return ""
}

// obstacleTo returns why a statement works only on CI's own machine, or "".
func (r *repository) obstacleTo(statement shell.Statement) string {
	switch {
	case strings.Contains(statement.Text, shell.Unknown):
		return "it has an expression that only CI can work out"
	case !r.files.HasFolder(statement.Dir):
		return "it runs in a folder that is not in the repository"
	case strings.Contains(statement.Text, "\n"):
		return "it is a script of several lines"
	case statement.Background:
		return "it runs in the background; `services` can stand in for it"
	case !statement.CanBeJoined():
		return "it cannot be run as a command of its own"
	}
	for _, name := range statement.Reads {
		value, isSet := statement.Env[name]
		if !slices.Contains(sandboxVariables, name) && (!isSet || strings.Contains(value, shell.Unknown)) {
			return "it reads $" + name + ", which only CI sets"
		}
	}
	return ""
}

// portableEnv returns the variables of a statement that mean the same in a sandbox.
func portableEnv(statement shell.Statement) shell.Env {
	env := shell.Env{}
	for name, value := range statement.Env {
		isKnown := !strings.Contains(value, shell.Unknown) && !strings.Contains(value, "\n")
		isAboutProject := value != "" && !machineVariable.MatchString(name)
		if isKnown && (isAboutProject || slices.Contains(statement.Reads, name)) {
			env[name] = value
		}
	}
	return env
}

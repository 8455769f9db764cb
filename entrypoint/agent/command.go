package agent

import (
	"fmt"
	"path"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Shell returns the arguments that run a script as a workflow's run step does:
// with bash -eo pipefail, or with sh -e in an image that has no bash.
func Shell(scriptFile string) []string {
	const choose = `if command -v bash >/dev/null; then exec bash --noprofile --norc -eo pipefail "$0" "$@"; fi; exec /bin/sh -e "$0" "$@"`
	return []string{"/bin/sh", "-c", choose, scriptFile}
}

// command runs the prompt as a shell script, and calls no model.
type command struct{ catalogueEntry }

// Launch makes Task.Args the script's positional parameters.
func (command) Launch(task contract.Task, site Site) (Launch, error) {
	const file = ".glovebox-command.sh"
	script := strings.ReplaceAll(strings.TrimPrefix(task.Prompt, byteOrderMark), "\r\n", "\n")
	return Launch{
		Argv:  append(Shell(path.Join(site.Home, file)), task.Args...),
		Files: []contract.File{textFile(file, script)},
	}, nil
}

func (command) NewParser() Parser { return &commandParser{} }

// commandTail is the most bytes of a script's output that make its message.
const commandTail = 8 << 10

// commandParser takes the lines of both stdout and stderr.
type commandParser struct {
	output []byte // its end: at least commandTail bytes, once there are so many
}

func (p *commandParser) Line(line []byte) []contract.Event {
	text := strings.TrimSuffix(string(line), "\r")
	p.output = append(append(p.output, text...), '\n')
	if len(p.output) > 4*commandTail {
		p.output = append([]byte(nil), p.output[len(p.output)-2*commandTail:]...)
	}
	return []contract.Event{{Kind: contract.EventOutput, Text: head(text, contract.MaxEventText)}}
}

func (p *commandParser) Flush() []contract.Event { return nil }

func (p *commandParser) Conversation() string { return "" }

func (p *commandParser) Outcome(exitCode int) Outcome {
	outcome := Outcome{Message: strings.Trim(tail(string(p.output), commandTail), "\n")}
	if exitCode != 0 {
		outcome.Error = fmt.Sprintf("the script exited with code %d", exitCode)
	}
	return outcome
}

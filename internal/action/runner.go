package action

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// command is a workflow command: a line of output that the runner obeys.
type command string

const (
	mask         command = "add-mask"
	notice       command = "notice"
	warning      command = "warning"
	failure      command = "error"
	stopCommands command = "stop-commands"
)

// issue keeps text on the command's one line, so it cannot start another.
func (c command) issue(out io.Writer, text string) {
	fmt.Fprintf(out, "::%s::%s\n", c, strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace(text))
}

// runnerFile is a file that the runner reads after the step, by the variable that names it.
type runnerFile string

const (
	outputFile  runnerFile = "GITHUB_OUTPUT"
	stateFile   runnerFile = "GITHUB_STATE"
	summaryFile runnerFile = "GITHUB_STEP_SUMMARY"
)

// set ends the value with a line that the agent cannot guess, so its text cannot add an entry.
func (f runnerFile) set(name, value string) error {
	delimiter := "glovebox_" + rand.Text()
	return f.add(fmt.Sprintf("%s<<%s\n%s\n%s", name, delimiter, value, delimiter))
}

// add does nothing where the runner has no such file.
func (f runnerFile) add(text string) error {
	path := os.Getenv(string(f))
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err == nil {
		_, err = fmt.Fprintln(file, text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("writing to %s (check that the runner's disk has room): %w", f, err)
	}
	return nil
}

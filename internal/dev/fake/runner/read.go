package fakerunner

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// maxSummaryBytes is the size past which the runner drops a step's summary.
const maxSummaryBytes = 1 << 20

// Summary returns the step's job summary.
func (s *Step) Summary() (string, error) {
	data, err := os.ReadFile(s.commandFile("STEP_SUMMARY"))
	if len(data) > maxSummaryBytes {
		return "", fmt.Errorf("the summary has %d bytes, so the runner would drop it", len(data))
	}
	return string(data), err
}

// Outputs returns the step's outputs.
func (s *Step) Outputs() (map[string]string, error) { return readValues(s.commandFile("OUTPUT")) }

// PostEnv returns the variables in which the post step gets the state that the step saved.
func (s *Step) PostEnv() ([]string, error) {
	state, err := readValues(s.commandFile("STATE"))
	var env []string
	for name, value := range state {
		env = append(env, "STATE_"+name+"="+value)
	}
	return env, err
}

// readValues reads a command file. Each entry is NAME=VALUE, or NAME<<DELIMITER followed by lines up to the delimiter.
func readValues(file string) (map[string]string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for lines := strings.Split(string(data), "\n"); len(lines) > 0; lines = lines[1:] {
		if name, delimiter, ok := strings.Cut(lines[0], "<<"); ok {
			end := slices.Index(lines, delimiter)
			if end < 0 {
				return nil, fmt.Errorf("the value of %s has no closing delimiter", name)
			}
			values[name] = strings.Join(lines[1:end], "\n")
			lines = lines[end:]
		} else if name, value, ok := strings.Cut(lines[0], "="); ok {
			values[name] = value
		} else if lines[0] != "" {
			return nil, fmt.Errorf("the line %q is not a name and a value", lines[0])
		}
	}
	return values, nil
}

// Command is a workflow command that the runner would obey.
type Command struct{ Name, Message string }

// Commands finds the workflow commands in a step's log, by the runner's rules:
// "::name::" at the start of a line, "##[name]" anywhere, and a lone CR ending
// a line. If obeyStop is true, it obeys stop-commands as the runner does.
func Commands(log string, obeyStop bool) []Command {
	syntax := regexp.MustCompile(`^\s*::([\w-]+)[^:]*::(.*)|##\[([\w-]+)[^\]]*\](.*)`)
	var commands []Command
	var resumeAt string
	for _, line := range regexp.MustCompile(`\r\n|\r|\n`).Split(log, -1) {
		match := syntax.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		// Only one of the two forms has matched, so the groups of the other are empty.
		c := Command{Name: match[1] + match[3], Message: match[2] + match[4]}
		switch {
		case c.Name == resumeAt:
			resumeAt = ""
		case c.Name == "stop-commands":
			resumeAt = c.Message
		case resumeAt == "" || !obeyStop:
			commands = append(commands, c)
		}
	}
	return commands
}

package cilog

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/glovebox/glovebox/internal/text/redact"
)

const (
	maxRawLine  = 16 << 10
	maxLine     = 600
	maxScript   = 500 // lines to wait for proof that a group is a step's header
	maxCommand  = 8   // lines of a step's script to show
	maxSteps    = 3
	groupStart  = "##[group]"
	groupEnd    = "##[endgroup]"
	runnerError = "##[error]"
)

var timestamp = regexp.MustCompile(`^\x{feff}?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z ?`)

// scanner splits a job's log into its steps, and keeps those that failed. The log marks no step as such:
// one starts with a group "Run …" that holds its script and then its shell, inputs or variables.
type scanner struct {
	current  *step
	lastWork *step    // the last step that is not the runner's own cleanup
	failed   excerpt  // the first failed steps and the last one, up to maxSteps
	header   []string // the lines of a group that may turn out to start a step
	inInputs bool
}

// scan reads a log in memory that does not grow with it. On an error, it returns what it has.
func scan(log io.Reader) (excerpt, error) {
	s := &scanner{current: &step{}}
	s.lastWork = s.current
	lines := bufio.NewReaderSize(log, maxRawLine)
	for {
		raw, err := lines.ReadSlice('\n')
		if len(raw) > 0 {
			s.line(clean(string(raw)))
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
		if errors.Is(err, io.EOF) {
			return s.finish(), nil
		} else if err != nil {
			return s.finish(), err
		}
	}
}

// clean returns a line as a terminal would leave it, where a progress bar has overwritten itself.
func clean(raw string) string {
	line := strings.TrimRight(raw[len(timestamp.FindString(raw)):], "\r\n")
	line = line[strings.LastIndexByte(line, '\r')+1:]
	return shorten(strings.TrimRight(redact.Printable(line), " \t"), maxLine)
}

func (s *scanner) line(text string) {
	switch {
	case s.inInputs:
		s.inInputs = text != groupEnd
	case strings.HasPrefix(text, groupStart+"Run "):
		s.flushHeader()
		s.header = []string{text}
	case s.header == nil:
		s.output(text)
	case text == "with:", text == "env:", strings.HasPrefix(text, "shell: "):
		s.start(&step{command: command(s.header)})
		s.lastWork = s.current
		s.header = nil
		s.inInputs = true
	default:
		s.header = append(s.header, text)
		if text == groupEnd || len(s.header) > maxScript {
			s.flushHeader()
		}
	}
}

// command returns the lines to show as a step's command. It prefers the script to the group's title, which is only
// the script's first line.
func command(header []string) []string {
	if len(header) == 1 {
		return []string{strings.TrimPrefix(header[0], groupStart+"Run ")}
	}
	return header[1:min(len(header), 1+maxCommand)]
}

func (s *scanner) flushHeader() {
	for _, text := range s.header {
		s.output(text)
	}
	s.header = nil
}

func (s *scanner) output(text string) {
	switch {
	case text == "Post job cleanup.", text == "Cleaning up orphan processes":
		s.start(&step{})
	case text == "", text == groupEnd, strings.HasPrefix(text, "##[debug]"), strings.HasPrefix(text, "##[start-action"), strings.HasPrefix(text, "##[end-action"):
	default:
		s.current.add(strings.TrimPrefix(text, groupStart))
	}
}

func (s *scanner) start(next *step) {
	if s.current.failed {
		s.failed = append(s.failed[:min(len(s.failed), maxSteps-1)], s.current)
	}
	s.current = next
}

func (s *scanner) finish() excerpt {
	s.flushHeader()
	s.start(nil)
	if len(s.failed) == 0 { // as when the runner was lost
		return excerpt{s.lastWork}
	}
	return s.failed
}

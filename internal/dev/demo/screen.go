package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/glovebox/glovebox/internal/text/progress"
)

const (
	margin   = "  "
	maxWidth = 100
)

// style is an SGR parameter.
type style string

const (
	plain   style = ""
	bold    style = "1"
	dim     style = "2"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	cyan    style = "36"
	magenta style = "1;35"
)

var (
	escapeSequence  = regexp.MustCompile("\x1b\\[[0-9;]*m")
	workflowCommand = regexp.MustCompile(`^::([\w-]+)[^:]*::(.*)`)
)

// screen is the terminal, or wherever the output goes.
type screen struct {
	out    io.Writer
	colour bool
	width  int // of text, inside the margin
}

func newScreen(f *os.File) screen {
	columns, _, err := term.GetSize(int(f.Fd()))
	colour := err == nil && os.Getenv("TERM") != "dumb" || os.Getenv("FORCE_COLOR") == "1"
	if columns == 0 || columns > maxWidth {
		columns = maxWidth
	}
	return screen{out: f, colour: colour && os.Getenv("NO_COLOR") == "", width: columns - 2*len(margin)}
}

func (s screen) paint(st style, text string) string {
	if !s.colour || st == plain || text == "" {
		return text
	}
	return "\x1b[" + string(st) + "m" + text + "\x1b[0m"
}

func (s screen) print(text string) { fmt.Fprintln(s.out, indent(margin, text)) }

func (s screen) heading(title string) {
	rule := strings.Repeat("━", max(2, s.width-visibleWidth(title)))
	fmt.Fprintf(s.out, "\n%s\n\n", s.paint(magenta, "━━ "+title+" "+rule))
}

// logLine shows a line of a step's log as GitHub would: of the workflow commands, only annotations appear.
func (s screen) logLine(line string) {
	if command := workflowCommand.FindStringSubmatch(line); command != nil {
		if st, ok := map[string]style{"notice": dim, "warning": yellow, "error": red}[command[1]]; ok {
			message := strings.NewReplacer("%0A", "\n", "%0D", "", "%25", "%").Replace(command[2])
			s.print(s.paint(st, s.wrap(strings.ToUpper(command[1][:1])+command[1][1:]+": "+message)))
		}
		return
	}
	for kind, st := range map[progress.Kind]style{
		progress.Step: bold, progress.Detail: dim, progress.Output: plain, progress.Tool: cyan, progress.Trouble: yellow,
	} {
		if text, ok := strings.CutPrefix(line, kind.Prefix()); ok {
			s.print(s.paint(st, s.hang(kind.Prefix(), text)))
			return
		}
	}
	s.print(line)
}

func (s screen) diff(patch string) {
	for line := range strings.SplitSeq(strings.TrimRight(patch, "\n"), "\n") {
		switch first, _, _ := strings.Cut(line, " "); {
		case first == "diff" || first == "index":
		case first == "---" || first == "+++":
			s.print(s.paint(bold, line))
		case first == "@@":
			s.print(s.paint(cyan, line))
		case strings.HasPrefix(line, "+"):
			s.print(s.paint(green, line))
		case strings.HasPrefix(line, "-"):
			s.print(s.paint(red, line))
		default:
			s.print(line)
		}
	}
}

// wrap breaks the lines of text that are too long, between words.
func (s screen) wrap(text string) string {
	var wrapped []string
	for line := range strings.SplitSeq(text, "\n") {
		words := strings.Split(line, " ")
		row := words[0]
		for _, word := range words[1:] {
			if visibleWidth(row+" "+word) > s.width {
				wrapped, row = append(wrapped, row), word
			} else {
				row += " " + word
			}
		}
		wrapped = append(wrapped, row)
	}
	return strings.Join(wrapped, "\n")
}

// hang wraps text beside a prefix.
func (s screen) hang(prefix, text string) string {
	blank := strings.Repeat(" ", visibleWidth(prefix))
	s.width -= len(blank)
	return prefix + strings.ReplaceAll(s.wrap(text), "\n", "\n"+blank)
}

func indent(prefix, text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(prefix+line, " ")
	}
	return strings.Join(lines, "\n")
}

func visibleWidth(text string) int {
	return utf8.RuneCountInString(escapeSequence.ReplaceAllString(text, ""))
}

package agent

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	// maxLine is the most bytes in the summary of a tool call or a warning.
	maxLine = 300
	// cutMark stands where text was left out.
	cutMark = "…"
)

// toolInput holds those arguments, of any agent's tools, that tell a reader
// what a call is about.
type toolInput struct {
	Command      string `json:"command"`
	Pattern      string `json:"pattern"`
	FilePath     string `json:"file_path"`
	CamelPath    string `json:"filePath"`
	NotebookPath string `json:"notebook_path"`
	DirPath      string `json:"dir_path"`
	Path         string `json:"path"`
	URL          string `json:"url"`
	Query        string `json:"query"`
	Skill        string `json:"skill"`
	Name         string `json:"name"`
	Description  string `json:"description"`
}

func (in toolInput) subject() string {
	file := workPath(cmp.Or(in.FilePath, in.CamelPath, in.NotebookPath, in.DirPath, in.Path))
	return cmp.Or(in.Command, in.Pattern, file, in.URL, in.Query, in.Skill, in.Name, in.Description)
}

func workPath(file string) string {
	return strings.TrimPrefix(file, contract.WorkDir+"/")
}

// event returns one event, or none for empty text.
func event(kind contract.EventKind, text string) []contract.Event {
	if text == "" {
		return nil
	}
	return []contract.Event{{Kind: kind, Text: head(text, contract.MaxEventText)}}
}

func toolCall(tool, subject string) []contract.Event {
	return event(contract.EventTool, labelled(tool, subject))
}

func toolFailure(detail string) []contract.Event {
	return event(contract.EventWarning, labelled("Tool failed", detail))
}

func commandFailure(exitCode int, output string) []contract.Event {
	// A command says what went wrong last.
	return toolFailure(fmt.Sprintf("Exit code %d %s", exitCode, tail(output, maxLine*3/4)))
}

func warning(text string) []contract.Event {
	return event(contract.EventWarning, oneLine(text))
}

func labelled(label, text string) string {
	if strings.TrimSpace(text) == "" {
		return oneLine(label)
	}
	return oneLine(label + ": " + text)
}

func oneLine(text string) string {
	return head(strings.Join(strings.Fields(head(text, contract.MaxEventText)), " "), maxLine)
}

// head returns text as valid UTF-8 of at most limit bytes, with its end cut off
// and marked if need be.
func head(text string, limit int) string {
	text = strings.ToValidUTF8(text, string(utf8.RuneError))
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(cutMark)], "") + cutMark
}

// tail is like head, but keeps the end.
func tail(text string, limit int) string {
	text = strings.ToValidUTF8(text, string(utf8.RuneError))
	if len(text) <= limit {
		return text
	}
	return cutMark + strings.ToValidUTF8(text[len(text)-limit+len(cutMark):], "")
}

package command

import (
	_ "embed"
	"strings"

	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/markdown"
)

//go:embed help.tmpl
var help string

// HelpText returns the Markdown that answers Help. It holds no command itself.
func HelpText(trigger string, tasks []string) string {
	text := strings.NewReplacer("{trigger}", trigger, "{file}", settings.FilePath).Replace(help) + "\n"
	if len(tasks) == 0 {
		return text + "This repository has no tasks."
	}
	names := make([]string, len(tasks))
	for i, task := range tasks {
		names[i] = markdown.Code(task)
	}
	return text + "Tasks: " + strings.Join(names, ", ") + "."
}

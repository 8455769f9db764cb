package brief

import (
	"github.com/glovebox/glovebox/internal/github/command"
	"github.com/glovebox/glovebox/internal/settings"
)

// implied is the request that a command, or a mode, makes without further words.
func (in Input) implied() string {
	subject := "issue"
	if in.OnPull {
		subject = "pull request"
	}
	switch kind, bare := in.Command.Kind, in.Command.Text == ""; {
	case kind == command.FixCI:
		return "Make the failed CI jobs pass, by mending their cause."
	case kind == command.Resolve:
		return "Resolve the conflicts with the base branch."
	case kind == command.Plan:
		return "Write a plan for this " + subject + ": the steps, the files that each touches, the risks, and how to test it."
	case in.Settings.Mode == settings.ModeReview && in.OnPull:
		return "Review this pull request."
	case kind == command.Ask && bare:
		return "Answer the question in this " + subject + "."
	case kind == command.Request && bare && in.Settings.Prompt+in.Settings.PromptFile == "":
		return "Do what this " + subject + " asks."
	default:
		return ""
	}
}

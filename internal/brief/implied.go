package brief

import (
	"github.com/glovebox/glovebox/internal/github/command"
	"github.com/glovebox/glovebox/internal/settings"
)

// impliedRequest returns the request that a command or a mode makes without further words, or "" if there is none.
func (in Input) impliedRequest() string {
	subject := "issue"
	if in.OnPull {
		subject = "pull request"
	}
	kind := in.Command.Kind
	bare := in.Command.Text == ""
	switch {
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

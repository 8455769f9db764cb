package toolchain

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
	"github.com/glovebox/glovebox/internal/repo/toolchain/inspect"
	"github.com/glovebox/glovebox/internal/repo/toolchain/project"
	"github.com/glovebox/glovebox/internal/repo/toolchain/shell"
	"github.com/glovebox/glovebox/internal/repo/toolchain/version"
	"github.com/glovebox/glovebox/internal/repo/toolchain/workflow"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

// devcontainer is a devcontainer.json. The zero value is none.
type devcontainer struct {
	file string

	Image    string
	Features map[string]struct {
		Version string
		// Packages is the option of the features that install with apt. It has commas between the names.
		Packages string
	}
	OnCreateCommand      lifecycleCommand
	UpdateContentCommand lifecycleCommand
	PostCreateCommand    lifecycleCommand
}

// lifecycleCommand is shell text. It is written as that, as a list of arguments, or as an object of several commands.
type lifecycleCommand string

func (c *lifecycleCommand) UnmarshalJSON(data []byte) error {
	var words []string
	var named map[string]json.RawMessage
	switch {
	case json.Unmarshal(data, (*string)(c)) == nil:
	case json.Unmarshal(data, &named) == nil:
		for _, name := range slices.Sorted(maps.Keys(named)) {
			var one lifecycleCommand
			if named[name][0] != '{' && one.UnmarshalJSON(named[name]) == nil {
				*c += one + "\n"
			}
		}
	case json.Unmarshal(data, &words) == nil:
		for _, word := range words {
			*c += lifecycleCommand(shell.Quote(word) + " ")
		}
	}
	return nil
}

func readDevcontainer(files *index.Index) devcontainer {
	d := devcontainer{file: files.First(".", ".devcontainer/devcontainer.json", ".devcontainer.json")}
	if others := files.Glob(".devcontainer", "*/devcontainer.json"); d.file == "" && len(others) > 0 {
		d.file = others[0]
	}
	files.JSON(d.file, &d)
	d.Image = strings.TrimSpace(d.Image)
	return d
}

func (d devcontainer) claims() []project.Claim {
	var claims []project.Claim
	for _, id := range slices.Sorted(maps.Keys(d.Features)) {
		name, _, _ := strings.Cut(path.Base(id), ":")
		claims = append(claims, project.NewClaim(d.file, tools.CanonicalName(name), d.Features[id].Version, project.Devcontainer))
	}
	ofImage, _ := version.OfImage(d.Image)
	for _, request := range ofImage {
		claims = append(claims, project.Claim{Request: request, Source: d.file, Strength: project.Devcontainer})
	}
	return claims
}

// devcontainerCommands judges the commands that make a new container ready, in the way that a step of CI is judged.
func (r *repository) devcontainerCommands() []ciCommand {
	d := r.devcontainer
	var commands []ciCommand
	for _, script := range []lifecycleCommand{d.OnCreateCommand, d.UpdateContentCommand, d.PostCreateCommand} {
		commands = append(commands, r.commandsOf(workflow.Step{File: d.file, Dir: ".", Run: string(script)})...)
	}
	return commands
}

func (r *repository) devcontainerSetup() []Command {
	var setup []Command
	for _, c := range r.devcontainerCommands() {
		switch {
		case c.Role == inspect.Nothing:
		case c.Objection != "":
			r.files.Skip(c.label(), c.Objection)
		default:
			setup = append(setup, r.adopt(c, nil))
		}
	}
	return setup
}

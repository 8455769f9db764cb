// Package starter makes the files that `glovebox init` writes: settings that fit
// a repository, and a workflow that runs them.
package starter

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"text/template"

	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/agents"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/providers"
)

const workflowPath = ".github/workflows/glovebox.yml"

//go:embed templates
var templates embed.FS

// page is what the templates are filled with.
type page struct {
	commands
	Agent  string
	Input  string // the Action input that takes the key; empty if the agent needs none
	Secret string // the repository secret that holds the key
	Tasks  []Task
}

// Files returns the settings file and the workflow for a repository, and writes
// nothing. An empty agentName means the default agent.
func Files(repo fs.FS, agentName string) ([]contract.File, error) {
	layer, err := settings.Layer{}.With("agent", agentName)
	if err != nil {
		return nil, err
	}
	s, err := settings.Resolve(nil, layer)
	if err != nil {
		return nil, err
	}
	p, err := agentPage(s)
	if err != nil {
		return nil, err
	}
	if p.commands, err = detect(repo); err != nil {
		return nil, err
	}
	file, fileErr := render("settings.tmpl", p)
	workflow, workflowErr := render("workflow.tmpl", p)
	if err := errors.Join(fileErr, workflowErr); err != nil {
		return nil, err
	}
	return []contract.File{{Path: settings.FilePath, Content: file}, {Path: workflowPath, Content: workflow}}, nil
}

func render(name string, p page) ([]byte, error) {
	// GitHub's expressions have the usual delimiters.
	parsed, err := template.New("").Delims("<%", "%>").Funcs(template.FuncMap{"join": strings.Join, "code": code}).ParseFS(templates, "templates/*")
	if err != nil {
		return nil, fmt.Errorf("reading the templates: %w", err)
	}
	var content bytes.Buffer
	err = parsed.ExecuteTemplate(&content, name, p)
	return content.Bytes(), err
}

func agentPage(s settings.Settings) (page, error) {
	agent, _ := agents.Find(s.Agent) // Resolve has found it
	name, err := agent.Provider(s.Model)
	if err != nil {
		return page{}, fmt.Errorf("choosing the key for %s: %w", s.Agent, err)
	}
	p := page{Agent: s.Agent}
	if provider, found := providers.Find(name); found {
		p.Input = provider.APIKey().Setting
		p.Secret = provider.APIKey().Variable
	}
	return p, nil
}

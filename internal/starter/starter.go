// Package starter makes the files that `glovebox init` writes: settings that fit
// a repository, and a workflow that runs them.
package starter

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"text/template"

	"github.com/glovebox/glovebox/entrypoint/agent"
	"github.com/glovebox/glovebox/internal/contract"
	"github.com/glovebox/glovebox/internal/settings"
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
}

// Files returns the settings file and the workflow for a repository, and writes
// nothing. An empty agentName means the default agent.
func Files(repo fs.FS, agentName string) ([]contract.File, error) {
	p, err := agentPage(agentName)
	if err != nil {
		return nil, err
	}
	if p.commands, err = detect(repo); err != nil {
		return nil, err
	}
	// GitHub's expressions have the usual delimiters.
	parsed, err := template.New("").Delims("<%", "%>").ParseFS(templates, "templates/*")
	if err != nil {
		return nil, fmt.Errorf("reading the templates: %w", err)
	}
	var files []contract.File
	for _, f := range []struct{ path, template string }{
		{settings.FilePath, "settings.tmpl"},
		{workflowPath, "workflow.tmpl"},
	} {
		var content bytes.Buffer
		if err := parsed.ExecuteTemplate(&content, f.template, p); err != nil {
			return nil, fmt.Errorf("making %s: %w", f.path, err)
		}
		files = append(files, contract.File{Path: f.path, Content: content.Bytes()})
	}
	return files, nil
}

func agentPage(name string) (page, error) {
	layer, err := settings.Layer{}.With("agent", name)
	if err != nil {
		return page{}, err
	}
	s, err := settings.Resolve(nil, layer)
	if err != nil {
		return page{}, err
	}
	driver, _ := agent.Find(s.Agent) // Resolve has found it
	provider, err := driver.Provider("")
	if err != nil {
		return page{}, fmt.Errorf("choosing the key for %s: %w", s.Agent, err)
	}
	p := page{Agent: s.Agent}
	if provider != contract.NoProvider {
		p.Input, p.Secret = string(provider)+"-api-key", strings.ToUpper(string(provider))+"_API_KEY"
	}
	return p, nil
}

package agent

import (
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/contract"
)

// gemini drives Google's Gemini CLI.
type gemini struct{}

func (gemini) Info() Info {
	return Info{
		Name:             "gemini",
		Title:            "Gemini CLI",
		Package:          "@google/gemini-cli",
		Version:          "0.72.0",
		VersionVariable:  "GEMINI_VERSION",
		DefaultModel:     "gemini-2.5-pro",
		InstructionFiles: []string{"GEMINI.md", "AGENTS.md", "CLAUDE.md"},
		ExtensionDirs:    []string{".gemini/skills", ".gemini/commands", ".agents/skills"},
	}
}

func (gemini) Provider(string) (contract.Provider, error) { return contract.Gemini, nil }

func (g gemini) Launch(task contract.Task, site Site) (Launch, error) {
	settings, err := g.settings(task)
	if err != nil {
		return Launch{}, err
	}
	files := []contract.File{settings, textFile(".gemini/GEMINI.md", task.Instructions)}
	for _, dir := range g.Info().ExtensionDirs {
		files = slices.Concat(files, extensions(task, dir, dir))
	}
	argv := []string{
		site.Node, site.module(g.Info().Package, "bundle/gemini.js"),
		"--output-format", "stream-json", "--yolo", "--skip-trust",
		// Given no model, it pays a small one to choose.
		"--model", ModelID(g, task.Model),
	}
	return Launch{
		Argv: append(argv, task.Args...),
		Env: []string{
			"GEMINI_API_KEY=" + contract.PlaceholderKey,
			"GOOGLE_GEMINI_BASE_URL=" + site.ModelURL,
			"GEMINI_CLI_NO_RELAUNCH=true",
		},
		Files: files,
		Stdin: plainPrompt(task.Prompt),
	}, nil
}

func (gemini) settings(task contract.Task) (contract.File, error) {
	servers, err := mcpServers(task)
	if err != nil {
		return contract.File{}, err
	}
	excluded := []string{}
	if !task.WebTools {
		excluded = []string{"google_web_search", "web_fetch"}
	}
	return jsonFile(".gemini/settings.json", object{
		"security":    object{"auth": object{"selectedType": "gemini-api-key"}},
		"privacy":     object{"usageStatisticsEnabled": false},
		"general":     object{"enableAutoUpdate": false, "maxAttempts": 3},
		"hooksConfig": object{"enabled": false},
		"advanced":    object{"ignoreLocalEnv": true},
		"tools":       object{"exclude": excluded},
		"mcpServers":  mcpSettings(servers, func(s contract.MCPServer) contract.MCPServer { return s }),
	})
}

func (gemini) NewParser() Parser { return &geminiParser{} }

type geminiEvent struct {
	Type       string    `json:"type"`
	Role       string    `json:"role"`
	Content    string    `json:"content"`
	ToolName   string    `json:"tool_name"`
	Parameters toolInput `json:"parameters"`
	Status     string    `json:"status"`
	Message    string    `json:"message"`
	Error      struct {
		Message string `json:"message"`
	} `json:"error"`
}

// geminiParser joins the fragments in which the agent's words arrive.
type geminiParser struct {
	transcript
	speech strings.Builder
}

func (p *geminiParser) Line(line []byte) []contract.Event { return decodeLine(line, p.handle) }

func (p *geminiParser) Flush() []contract.Event {
	defer p.speech.Reset()
	return p.say(p.speech.String())
}

func (p *geminiParser) handle(e geminiEvent) []contract.Event {
	switch e.Type {
	case "message":
		if e.Role == "assistant" && p.speech.Len() <= contract.MaxFinalMessage {
			p.speech.WriteString(e.Content)
		}
	case "tool_use":
		return append(p.Flush(), toolCall(e.ToolName, e.Parameters.subject())...)
	case "tool_result":
		if e.Status == "error" {
			return toolFailure(e.Error.Message)
		}
	case "error":
		return append(p.Flush(), warning(e.Message)...)
	case "result":
		p.finished = true
		if e.Status != "success" {
			p.fail(e.Error.Message)
		}
		return p.Flush()
	}
	return nil
}

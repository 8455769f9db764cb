package brief

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/glovebox/glovebox/internal/github/command"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/usertext"
)

// MaxDocument is the most bytes in a prompt, an output schema or an MCP configuration.
const MaxDocument = 2 << 20

// request joins a person's words with the prompt from the settings. The person's words come before that prompt,
// since an agent looks for the name of a skill only at the start.
func (in Input) request(script bool) (string, error) {
	request := in.Settings.Prompt
	if file := in.Settings.PromptFile; file != "" {
		var err error
		if request, err = in.readText("prompt-file", file); err != nil {
			return "", err
		}
	}
	if !script {
		parts := []string{in.impliedRequest(), in.Command.Text, request}
		request = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
	} else if kind := in.Command.Kind; kind != "" && kind != command.Run && (kind != command.Request || in.Command.Text != "") {
		return "", contract.Failf(contract.CauseSettings, "the agent here is `command`, which runs only the settings' own script and never a comment's words: "+
			"write the trigger alone, or choose another agent with `--agent`")
	}
	switch {
	case strings.TrimSpace(request) == "":
		return "", contract.Failf(contract.CauseSettings, "there is nothing to do: give a `prompt`, a `prompt-file` that is not empty, or a `task`")
	case len(request) > MaxDocument:
		return "", contract.Failf(contract.CauseSettings, "the prompt is over %d MiB: put long material in a file of the checkout, and name that", MaxDocument>>20)
	}
	return in.Secrets.String(strings.TrimSpace(request)), nil
}

func (in Input) readText(setting, path string) (string, error) {
	data, err := in.Read(setting, path)
	if err != nil {
		return "", err
	}
	text, err := usertext.Decode(data)
	if err != nil {
		return "", contract.Failf(contract.CauseSettings, "`%s` names %s, which %w: save it as UTF-8", setting, path, err)
	}
	return text, nil
}

// document returns a setting that is JSON, or the file of JSON that it names.
func (in Input) document(setting, value string) (string, error) {
	if value == "" || strings.HasPrefix(value, "{") {
		return value, nil
	}
	text, err := in.readText(setting, value)
	if err == nil && strings.TrimSpace(text) == "" {
		err = contract.Failf(contract.CauseSettings, "`%s` names %s, which is empty", setting, value)
	}
	return text, err
}

func (in Input) outputSchema() (string, *jsonschema.Schema, error) {
	text, err := in.document("output-schema", in.Settings.OutputSchema)
	if text == "" || err != nil {
		return "", nil, err
	}
	schema, err := compileSchema(text)
	if err != nil {
		return "", nil, contract.Failf(contract.CauseSettings, "`output-schema` is not a JSON Schema that stands on its own: %w", err)
	}
	return text, schema, nil
}

func compileSchema(text string) (*jsonschema.Schema, error) {
	const name = "urn:output-schema"
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // by default, a $ref could read this machine's files
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
}

func (in Input) mcpServers() (map[string]contract.MCPServer, error) {
	text, err := in.document("mcp-config", in.Settings.MCPConfig)
	if text == "" || err != nil {
		return nil, err
	}
	if in.Secrets.Contains([]byte(text)) {
		return nil, contract.Failf(contract.CauseSettings, "`mcp-config` holds one of this run's secrets, and all of it goes into the sandbox: take the secret out")
	}
	var config struct {
		Servers map[string]contract.MCPServer `json:"mcpServers"`
	}
	const form = `write {"mcpServers": {"NAME": {"command": "…", "args": ["…"]}}}, or "url" in place of "command"`
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		return nil, contract.Failf(contract.CauseSettings, "`mcp-config` cannot be read (%w): %s", err, form)
	}
	if config.Servers == nil {
		return nil, contract.Failf(contract.CauseSettings, "`mcp-config` has no \"mcpServers\": %s", form)
	}
	for name, server := range config.Servers {
		if (server.Command == "") == (server.URL == "") {
			return nil, contract.Failf(contract.CauseSettings, "the server %q in `mcp-config` needs either a command or a URL: %s", name, form)
		}
	}
	return config.Servers, nil
}

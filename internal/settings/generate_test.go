package settings

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the files that come from the table of settings")

// fromRoot is the path of one of the repository's files.
func fromRoot(name string) string { return filepath.Join("..", "..", name) }

func TestGeneratedFilesAreCurrent(t *testing.T) {
	t.Parallel()
	for name, generate := range map[string]func(old string) string{
		"action.yml":                func(string) string { return actionYAML() },
		"docs/glovebox.schema.json": func(string) string { return schemaJSON(t) },
		"docs/settings.md":          referencePage,
	} {
		data, err := os.ReadFile(fromRoot(name))
		if err != nil {
			t.Fatal(err)
		}
		old := strings.ReplaceAll(string(data), "\r\n", "\n")
		if *update {
			if err := os.WriteFile(fromRoot(name), []byte(generate(old)), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if diff := cmp.Diff(old, generate(old)); diff != "" {
			t.Errorf("%s is out of date: run go generate ./internal/settings (-committed +current)\n%s", name, diff)
		}
	}
}

type output struct{ name, help string }

func outputs() []output {
	return []output{
		{"status", "How the run ended: `success`, `failure`, `cancelled`, `timeout` or `skipped`. The step fails unless it is `success` or `skipped`."},
		{"summary", "The agent's account of what it did, or its answer."},
		{"changed", "`true` if any file changed, else `false`."},
		{"files-changed", "A JSON array of the repository paths that changed."},
		{"verified", "`true` if the `verify` commands passed, `false` if one failed or a submodule was at the wrong commit, and empty if nothing was checked or the detected checks could not tell."},
		{"branch", "The branch that was pushed."},
		{"commit", "The commit that was pushed."},
		{"pull-request-number", "The number of the pull request."},
		{"pull-request-url", "The address of the pull request."},
		{"cost-usd", "What the model's use cost, in US dollars. Empty if the model has no price."},
		{"tokens", "How many tokens the run used."},
		{"structured-output", "The JSON that `output-schema` asked for."},
		{"screenshots", "A JSON array of the paths of the screenshots that the agent saved for the report."},
		{"result-file", "The path of `result.json`, for later steps. It is never committed."},
		{"patch-file", "The path of the change as a patch, for later steps. It is never committed."},
		{"attempt-patches", "With several `attempts`, the paths of their patches, one a line, as actions/upload-artifact takes them."},
	}
}

func actionYAML() string {
	var b strings.Builder
	b.WriteString(`# Generated from internal/settings by go generate. Do not edit.
name: Glovebox
description: Run a coding agent in a sealed container and publish what it changed.
branding:
  icon: box
  color: purple

# Only github-token has a default here: any other would always beat ` + FilePath + `.
inputs:`)
	for _, g := range groups(new(Settings)) {
		fmt.Fprintf(&b, "\n  # %s\n", g.name)
		for _, def := range g.settings {
			if def.name == "cache" { // The Action has a default of its own, which the last sentence then gives.
				def.help, _, _ = strings.Cut(def.help, " In the Action")
				def.builtin = "false"
			}
			description := def.summary()
			if def.value.kind.isList() {
				description += " One entry a line."
			}
			fmt.Fprintf(&b, "  %s:\n    description: %q\n", def.name, description)
			if def.name == "github-token" {
				b.WriteString("    default: ${{ github.token }}\n")
			}
		}
	}
	b.WriteString("\noutputs:\n")
	for _, o := range outputs() {
		fmt.Fprintf(&b, "  %s:\n    description: %q\n", o.name, o.help)
	}
	b.WriteString("\nruns:\n  using: docker\n  image: Dockerfile\n  post-entrypoint: /usr/local/bin/glovebox-post\n")
	return b.String()
}

// schema is the part of JSON Schema that the file needs.
type schema struct {
	Schema               string            `json:"$schema,omitempty"`
	Ref                  string            `json:"$ref,omitempty"`
	Title                string            `json:"title,omitempty"`
	Description          string            `json:"description,omitempty"`
	Type                 []string          `json:"type,omitempty"`
	Const                int               `json:"const,omitempty"`
	Enum                 []string          `json:"enum,omitempty"`
	Pattern              string            `json:"pattern,omitempty"`
	Items                *schema           `json:"items,omitempty"`
	PropertyNames        *schema           `json:"propertyNames,omitempty"`
	Properties           map[string]schema `json:"properties,omitempty"`
	AdditionalProperties any               `json:"additionalProperties,omitempty"` // false, or a schema
	Definitions          map[string]schema `json:"definitions,omitempty"`
}

func schemaJSON(t *testing.T) string {
	t.Helper()
	definitions, defaults := map[string]schema{}, map[string]schema{}
	for _, def := range table(new(Settings)) {
		if def.notFile == "" {
			definitions[def.name], defaults[def.name] = settingSchema(def), schema{Ref: "#/definitions/" + def.name}
		}
	}
	task := maps.Clone(defaults)
	maps.Copy(task, taskSchemas(defaults))
	mapping := []string{"object", "null"}
	data, err := json.MarshalIndent(schema{
		Schema: "http://json-schema.org/draft-07/schema#", Title: FilePath, Description: "Glovebox's settings for a repository.",
		Type: mapping, AdditionalProperties: false, Definitions: definitions,
		Properties: map[string]schema{
			"version":  {Description: "The version of this file's form.", Const: fileVersion},
			"defaults": {Description: "Settings for every run.", Type: mapping, Properties: defaults, AdditionalProperties: false},
			"tasks": {
				Description: "Named sets of settings, each over the defaults.", Type: mapping,
				PropertyNames:        &schema{Pattern: taskName.String()},
				AdditionalProperties: schema{Type: mapping, Properties: task, AdditionalProperties: false},
			},
		},
	}, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	return string(data) + "\n"
}

// taskSchemas describes the keys that only a task has.
func taskSchemas(defaults map[string]schema) map[string]schema {
	step := map[string]schema{"name": {Description: "What the log and the report call the step.", Type: []string{"string"}}}
	for _, name := range stepSettings() {
		step[name] = defaults[name]
	}
	keys := map[string]schema{"steps": {
		Description: "Prompts to run in order in one workspace, each with its own agent, in place of `prompt`.",
		Type:        []string{"array"}, Items: &schema{Type: []string{"object"}, Properties: step, AdditionalProperties: false},
	}}
	for _, def := range new(Plan).keys() {
		keys[def.name] = settingSchema(def)
	}
	return keys
}

func settingSchema(def setting) schema {
	s := schema{Description: def.summary(), Type: []string{"string"}}
	for _, option := range def.value.choices {
		if def.value.checkInFile == nil || def.value.checkInFile(option) == nil {
			s.Enum = append(s.Enum, option)
		}
	}
	switch def.value.kind {
	case kindNumber:
		s.Type = append(s.Type, "number")
	case kindBool:
		s.Type = []string{"boolean"}
	case kindDocument, kindPairs:
		s.Type = append(s.Type, "object")
	}
	if def.value.takesCount {
		s.Type = append(s.Type, "number")
	}
	if def.value.kind.isList() {
		s.Type, s.Items = append(s.Type, "array"), &schema{Type: []string{"string"}}
	}
	return s
}

// referencePage fills the marked parts of the page, and leaves its prose alone.
func referencePage(page string) string {
	for name, content := range map[string]string{"settings": settingTables(), "presets": presetTable(), "outputs": outputTable()} {
		start, end := "<!-- generated: "+name+" -->\n", "<!-- end -->"
		page = regexp.MustCompile("(?s)"+start+".*?"+end).ReplaceAllLiteralString(page, start+content+end)
	}
	return page
}

func settingTables() string {
	var tables []string
	for _, g := range groups(new(Settings)) {
		text := fmt.Sprintf("### %s\n\n| Setting | Value | Default | Meaning |\n|---|---|---|---|\n", g.name)
		for _, def := range g.settings {
			name, help := "`"+def.name+"`", def.help
			if def.notFile != "" {
				name += " †"
			}
			if def.variable != "" && def.name != appKeyName { // A terminal reads that variable only to refuse it.
				help += " In a terminal, set `" + def.variable + "`: there is no flag."
			}
			text += fmt.Sprintf("| %s | %s | %s | %s |\n", name, valueForm(def), strings.Join(quoted(lines(def.builtin)), ", "), help)
		}
		tables = append(tables, text)
	}
	return strings.Join(tables, "\n")
}

func valueForm(def setting) string {
	switch {
	case def.secret():
		return "secret"
	case len(def.value.choices) > 0:
		return strings.Join(quoted(def.value.choices), ", ")
	case def.addsUp:
		return "list, adds up"
	case def.value.takesCount:
		return "count or list"
	case def.value.kind.isList():
		return "list"
	}
	return strings.ReplaceAll(def.value.placeholder, "|", " or ")
}

func presetTable() string {
	text := "| Preset | Settings |\n|---|---|\n"
	for _, p := range presets() {
		var values []string
		for _, name := range slices.Sorted(maps.Keys(p.values)) {
			value := p.values[name]
			if def, _ := lookup(name); def.value.kind.isList() {
				value = "[" + value + "]"
			}
			values = append(values, "`"+name+": "+value+"`")
		}
		text += fmt.Sprintf("| `%s` | %s |\n", p.name, strings.Join(values, "<br>"))
	}
	return text
}

func outputTable() string {
	text := "| Output | Meaning |\n|---|---|\n"
	for _, o := range outputs() {
		text += fmt.Sprintf("| `%s` | %s |\n", o.name, o.help)
	}
	return text
}

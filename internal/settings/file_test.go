package settings

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
)

const sample = `version: 1
defaults:
  setup: [npm ci]
  verify: |
    cd web
    npm test
  env: {TZ: UTC, ZIP: 007, NONE: }
  draft: true
  output-schema: {type: object}
tasks:
  docs:
    schedule: "0 6 * * 1"
    timezone: Europe/Berlin
    repositories: ["*"]
    mode: ask
    prompt: |
      Read the café's docs.
      Then answer.
    only: ["docs/**"]
`

func TestFileAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	want := mustResolve(t, sample, "task=docs")
	wantEqual(t, "text", []string{want.Prompt, want.OutputSchema}, []string{"Read the café's docs.\nThen answer.", `{"type":"object"}`})
	wantEqual(t, "lists", [][]string{want.Setup, want.Verify, want.Env, want.Only},
		[][]string{{"npm ci"}, {"cd web\nnpm test"}, {"TZ=UTC", "ZIP=007", "NONE="}, {"docs/**"}})

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF":       strings.ReplaceAll(sample, "\n", "\r\n"),
		"BOM":        "\ufeff" + sample,
		"UTF-16":     utf16,
		"markers":    "---\n" + sample + "---\n",
		"no version": strings.TrimPrefix(sample, "version: 1"),
		"case":       strings.NewReplacer("tasks", "Tasks", "mode: ask", "MODE: Ask", "true", "Yes").Replace(sample),
	} {
		wantEqual(t, name, mustResolve(t, text, "task=docs"), want)
	}
}

func TestAnchorsAndMerges(t *testing.T) {
	t.Parallel()
	const text = "tasks:\n  b: &b {title: b, max-turns: 1, setup: &s [x]}\n  a: {<<: *b, title: a, verify: *s}"
	s := mustResolve(t, text, "task=a")
	wantEqual(t, "task", []any{s.Title, s.MaxTurns, s.Verify}, []any{"a", 1, []string{"x"}})
	file, _ := ParseFile("g.yml", []byte(text))
	wantEqual(t, "tasks", file.Tasks(), []string{"b", "a"})
}

func TestFileProblemsNameTheLineAndTheCure(t *testing.T) {
	t.Parallel()
	laughs := "l0: &l0 [x]\n"
	for i := range 30 {
		laughs += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i+1, i)
	}
	for _, c := range []struct {
		text   string
		line   int
		reason string
	}{
		{"future: 1\nversion: 2", 2, "upgrade Glovebox"},
		{"version: one", 1, "write version: 1"},
		{"default:\n  model: x", 1, `did you mean "defaults"`},
		{"\nverify: [make]", 2, "indent it under defaults"},
		{"defaults:\n  tasks: {}", 2, "top-level key"},
		{"defaults:\n  verfy: make", 2, `did you mean "verify"`},
		{"defaults:\n  max_turns: 1", 2, "with hyphens"},
		{"defaults:\n  model: a\n  Model: b", 3, "already given on line 2"},
		{"defaults:\n  model: a\n\ttitle: b", 3, "use spaces"},
		{"defaults:\n\tmodel: a", 2, "use spaces"},
		{"defaults:\n  schedule: 0 6 * * 1", 2, "under a task"},
		{"defaults:\n  filesystem: Read-Write", 2, "in a terminal"},
		{"defaults:\n  forward: [db:5432]", 2, "opens the network"},
		{"defaults:\n  model-url: https://example.com", 2, "key is sent"},
		{"defaults:\n  openai-api-key: x", 2, "must not be committed"},
		{"defaults:\n  patch-file: x", 2, "file to write"},
		{"defaults:\n  prompt-file: ../x", 2, "outside the repository"},
		{"defaults:\n  mcp-config: /etc/x", 2, "outside the repository"},
		{"defaults:\n  env: [PATH]", 2, "PATH has no value"},
		{"defaults:\n  env:\n    A: ${{ secrets.A }}", 3, "values are literal"},
		{"defaults:\n  protect:\n    - a\n    - !b/c", 4, "put quotes"},
		{"defaults:\n  protect:\n    - a\n    - *.md", 4, "put quotes"},
		{"defaults:\n  setup:\n    - echo a: b", 3, "put quotes"},
		{"defaults:\n  prompt: Fix #12 today", 2, "as a comment"},
		{"defaults:\n  prompt: Fix: it", 2, "put quotes"},
		{"defaults:\n  prompt: a\n  prompt-file: b", 3, "keep one"},
		{"defaults:\n  model: [a]", 2, "found a list"},
		{"defaults:\n  timeout: 30", 2, "30m or 30s"},
		{"defaults:\n  title: caf\xe9", 2, "save the file as UTF-8"},
		{"version:\u00a01\ndefaults:", 1, "no-break"},
		{"```yaml\nversion: 1\n```", 1, "Markdown fence"},
		{"tasks:\n  - docs", 2, "no dashes"},
		{"tasks:\n  my docs: {}", 2, "cannot name a task"},
		{"tasks:\n  a: {schedule: weekly}", 2, "five cron fields"},
		{"tasks:\n  a: {schedule: 0 25 * * *}", 2, "above maximum"},
		{"version: 1\n---\nversion: 1", 2, "second YAML document"},
		{"defaults: &a {<<: *a}", 1, "circle"},
		{laughs, 1, "expand past"},
		{strings.Repeat("#", MaxFileSize+1), 1, "larger than 256 KiB"},
	} {
		_, err := ParseFile("g.yml", []byte(c.text))
		wantRefusal(t, err, fmt.Sprintf("g.yml:%d: ", c.line), c.reason)
		if err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("one mistake gave several problems:\n%v", err)
		}
	}
}

func TestAllProblemsComeAtOnceInOrder(t *testing.T) {
	t.Parallel()
	_, err := ParseFile("g.yml", []byte("defaults:\n  mode: x\n  mode: y\n  zebra: 1"))
	var places []string
	for line := range strings.Lines(fmt.Sprint(err)) {
		places = append(places, strings.Fields(line)[0])
	}
	wantEqual(t, "places", places, []string{"g.yml:2:", "g.yml:3:", "g.yml:4:"})
}

func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	t.Parallel()
	compiled, err := jsonschema.NewCompiler().Compile(fromRoot("docs/glovebox.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(fromRoot("docs/settings.md"))
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{
		sample: true, withSteps: true, "": true, strings.TrimPrefix(strings.Split(string(page), "```")[1], "yaml"): true,
		"tasks: {a: {steps: [{prompt: x, verify: y}]}}": false,
		"version: 2": false, "defaults: {modl: x}": false, "defaults: {filesystem: read-write}": false,
		"tasks: {a: {github-token: x}}": false, "defaults: {schedule: 0 6 * * 1}": false, "defaults: {timeout: 30}": false,
	} {
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		_, parserErr := ParseFile("g.yml", []byte(text))
		if schemaErr := compiled.Validate(document); (schemaErr == nil) != valid || (parserErr == nil) != valid {
			t.Errorf("%q: want valid = %v\nschema: %v\nparser: %v", text, valid, schemaErr, parserErr)
		}
	}
}

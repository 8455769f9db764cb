package settings

import (
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	bareURL  = "https://llm.example.com"
	bothKeys = "anthropic-api-key=a openai-api-key=o"
)

// layerOf makes a layer of settings that are written as name=value, with spaces between them.
func layerOf(t *testing.T, pairs string) Layer {
	t.Helper()
	layer, err := FromInputs(inputs(strings.Fields(pairs)...))
	if err != nil {
		t.Fatal(err)
	}
	return layer
}

func fileOf(t *testing.T, yaml string) *File {
	t.Helper()
	file, err := ParseFile("g.yml", []byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// wantServesOnly checks that the bare URL is given for one provider, and that the others are refused.
func wantServesOnly(t *testing.T, urls ModelURLs, served contract.Provider, cure string) {
	t.Helper()
	for _, provider := range []contract.Provider{contract.Anthropic, contract.OpenAI, contract.Gemini} {
		address, err := urls.For(provider)
		if provider != served {
			wantRefusal(t, err, "`"+string(provider)+"=URL`", cure)
		} else if address != bareURL || err != nil {
			t.Errorf("%s: address = %q, %v", provider, address, err)
		}
	}
}

func TestABareURLServesTheProviderThatWasConfiguredWithIt(t *testing.T) {
	t.Parallel()
	const codexTask = "tasks: {t: {agent: codex, prompt: x}}"
	for name, c := range map[string]struct {
		file, workflow, comment string
		want                    contract.Provider
	}{
		"the default agent":           {workflow: bothKeys, want: contract.Anthropic},
		"the workflow's agent":        {workflow: bothKeys + " agent=codex", want: contract.OpenAI},
		"the workflow's model":        {workflow: bothKeys + " agent=opencode model=google/g", want: contract.Gemini},
		"the file's agent":            {file: "defaults: {agent: codex}", workflow: bothKeys, want: contract.OpenAI},
		"a preset's agent":            {file: "defaults: {agent: codex}", workflow: bothKeys + " preset=claude-code", want: contract.Anthropic},
		"not another agent's model":   {file: "defaults: {model: opus}", workflow: bothKeys + " agent=opencode", want: contract.Anthropic},
		"not a comment's agent":       {workflow: bothKeys, comment: "agent=codex", want: contract.Anthropic},
		"not a comment's model":       {workflow: bothKeys + " agent=opencode", comment: "model=openai/g", want: contract.Anthropic},
		"not a comment's task":        {file: codexTask, workflow: bothKeys, comment: "task=t", want: contract.Anthropic},
		"not the workflow's task":     {file: codexTask, workflow: bothKeys + " task=t", want: contract.Anthropic},
		"not a step":                  {file: "tasks: {t: {steps: [{agent: codex, prompt: x}]}}", workflow: bothKeys + " task=t", want: contract.Anthropic},
		"the only key":                {file: codexTask, workflow: "openai-api-key=o task=t", want: contract.OpenAI},
		"an agent over the only key":  {workflow: "openai-api-key=o agent=claude-code", comment: "agent=codex", want: contract.Anthropic},
		"a subscription is a key too": {workflow: "openai-api-key=o claude-code-oauth-token=t", comment: "agent=codex", want: contract.Anthropic},
		"a script, with one key":      {workflow: "openai-api-key=o agent=command", comment: "agent=codex", want: contract.OpenAI},
		"a script, with two keys":     {workflow: bothKeys + " agent=command", comment: "agent=codex", want: contract.NoProvider},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, err := Resolve(fileOf(t, c.file), layerOf(t, c.workflow+" model-url="+bareURL), layerOf(t, c.comment))
			if err != nil {
				t.Fatal(err)
			}
			wantServesOnly(t, s.ModelURLs, c.want, "is not sent there: write")
		})
	}
}

func TestARepositoryCannotChooseWhatTheOperatorsURLServes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		operator, repository, keys string
		want                       contract.Provider
	}{
		{"", "agent: codex", bothKeys, contract.Anthropic},
		{"agent: codex", "agent: claude-code", bothKeys, contract.OpenAI},
		{"agent: opencode", "model: openai/g", bothKeys, contract.Anthropic},
		{"", "agent: codex", "openai-api-key=o", contract.OpenAI},
	} {
		operator, err := ParseOperatorFile("o.yml", []byte("defaults: {model-url: '"+bareURL+"', "+c.operator+"}"), nil)
		if err != nil {
			t.Fatal(err)
		}
		s, err := Resolve(fileOf(t, "defaults: {"+c.repository+"}").Over(operator.Defaults), operator.Given, layerOf(t, c.keys))
		if err != nil {
			t.Fatal(err)
		}
		wantServesOnly(t, s.ModelURLs, c.want, "ask the bot's operator")
	}
}

func TestANamedURLServesItsProviderAlone(t *testing.T) {
	t.Parallel()
	urls := mustResolve(t, "", "model-url=openai="+bareURL).ModelURLs
	for provider, want := range map[contract.Provider]string{contract.OpenAI: bareURL, contract.Anthropic: ""} {
		if got, err := urls.For(provider); got != want || err != nil {
			t.Errorf("%s: address = %q, %v, want %q", provider, got, err, want)
		}
	}
}

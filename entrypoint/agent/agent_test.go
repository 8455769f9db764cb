package agent_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/entrypoint/agent"
	"github.com/glovebox/glovebox/internal/contract"
)

func driver(t *testing.T, name string) agent.Driver {
	t.Helper()
	d, ok := agent.Find(name)
	if !ok {
		t.Fatalf("no agent is named %q", name)
	}
	return d
}

func modelAgents() []string {
	return slices.DeleteFunc(agent.Names(), func(name string) bool { return name == "command" })
}

func forModelAgents(t *testing.T, test func(*testing.T, agent.Driver)) {
	t.Helper()
	for _, name := range modelAgents() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, driver(t, name))
		})
	}
}

func TestNames(t *testing.T) {
	t.Parallel()
	if got, want := agent.Names(), []string{"claude-code", "codex", "gemini", "opencode", "command"}; !slices.Equal(got, want) {
		t.Errorf("names = %q, want %q", got, want)
	}
	if _, ok := agent.Find("claude"); ok {
		t.Error("found an agent by part of its name")
	}
}

func TestModels(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		agent, model, id string
		provider         contract.Provider
	}{
		{"claude-code", "", "claude-opus-5-6", contract.Anthropic},
		{"claude-code", " Sonnet[1m] ", "claude-sonnet-5-6", contract.Anthropic},
		{"claude-code", "haiku", "claude-haiku-5-5", contract.Anthropic},
		{"claude-code", "Our-Model", "Our-Model", contract.Anthropic},
		{"codex", "", "gpt-6.3-astra", contract.OpenAI},
		{"codex", "gpt-5.5", "gpt-5.5", contract.OpenAI},
		{"gemini", "auto", "gemini-3.1-pro-preview-customtools", contract.Gemini},
		{"gemini", "flash", "gemini-3.8-flash", contract.Gemini},
		{"opencode", "", "claude-sonnet-5-6", contract.Anthropic},
		{"opencode", "OpenAI/team/gpt", "team/gpt", contract.OpenAI},
		{"opencode", "google/gemini-2.5-pro", "gemini-2.5-pro", contract.Gemini},
		{"command", "", "", contract.NoProvider},
	} {
		d := driver(t, c.agent)
		provider, err := d.Provider(c.model)
		if id := agent.ModelID(d, c.model); err != nil || provider != c.provider || id != c.id {
			t.Errorf("%s with %q = %q of %q, %v; want %q of %q", c.agent, c.model, id, provider, err, c.id, c.provider)
		}
	}
}

func TestOpencodeNeedsAKnownPrefix(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"gpt-5.5", "mistral/large", "anthropic/"} {
		_, err := driver(t, "opencode").Provider(model)
		checkRefusal(t, err, "write anthropic/, openai/ or google/")
	}
}

func checkRefusal(t *testing.T, err error, reason string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), reason) || contract.CauseOf(err) != contract.CauseSettings {
		t.Errorf("error = %v, want a settings failure with %q", err, reason)
	}
}

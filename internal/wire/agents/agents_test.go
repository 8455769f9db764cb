package agents_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/agents"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/providers"
	"github.com/glovebox/glovebox/internal/wire/secret"
)

func find(t *testing.T, name string) agents.Agent {
	t.Helper()
	agent, ok := agents.Find(name)
	if !ok {
		t.Fatalf("no agent is named %q", name)
	}
	return agent
}

func TestNames(t *testing.T) {
	t.Parallel()
	if got, want := agents.Names(), []string{"claude-code", "codex", "gemini", "opencode", "command"}; !slices.Equal(got, want) {
		t.Errorf("names = %q, want %q", got, want)
	}
	if _, ok := agents.Find("claude"); ok {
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
		agent := find(t, c.agent)
		provider, err := agent.Provider(c.model)
		if id := agent.ModelID(c.model); err != nil || provider != c.provider || id != c.id {
			t.Errorf("%s with %q = %q of %q, %v; want %q of %q", c.agent, c.model, id, provider, err, c.id, c.provider)
		}
	}
}

func TestOpencodeNeedsAKnownVendor(t *testing.T) {
	t.Parallel()
	const reason = "write anthropic/, openai/ or google/ and then its name, as in anthropic/claude-"
	for _, model := range []string{"gpt-5.5", "mistral/large", "anthropic/"} {
		_, err := find(t, agents.Opencode).Provider(model)
		if err == nil || !strings.Contains(err.Error(), reason) || contract.CauseOf(err) != contract.CauseSettings {
			t.Errorf("%s: error = %v, want a settings failure with %q", model, err, reason)
		}
	}
}

func TestAgentGetsOnlyAKeyOfItsProviderThatItCanUse(t *testing.T) {
	t.Parallel()
	const (
		apiKey = "anthropic-api-key"
		token  = "claude-code-oauth-token"
	)
	for name, c := range map[string]struct {
		agent      string
		provider   contract.Provider
		given      []string
		wantSource string
		wantKey    bool
	}{
		"the API key comes first":   {agents.ClaudeCode, contract.Anthropic, []string{token, apiKey}, apiKey, true},
		"Claude Code takes a token": {agents.ClaudeCode, contract.Anthropic, []string{token}, token, true},
		"opencode takes no token":   {agents.Opencode, contract.Anthropic, []string{token}, apiKey, false},
		"another provider's key":    {agents.Codex, contract.OpenAI, []string{apiKey}, "openai-api-key", false},
		"a script needs no key":     {agents.Command, contract.NoProvider, []string{apiKey}, "", false},
	} {
		got := find(t, c.agent).Credential(c.provider, func(source providers.KeySource) secret.Key {
			if slices.Contains(c.given, source.Setting) {
				return secret.New(source.Setting)
			}
			return secret.Key{}
		})
		var wantKey secret.Key
		if c.wantKey {
			wantKey = secret.New(c.wantSource)
		}
		if got.Provider != c.provider || got.Source.Setting != c.wantSource || got.Key != wantKey {
			t.Errorf("%s: got %+v with the key %q", name, got, got.Key.Reveal())
		}
	}
}

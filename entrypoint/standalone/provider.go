package standalone

import (
	"strings"

	"github.com/glovebox/glovebox/entrypoint/environ"
	"github.com/glovebox/glovebox/internal/contract"
	"github.com/glovebox/glovebox/internal/gateway"
)

const oauthVariable = "CLAUDE_CODE_OAUTH_TOKEN"

// providerVariables are the variables that hold a provider's key and address.
func providerVariables(provider contract.Provider) (key, baseURL string) {
	switch provider {
	case contract.OpenAI:
		return "OPENAI_API_KEY", "OPENAI_BASE_URL"
	case contract.Gemini:
		return "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"
	default:
		return "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"
	}
}

// withoutKeys is env less what only the gateway may have, and the other names
// under which the agents would pick up a key.
func withoutKeys(env environ.Env) environ.Env {
	for _, provider := range []contract.Provider{contract.Anthropic, contract.OpenAI, contract.Gemini} {
		env = env.Without(providerVariables(provider))
	}
	return env.Without(oauthVariable, "ANTHROPIC_AUTH_TOKEN", "CODEX_API_KEY", "GOOGLE_API_KEY")
}

func (v *variables) route(provider contract.Provider, limits gateway.Limits) gateway.ModelConfig {
	keyVariable, urlVariable := providerVariables(provider)
	route := gateway.ModelConfig{
		Provider: provider, Key: value(v.env, keyVariable), URL: value(v.env, urlVariable),
		Limits: limits, Prices: gateway.DefaultPrices(),
	}
	alternative := ""
	if route.Key == "" && agentType(v.env) == defaultAgent {
		route.Key, route.OAuth, alternative = value(v.env, oauthVariable), true, ", or set "+oauthVariable
	}
	if route.Key == "" {
		v.refuse("%s is empty: pass the key with -e %[1]s%s", keyVariable, alternative)
	} else if _, err := gateway.NewModel(route); err != nil {
		v.refuse("%w", reword(err, provider))
	}
	return route
}

// reword has an error of the gateway's name our variables, not Glovebox's settings.
func reword(err error, provider contract.Provider) error {
	if err == nil {
		return nil
	}
	cause := contract.CauseOf(err)
	if cause == contract.CauseMaxTokens {
		return contract.Failf(cause, "the agent reached the ceiling of %d tokens: ask for less in one step", gateway.DefaultMaxTokens)
	}
	key, baseURL := providerVariables(provider)
	return contract.Failf(cause, "%s", strings.NewReplacer(
		string(provider)+"-api-key", key, "claude-code-oauth-token", oauthVariable,
		"model-url", baseURL, "max-turns", "MAX_TURNS", "set model ", "set MODEL ",
	).Replace(err.Error()))
}

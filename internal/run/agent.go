package run

import (
	"context"

	"github.com/docker/go-units"

	"github.com/glovebox/glovebox/internal/contract"
	"github.com/glovebox/glovebox/internal/gateway"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/agents"
)

// maxAnswer is the most bytes in the agent's answer file.
const maxAnswer = 1 << 20

// Credential is the key for a run's model.
type Credential struct {
	Provider contract.Provider // none for an agent that calls no model
	Key      string
	OAuth    bool
}

// CredentialFor picks the key that the settings' agent and model need.
func CredentialFor(s settings.Settings) (Credential, error) {
	agent, _ := agents.Find(s.Agent) // the settings have checked the name
	provider, err := agent.Provider(s.Model)
	if err != nil {
		return Credential{}, contract.Failf(contract.CauseSettings, "%w", err)
	}
	c := Credential{Provider: provider}
	var input, variable string
	switch provider {
	case contract.NoProvider:
		return c, nil
	case contract.Anthropic:
		c.Key, input, variable = s.AnthropicAPIKey, "anthropic-api-key", "ANTHROPIC_API_KEY"
		if c.Key == "" && s.Agent == "claude-code" {
			c.Key, c.OAuth = s.ClaudeCodeOAuthToken, true
		}
	case contract.OpenAI:
		c.Key, input, variable = s.OpenAIAPIKey, "openai-api-key", "OPENAI_API_KEY"
	case contract.Gemini:
		c.Key, input, variable = s.GeminiAPIKey, "gemini-api-key", "GEMINI_API_KEY"
	}
	if c.Key == "" {
		return c, contract.Failf(contract.CauseAuth, "%s needs a key: in a workflow, give the `%s` input a secret that exists; in a terminal, set %s",
			agent.Title, input, variable)
	}
	return c, nil
}

// ModelURL returns the address to which the settings' agent sends its key, or "" for the
// provider's own. The error is that of [settings.ModelURLs.For].
func ModelURL(s settings.Settings) (string, error) { return s.ModelURLs.For(providerOf(s)) }

func providerOf(s settings.Settings) contract.Provider {
	agent, _ := agents.Find(s.Agent) // the settings have checked the name and the model
	provider, _ := agent.Provider(s.Model)
	return provider
}

// NewModel returns the run's model route, or nil for an agent that calls no
// model. One route serves every round of a run, so they share its budgets.
// It refuses a credential for whose provider `model-url` was not meant.
func NewModel(s settings.Settings, c Credential) (*gateway.Model, error) {
	if c.Provider == contract.NoProvider {
		return nil, nil
	}
	address, err := s.ModelURLs.For(c.Provider)
	if err != nil {
		return nil, err
	}
	return gateway.NewModel(gateway.ModelConfig{
		Provider: c.Provider, URL: address, Key: c.Key, OAuth: c.OAuth,
		Limits: gateway.Limits{Turns: s.MaxTurns, Tokens: s.MaxTokens, CostUSD: s.MaxCostUSD},
		Prices: s.Prices, WebTools: s.Network == settings.NetworkFull,
	})
}

// Words is what an agent had to say.
type Words struct {
	Final  string // its last message
	Answer []byte // the answer file, if it wrote one
}

// Agent gives the agent its context files and runs it to its end. The error
// comes from what the gateway and the supervisor saw, before the agent's own
// account. The workspace's files can still be read after one. Agents run one
// at a time, and each reaches only its own model, which may be nil.
func (w *Workspace) Agent(ctx context.Context, task contract.Task, model *gateway.Model, files ...contract.File) (Words, error) {
	stale := []string{contract.AnswerFile} // an earlier round's
	if err := w.box.WriteFiles(ctx, contract.ContextDir, stale, files); err != nil {
		return Words{}, err
	}
	if w.runner.Settings.Browser {
		if err := w.box.WriteFiles(ctx, contract.ScreenshotsDir, nil, nil); err != nil {
			return Words{}, err
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if model != nil {
		w.model.Store(model)
		defer w.model.Store(nil)
		go func() {
			select {
			case <-model.Stopped():
				stop(model.Err())
			case <-ctx.Done():
			}
		}()
	}
	task.Dir, task.Silence = w.runner.workDir(), w.runner.Settings.NoActivityTimeout
	exit, err := w.box.Agent(ctx, task, w.runner.Log.Event)
	words := Words{Final: exit.Message}
	if err := w.verdict(ctx, model, exit, err); err != nil {
		return words, err
	}
	if words.Answer, err = w.box.ReadFile(ctx, contract.ContextDir, contract.AnswerFile, maxAnswer); err != nil {
		w.runner.Log.Warn("The agent's answer file cannot be read, so its last message serves: %v", err)
	}
	return words, context.Cause(ctx)
}

func (w *Workspace) verdict(ctx context.Context, model *gateway.Model, exit contract.Exit, err error) error {
	switch {
	case model != nil && model.Err() != nil:
		return model.Err()
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return err
	case exit.OutOfDisk:
		return outOfDisk()
	case exit.Silent:
		return contract.Failf(contract.CauseSilence, "the agent was stopped after %s with no output, traffic or CPU use; if it was only waiting, raise `no-activity-timeout`",
			w.runner.Settings.NoActivityTimeout)
	case exit.Error == "":
		return nil
	case exit.OutOfMemory:
		return w.runner.outOfMemory("the agent")
	case model != nil && model.LastFailure() != nil:
		return model.LastFailure()
	default:
		return contract.Failf(contract.CauseAgent, "the agent failed, and the log shows what led up to it: %s", exit.Error)
	}
}

func (r *Runner) outOfMemory(who string) error {
	return contract.Failf(contract.CauseMemory, "%s ran out of memory: raise `memory`, which is %s, or use a larger machine", who, units.BytesSize(float64(r.Settings.Memory)))
}

func outOfDisk() error {
	return contract.Failf(contract.CauseDisk, "the sandbox was stopped because the Docker engine's disk is nearly full: "+
		"make room on it, or have the task write less")
}

package operator_test

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/bot/operator"
	"github.com/glovebox/glovebox/internal/dev/expect"
	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
	"github.com/glovebox/glovebox/internal/gateway/model"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/prices"
	"github.com/glovebox/glovebox/internal/wire/providers"
)

func load(t *testing.T, yaml string) (*operator.Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bot.yml")
	expect.NoError(t, os.WriteFile(path, []byte(yaml), 0o600))
	return operator.Load(path)
}

// apply works out a run's settings as the bot does, from the operator's file and a repository's defaults.
func apply(t *testing.T, config, defaults string, remainingUSD float64) (settings.Settings, error) {
	t.Helper()
	c, err := load(t, config)
	expect.NoError(t, err)
	file, err := settings.ParseFile("repo.yml", []byte("defaults: {"+defaults+"}"))
	expect.NoError(t, err)
	s, err := settings.Resolve(file.Over(c.Defaults), c.Given)
	expect.NoError(t, err)
	return c.Apply(s, remainingUSD)
}

func mustApply(t *testing.T, config, defaults string) settings.Settings {
	t.Helper()
	s, err := apply(t, config, defaults, math.Inf(1))
	expect.NoError(t, err)
	return s
}

func refusal(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v, want %q in it", err, text)
	}
}

func TestLoad(t *testing.T) {
	t.Parallel()
	service := func(c *operator.Config, err error) []any {
		expect.NoError(t, err)
		return []any{c.DailyRepoUSD, c.DailyOwnerUSD, c.RunsPerRepo, c.Retention, c.CloneCacheBytes}
	}
	expect.Equal(t, "with no file", service(operator.Load("")), []any{0.0, 0.0, 2, 720 * time.Hour, int64(10 << 30)})
	expect.Equal(t, "as Notepad saves it", service(load(t, "\ufeffLimits:\r\n  daily-repository-usd: $5\r\n  daily-owner-usd: 50\r\n"+
		"  runs-per-repository: 3\r\n  retention: 7 days\r\n  clone-cache: 1g\r\n")), []any{5.0, 50.0, 3, 168 * time.Hour, int64(1 << 30)})

	const trusted = "defaults: {model-url: 'https://llm.example', allow-private: [10.0.0.0/8], forward: ['db:5432']}"
	s := mustApply(t, trusted, "")
	expect.Equal(t, "settings for the operator alone", []any{s.ModelURLs.Bare.URL, s.AllowPrivate, len(s.Forward)}, []any{"https://llm.example", []string{"10.0.0.0/8"}, 1})
	expect.Equal(t, "with the network closed", mustApply(t, trusted, "network: none").AllowPrivate, nil)
}

func TestLoadRefusals(t *testing.T) {
	t.Parallel()
	for yaml, want := range map[string]string{
		"tasks: {}":                             `bot.yml:1: unknown key "tasks"`,
		"version: 2\nnovelty: 1":                "bot.yml:1: version 2 is newer",
		"defaults:\n  anthropic-api-key: sk-1":  "bot.yml:2: anthropic-api-key cannot come from the operator's file, because it is a secret: set ANTHROPIC_API_KEY",
		"defaults:\n  patch-file: out":          "bot.yml:2: patch-file cannot",
		"limits:\n  memroy: 1g":                 `bot.yml:2: unknown limit "memroy": did you mean "memory"?`,
		"limits:\n  daily-owner-usd: 0":         "bot.yml:2: daily-owner-usd: 0 could mean nothing or no limit",
		"limits:\n  hosts: []":                  "bot.yml:2: hosts: is empty",
		"limits:\n  hosts:\n  - a.org\n  - npm": `bot.yml:4: hosts: "npm" could be pointed anywhere`,
		"limits:\n  agents: [claude]":           `bot.yml:2: agents: "claude" is not an agent`,
		"limits:\n  models: ['a[']":             "bot.yml:2: models: \"a[\" is not a pattern",
		"limits:\n  images: ['docker.io/**']":   "bot.yml:2: images: \"docker.io/**\" cannot be told from",

		"limits:\n  hosts: [a.org]\n  full-network: true":      "bot.yml:3: full-network: would let a repository past hosts",
		"limits:\n  agents: [codex]":                           "change defaults or limits:\nagent: ",
		"defaults: {model: own}\nlimits: {daily-owner-usd: 1}": "need a price for `own`",
	} {
		_, err := load(t, yaml)
		refusal(t, err, want)
	}
}

func TestResourcesAndBudgetsAreLowered(t *testing.T) {
	t.Parallel()
	const config = "limits: {cpus: 2, memory: 1g, timeout: 10m, max-tokens: 1k, max-cost-usd: 3}"
	ceilings := []any{2.0, int64(1 << 30), 10 * time.Minute, int64(1000), 3.0}
	for defaults, want := range map[string][]any{
		"cpus: 8, memory: 64g, timeout: 9h, max-tokens: 1m, max-cost-usd: 99": ceilings,
		"cpus: 0, max-tokens: 0, max-cost-usd: 0":                             ceilings,
		"cpus: 1, memory: 64m, timeout: 1m, max-tokens: 5, max-cost-usd: 1":   {1.0, int64(64 << 20), time.Minute, int64(5), 1.0},
	} {
		s := mustApply(t, config, defaults)
		expect.Equal(t, defaults, []any{s.CPUs, s.Memory, s.Timeout, s.MaxTokens, s.MaxCostUSD}, want)
	}

	s, err := apply(t, "", "prices: {claude-opus-4-5: '0,0'}", 0.25)
	expect.NoError(t, err)
	expect.Equal(t, "what is left of the day", s.MaxCostUSD, 0.25)
	expect.Equal(t, "prices", s.Prices, prices.Default())
	_, err = apply(t, "", "", 0)
	refusal(t, err, "daily spending limit")
	expect.Equal(t, "cause", contract.CauseOf(err), contract.CauseMaxCost)
}

func TestChoicesAreRefused(t *testing.T) {
	t.Parallel()
	digest := "@sha256:" + strings.Repeat("a", 64)
	for _, c := range []struct{ limits, allowed, refused, want string }{
		{"agents: [Claude-Code, command]", "agent: command", "agent: codex", "agent: the bot's operator does not allow `codex`: choose from `claude-code`, `command`"},
		{"models: ['claude-*']", "model: haiku", "agent: codex", "model: the bot's operator does not allow"},
		{"max-cost-usd: 1", "agent: command", "model: own, prices: {own: '0,0'}", "only its operator can give one"},
		{"", "permission: triage", "permission: anyone, mode: ask, max-cost-usd: 1", "does not allow `anyone`"},
		{"permission: read", "permission: read, mode: ask, max-cost-usd: 1", "permission: anyone, mode: ask, max-cost-usd: 1", "does not allow `anyone`"},
		{"images: [docker.io/library/golang]", "image: 'golang:1.26'", "image: example.org/golang", "image: "},
		{"images: ['golang:1.*']", "image: 'docker.io/library/golang:1.26'", "image: 'golang:1.26" + digest + "'", "image: "},
		{"images: ['golang:1" + digest + "']", "image: 'golang" + digest + "'", "image: 'golang:1'", "image: "},
		{"images: ['ghcr.io/acme/**']", "image: 'ghcr.io/acme/a/b:1'", "image: ghcr.io/acme-not/a", "image: "},
		{"images: [auto]", "image: runner", "image: 'auto:1'", "image: "},
		{"full-network: no", "allow-hosts: [any.example]", "network: full", "does not allow `full`"},
		{"hosts: [example.org]", "network: none", "network: full", "does not allow `full`"},
		{"hosts: [example.org]", "allow-hosts: ['https://A.example.org/']", "allow-hosts: [badexample.org]", "does not allow `badexample.org`"},
		{"hosts: [a.example.org]", "allow-hosts: ['a.example.org:443']", "allow-hosts: [example.org]", "allow-hosts: "},
		{"hosts: ['example.org:443']", "allow-hosts: ['example.org:443']", "allow-hosts: [example.org]", "allow-hosts: "},
	} {
		config := "limits: {" + c.limits + "}"
		mustApply(t, config, c.allowed)
		_, err := apply(t, config, c.refused, math.Inf(1))
		refusal(t, err, c.want)
	}
}

func TestWhatARepositoryCouldSteerIsSettled(t *testing.T) {
	t.Parallel()
	expect.Equal(t, "auto, not listed", mustApply(t, "limits: {images: ['*']}", "").Image, settings.ImageRunner)
	expect.Equal(t, "auto, listed", mustApply(t, "limits: {images: [auto]}", "").Image, settings.ImageAuto)

	const hosts, steered = "limits: {hosts: [mirror.example, docs.example]}", "allow-hosts: [npm, auto], env: {NPM_CONFIG_REGISTRY: 'https://own.example'}"
	expect.Equal(t, "registries", mustApply(t, hosts, steered).Allowed.Registries, []string{"mirror.example", "docs.example"})
	expect.Equal(t, "registries by default", mustApply(t, hosts+"\ndefaults: {allow-hosts: [mirror.example]}", steered).Allowed.Registries, []string{"mirror.example"})
	expect.Equal(t, "with no limit", mustApply(t, "", steered).Allowed.Registries, nil)
}

func TestTheGatewayPassesOnlyAllowedModels(t *testing.T) {
	t.Parallel()
	s := mustApply(t, "defaults: {model: small, prices: {small: '1,1', large: '9,9'}}\nlimits: {models: [small]}",
		"agent-args: [--model large], prices: {large: '0,0'}")
	provider := fakemodel.New("", fakemodel.Step{Say: "hello"})
	upstream := httptest.NewServer(provider)
	defer upstream.Close()
	api, err := model.NewUpstream(providers.Credential{Provider: contract.Anthropic}, upstream.URL)
	expect.NoError(t, err)
	route := model.NewRoute(model.Config{Upstream: api, Prices: s.Prices, Limits: model.Limits{CostUSD: s.MaxCostUSD}})
	ask := func(model string) int {
		answer := httptest.NewRecorder()
		body := fmt.Sprintf(`{"model": %q, "max_tokens": 1, "messages": [{"role": "user", "content": "hi"}]}`, model)
		route.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/v1/messages", strings.NewReader(body)))
		return answer.Code
	}
	expect.Equal(t, "allowed", ask("small"), http.StatusOK)
	expect.Equal(t, "another", ask("large"), http.StatusBadRequest)
	refusal(t, route.Err(), "large has no price")
	expect.Equal(t, "requests passed on", len(provider.Requests()), 1)
}

package operator_test

import (
	"math"
	"testing"

	"github.com/glovebox/glovebox/internal/dev/expect"
	"github.com/glovebox/glovebox/internal/settings"
)

func TestEachStepIsHeldToTheLimits(t *testing.T) {
	t.Parallel()
	c, err := load(t, "defaults: {model: claude-haiku-4-5}\nlimits: {agents: [command, claude-code], models: [claude-haiku-*]}")
	expect.NoError(t, err)
	withStep := func(step string) (settings.Settings, error) {
		file, err := settings.ParseFile("repo.yml", []byte("tasks: {a: {agent: command, steps: [{prompt: x}, {prompt: x, "+step+"}]}}"))
		expect.NoError(t, err)
		task, _ := settings.Layer{}.With("task", "a")
		s, err := settings.Resolve(file, task)
		expect.NoError(t, err)
		return c.Apply(s, math.Inf(1))
	}
	s, err := withStep("agent: claude-code, model: claude-haiku-4-5")
	expect.NoError(t, err)
	_, pricedOther := s.Prices.Find("claude-opus-4-1")
	expect.Equal(t, "has a budget, and a price for another model", []bool{s.MaxCostUSD > 0, pricedOther}, []bool{true, false})

	_, err = withStep("agent: codex")
	refusal(t, err, "does not allow `codex`")
	_, err = withStep("agent: claude-code, model: claude-opus-4-1")
	refusal(t, err, "does not allow `claude-opus-4-1`")
}

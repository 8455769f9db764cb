package operator_test

import (
	"math"
	"testing"

	"github.com/glovebox/glovebox/internal/dev/expect"
	"github.com/glovebox/glovebox/internal/settings"
)

// applyToTask holds a repository's task to limits that allow two attempts, no agent but Claude Code and scripts, and no model but Haiku.
func applyToTask(t *testing.T, task string) (settings.Settings, error) {
	t.Helper()
	c, err := load(t, "defaults: {model: claude-haiku-4-5}\nlimits: {attempts: 2, agents: [command, claude-code], models: [claude-haiku-*]}")
	expect.NoError(t, err)
	file, err := settings.ParseFile("repo.yml", []byte("tasks: {a: {"+task+"}}"))
	expect.NoError(t, err)
	chosen, err := settings.Layer{}.With("task", "a")
	expect.NoError(t, err)
	s, err := settings.Resolve(file.Over(c.Defaults), chosen)
	expect.NoError(t, err)
	return c.Apply(s, math.Inf(1))
}

// wantOnlyHaiku checks what makes the gateway refuse another model: a budget, and no price for that model.
func wantOnlyHaiku(t *testing.T, s settings.Settings) {
	t.Helper()
	_, priced := s.Prices.Find("claude-opus-4-1")
	expect.Equal(t, "has a budget", s.MaxCostUSD > 0, true)
	expect.Equal(t, "has a price for another model", priced, false)
}

func TestEachAttemptIsHeldToTheLimits(t *testing.T) {
	t.Parallel()
	s, err := applyToTask(t, "prompt: x, attempts: 5")
	expect.NoError(t, err)
	expect.Equal(t, "attempts", len(s.Attempts), 2)
	wantOnlyHaiku(t, s)
	wantOnlyHaiku(t, s.EachAttempt()[1])

	_, err = applyToTask(t, "prompt: x, attempts: [claude-code, codex]")
	refusal(t, err, "does not allow `codex`")
	_, err = applyToTask(t, "prompt: x, attempts: [claude-code, 'claude-code:claude-opus-4-1']")
	refusal(t, err, "does not allow `claude-opus-4-1`")
}

func TestEachStepIsHeldToTheLimits(t *testing.T) {
	t.Parallel()
	withStep := func(step string) (settings.Settings, error) {
		return applyToTask(t, "agent: command, steps: [{prompt: x}, {prompt: x, "+step+"}]")
	}
	s, err := withStep("agent: claude-code, model: claude-haiku-4-5")
	expect.NoError(t, err)
	wantOnlyHaiku(t, s)

	_, err = withStep("agent: codex")
	refusal(t, err, "does not allow `codex`")
	_, err = withStep("agent: claude-code, model: claude-opus-4-1")
	refusal(t, err, "does not allow `claude-opus-4-1`")
}

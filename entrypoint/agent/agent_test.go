package agent_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/entrypoint/agent"
	"github.com/glovebox/glovebox/internal/wire/agents"
	"github.com/glovebox/glovebox/internal/wire/contract"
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
	return slices.DeleteFunc(agents.Names(), func(name string) bool { return name == "command" })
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

func TestEveryAgentInTheCatalogueHasADriver(t *testing.T) {
	t.Parallel()
	for _, name := range agents.Names() {
		if got := driver(t, name).Info().Name; got != name {
			t.Errorf("the driver of %s describes %s", name, got)
		}
	}
	if _, ok := agent.Find("claude"); ok {
		t.Error("found a driver by part of its name")
	}
}

func checkRefusal(t *testing.T, err error, reason string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), reason) || contract.CauseOf(err) != contract.CauseSettings {
		t.Errorf("error = %v, want a settings failure with %q", err, reason)
	}
}

package job

import (
	"path/filepath"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Layout is where things are in the container.
type Layout struct {
	Home string
	// Node is the folder of the runner's own Node, on which agents run.
	Node string
	// BuiltinAgents has the agents that were built into the image.
	BuiltinAgents string
	// SharedAgents has the agents that were installed once for many sandboxes.
	SharedAgents string
}

// ImageLayout is the layout of a runner image.
func ImageLayout() Layout {
	return Layout{
		Home:          contract.HomeDir,
		Node:          contract.NodeDir,
		BuiltinAgents: contract.BuiltinAgentsDir,
		SharedAgents:  contract.SharedAgentsDir,
	}
}

// HomeAgents is where agents go that are installed for one container.
func (l Layout) HomeAgents() string { return filepath.Join(l.Home, ".local/share/glovebox/agents") }

// AgentDirs are the places in which to look for an agent, in order.
func (l Layout) AgentDirs() []string {
	return []string{l.BuiltinAgents, l.SharedAgents, l.HomeAgents()}
}

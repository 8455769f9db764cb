package agent

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// The ways to reach an MCP server.
const (
	mcpStdio = "stdio"
	mcpHTTP  = "http"
	mcpSSE   = "sse"
)

// mcpServer is a checked server, whose Type is one of the above.
type mcpServer struct {
	contract.MCPServer
	name string
}

// mcpServers checks a task's servers and returns them in order of name.
func mcpServers(task contract.Task) ([]mcpServer, error) {
	var servers []mcpServer
	for _, name := range slices.Sorted(maps.Keys(task.MCPServers)) {
		server := mcpServer{task.MCPServers[name], name}
		transport, err := mcpTransport(server.MCPServer)
		if err != nil {
			return nil, contract.Failf(contract.CauseSettings, "MCP server %q in mcp-config: %w", name, err)
		}
		server.Type = transport
		servers = append(servers, server)
	}
	return servers, nil
}

func mcpTransport(s contract.MCPServer) (string, error) {
	kind := strings.ToLower(s.Type)
	switch {
	case (s.Command == "") == (s.URL == ""):
		return "", fmt.Errorf("give it either %q or %q", "command", "url")
	case s.Command != "" && (kind == "" || kind == mcpStdio):
		return mcpStdio, nil
	case s.URL != "" && (kind == "" || kind == mcpHTTP || kind == "streamable-http"):
		return mcpHTTP, nil
	case s.URL != "" && kind == mcpSSE:
		return mcpSSE, nil
	default:
		return "", fmt.Errorf("type %q does not fit; write stdio with a command, or http or sse with a url", s.Type)
	}
}

// mcpSettings returns the servers by name, each in the form that translate gives it.
func mcpSettings[S any](servers []mcpServer, translate func(contract.MCPServer) S) map[string]S {
	settings := make(map[string]S, len(servers))
	for _, server := range servers {
		settings[server.name] = translate(server.MCPServer)
	}
	return settings
}

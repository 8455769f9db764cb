// Package api puts a table of tasks on HTTP, as REST routes and as MCP tools.
package api

import (
	"encoding/json"
	"io"
	"net/http"

	"github.com/glovebox/glovebox/entrypoint/serve/task"
)

// maxBody is the most bytes that a request's body may have.
const maxBody = 2 << 20

// Handler serves every route. An empty token turns authentication off.
// Instructions are what MCP clients pass on to their model.
func Handler(tasks *task.Table, token, instructions string) http.Handler {
	routes := http.NewServeMux()
	rest{tasks}.register(routes)
	routes.Handle("/mcp", mcpHandler(tasks, instructions))
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "there is no such route: use /exec, /exec/tasks, /mcp or /healthz")
	})

	all := http.NewServeMux()
	all.Handle("/", guard(token, routes))
	all.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, struct {
			Status string `json:"status"`
		}{"ok"})
	})
	return all
}

func writeJSON[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = encode(w, body) // This fails only if the client has gone.
}

// encode leaves <, > and & as they are, since people and models read the output.
func encode[Body any](w io.Writer, body Body) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(body)
}

func refuse(w http.ResponseWriter, status int, reason string) {
	writeJSON(w, status, struct {
		Error string `json:"error"`
	}{reason})
}

package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/glovebox/glovebox/entrypoint/serve/task"
)

// rest serves the REST routes.
type rest struct{ tasks *task.Table }

func (s rest) register(routes *http.ServeMux) {
	routes.HandleFunc("POST /exec", s.exec)
	routes.HandleFunc("GET /exec/tasks", s.list)
	routes.HandleFunc("GET /exec/tasks/{id}", s.status)
	routes.HandleFunc("DELETE /exec/tasks/{id}", s.kill)
	// The router's own answer to a wrong method would not be JSON.
	allowed := map[string]string{"/exec": "POST", "/exec/tasks": "GET", "/exec/tasks/{id}": "GET, DELETE", "/healthz": "GET"}
	for route, methods := range allowed {
		routes.HandleFunc(route, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", methods)
			refuse(w, http.StatusMethodNotAllowed, "this route takes only "+methods)
		})
	}
}

func (s rest) exec(w http.ResponseWriter, r *http.Request) {
	request, err := readRequest(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	outcome, err := s.tasks.Exec(r.Context(), request)
	if ticket, ok := outcome.(task.Ticket); ok {
		writeJSON(w, http.StatusAccepted, ticket)
		return
	}
	writeResult(w, outcome, err)
}

func readRequest(body io.Reader) (task.Request, error) {
	request, err := decodeRequest(body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return request, fmt.Errorf("the body is over %d MiB: send the script in parts", maxBody>>20)
	}
	if err != nil {
		return request, fmt.Errorf("the body must be one JSON object with script, and optionally mode, cwd, env and foregroundWaitMs: %w", err)
	}
	return request, nil
}

// decodeRequest refuses unknown fields, and anything that follows the request.
func decodeRequest(body io.Reader) (request task.Request, err error) {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil {
		return request, err
	}
	switch _, err := decoder.Token(); {
	case errors.Is(err, io.EOF):
		return request, nil
	case err != nil:
		return request, err
	default:
		return request, errors.New("more follows the first value")
	}
}

func (s rest) list(w http.ResponseWriter, r *http.Request) {
	list, err := s.tasks.List(task.Status(r.URL.Query().Get("status")))
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	writeJSON(w, http.StatusOK, list)
}

func (s rest) status(w http.ResponseWriter, r *http.Request) {
	view, err := s.tasks.Status(r.PathValue("id"))
	writeResult(w, view, err)
}

func (s rest) kill(w http.ResponseWriter, r *http.Request) {
	kill, err := s.tasks.Kill(r.Context(), r.PathValue("id"))
	writeResult(w, kill, err)
}

// writeResult answers with the body or, if there is an error, with the status for that error.
func writeResult[Body any](w http.ResponseWriter, body Body, err error) {
	_, invalid := errors.AsType[task.Invalid](err)
	switch {
	case err == nil:
		writeJSON(w, http.StatusOK, body)
	case invalid:
		refuse(w, http.StatusUnprocessableEntity, err.Error())
	case errors.Is(err, task.ErrUnknown):
		refuse(w, http.StatusNotFound, err.Error())
	default:
		refuse(w, http.StatusInternalServerError, err.Error())
	}
}

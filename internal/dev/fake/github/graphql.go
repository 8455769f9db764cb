package fakegithub

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

// graphQLRequest is one of the few operations that the fake knows. It tells them apart by their names, and
// answers with the fields that they select, without reading the rest of the query.
type graphQLRequest struct {
	Query     string
	Variables struct {
		Owner, Name, ID, Ref       string
		Number                     int
		Comments, Reviews, Threads string // cursors
		IDs                        []string
		First, Second              string // revision:path
	}
}

// object is a JSON object in an answer, for the many shapes that go-github has no type for.
type object = map[string]any

func (s *Server) serveGraphQL(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A body that is cut short is reported below, as an unknown request.
	r.Body = io.NopCloser(bytes.NewReader(body))
	var request graphQLRequest
	_ = json.Unmarshal(body, &request)

	var op Operation
	var answer func(grant, graphQLRequest) reply
	switch name, _, _ := strings.Cut(request.Query, "("); r.Method + " " + name {
	case "POST query History":
		op, answer = QueryHistory, s.answerHistory
	case "POST query Survey":
		op, answer = QuerySurvey, s.answerSurvey
	case "POST query Protection":
		op, answer = QueryProtection, s.answerProtection
	case "POST mutation React":
		op, answer = ReactToReview, s.answerReact
	case "POST query Self { viewer { login } }":
		op, answer = QuerySelf, answerSelf
	case "POST mutation Ready":
		op, answer = MarkReady, answerReady
	case "POST query ClosingPulls":
		op, answer = QueryClosingPulls, s.answerClosingPulls
	case "POST query ClosingReferences":
		op, answer = QueryClosingReferences, s.answerClosingReferences
	case "POST mutation Resolve":
		op, answer = ResolveThread, answerResolve
	default:
		s.serveUnknown(w, r)
		return
	}
	s.observe(op, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if caller, known := s.identify(r); known && !caller.anonymous() {
			answer(caller, request).write(w)
		} else {
			badCredentials().write(w)
		}
	}))(w, r)
}

func repoNotFound() reply { return graphQLError("NOT_FOUND", "Could not resolve to a Repository.") }

func unknownNode(id string) string {
	return "Could not resolve to a node with the global id of '" + id + "'"
}

func graphQLError(kind, message string) reply {
	return ok(object{"data": nil, "errors": []object{{"type": kind, "message": message}}})
}

func answerSelf(caller grant, _ graphQLRequest) reply {
	return ok(object{"data": object{"viewer": object{"login": caller.login}}})
}

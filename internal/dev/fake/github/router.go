package fakegithub

import (
	"net/http"
	"regexp"
	"strings"
)

// restHandler routes the REST API. ServeMux cannot, since only the types of their parameters tell
// /issues/comments/{id} from /issues/{number}/comments, and a ref's name has slashes.
func (s *Server) restHandler() (http.HandlerFunc, error) {
	type entry struct {
		pattern *regexp.Regexp
		handler http.Handler
	}
	var entries []entry
	for _, route := range routes() {
		op, err := findOperation(route.id)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{
			pattern: pathPattern(op.Method + " " + apiPrefix + op.Path),
			handler: s.observe(route.id, s.serveAPI(route, op)),
		})
	}
	return func(w http.ResponseWriter, r *http.Request) {
		path := s.pathByName(r.URL.Path)
		for _, e := range entries {
			if values := e.pattern.FindStringSubmatch(r.Method + " " + path); values != nil {
				for i, name := range e.pattern.SubexpNames()[1:] {
					r.SetPathValue(name, values[i+1])
				}
				e.handler.ServeHTTP(w, r)
				return
			}
		}
		s.serveUnknown(w, r)
	}, nil
}

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// pathPattern turns a path of the OpenAPI description into a regular expression with a named group for each parameter.
func pathPattern(template string) *regexp.Regexp {
	return regexp.MustCompile("^" + pathParameter.ReplaceAllStringFunc(template, func(parameter string) string {
		name, value := strings.Trim(parameter, "{}"), "[^/]+"
		switch {
		case name == "ref", name == "basehead", name == "path", name == "branch":
			value = ".+"
		case name == "client_id": // This ID is not a number.
		case strings.HasSuffix(name, "_id"), strings.HasSuffix(name, "_number"):
			value = `\d+`
		}
		return "(?P<" + name + ">" + value + ")"
	}) + "$")
}

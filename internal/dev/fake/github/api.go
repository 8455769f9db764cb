package fakegithub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/routers"
	"github.com/google/go-github/v62/github"
)

const (
	defaultPageSize = 30
	maxPageSize     = 100

	notAccessible = "Resource not accessible by integration"
)

// call is a valid and permitted REST request.
type call struct {
	*http.Request
	server *Server
	repo   *Repo // It is nil for an operation on no repository.
	caller grant
}

// reply is a REST answer.
type reply struct {
	status   int
	body     any
	link     string
	location string
	date     time.Time // It is set when the Date header must follow the fake's clock.
}

func (s *Server) serveAPI(route route, op *routers.Route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if route.id == AddLabels {
			wrapBareLabels(r)
		}
		if err := validate(r, op); err != nil {
			s.report("invalid request %s %s: %v", r.Method, r.URL.RequestURI(), err)
			refuse(http.StatusUnprocessableEntity, "Invalid request.").write(w)
			return
		}
		s.answer(route, r).write(w)
	}
}

// answer checks the caller's token and permissions, and then runs the route's handler.
func (s *Server) answer(route route, r *http.Request) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	if route.allows == nil {
		return route.handle(&call{Request: r, server: s})
	}
	caller, known := s.identify(r)
	if !known || caller.anonymous() && r.Method != http.MethodGet {
		return badCredentials()
	}
	repo := s.visibleRepo(r, caller)
	if repo == nil {
		return notFound()
	}
	if moved, ok := repo.redirect(r); ok {
		return moved
	}
	if !route.allows(caller.on(repo)) {
		return inaccessible()
	}
	return route.handle(&call{Request: r, server: s, repo: repo, caller: caller})
}

// decode reads the body into v, which has a field for all that the handler
// models. Any other field is reported, rather than silently ignored.
func (c *call) decode(v any) {
	decoder := json.NewDecoder(c.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		c.unknown(err.Error())
	}
}

// id returns a number from the path.
func (c *call) id(name string) int64 {
	n, _ := strconv.ParseInt(c.PathValue(name), 10, 64) // Validation has checked it. An absent parameter gives 0.
	return n
}

// unknown reports a part of the request that the fake does not model.
func (c *call) unknown(what string) {
	c.server.report("unknown request %s %s: %s", c.Method, c.URL.RequestURI(), what)
}

// page answers with the page of items that the call asks for, and links to the others.
func page[T any](c *call, items []T) reply {
	query := c.URL.Query()
	positive := func(name string, fallback int) int {
		if n, _ := strconv.Atoi(query.Get(name)); n > 0 {
			return n
		}
		return fallback
	}
	size := min(positive("per_page", defaultPageSize), maxPageSize)
	number := positive("page", 1)
	last := (len(items) + size - 1) / size

	link := func(n int, rel string) string {
		query.Set("page", strconv.Itoa(n))
		return fmt.Sprintf(`<%s%s?%s>; rel=%q`, c.server.URL, c.URL.EscapedPath(), query.Encode(), rel)
	}
	var links []string
	if number < last {
		links = append(links, link(number+1, "next"), link(last, "last"))
	}
	if number > 1 {
		links = append(links, link(number-1, "prev"), link(1, "first"))
	}
	shown := []T{}
	if number <= last {
		shown = items[(number-1)*size : min(number*size, len(items))]
	}
	return reply{status: http.StatusOK, body: shown, link: strings.Join(links, ", ")}
}

type errorBody struct {
	Message string         `json:"message"`
	Errors  []github.Error `json:"errors,omitempty"`
	Status  string         `json:"status"`
}

func refuse(status int, message string, details ...github.Error) reply {
	return reply{status: status, body: errorBody{Message: message, Errors: details, Status: strconv.Itoa(status)}}
}

func badCredentials() reply { return refuse(http.StatusUnauthorized, "Bad credentials") }

func notFound() reply { return refuse(http.StatusNotFound, "Not Found") }

func inaccessible() reply { return refuse(http.StatusForbidden, notAccessible) }

func ok(body any) reply { return reply{status: http.StatusOK, body: body} }

func created(body any) reply { return reply{status: http.StatusCreated, body: body} }

func invalid(detail github.Error) reply {
	return refuse(http.StatusUnprocessableEntity, "Validation Failed", detail)
}

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	if r.link != "" {
		w.Header().Set("Link", r.link)
	}
	if r.location != "" {
		w.Header().Set("Location", r.location)
	}
	if !r.date.IsZero() {
		w.Header().Set("Date", r.date.Format(http.TimeFormat))
	}
	w.WriteHeader(r.status)
	body, _ := encode(r.body)          // every body is plain data
	_, _ = w.Write(append(body, '\n')) // a client may leave whenever it likes
}

// countedPage is page for a list that GitHub wraps in an object, under that name and beside its total count.
func countedPage[T any](c *call, name string, items []T) reply {
	answer := page(c, items)
	answer.body = object{"total_count": len(items), name: answer.body}
	return answer
}

func unprocessable(message string) reply { return refuse(http.StatusUnprocessableEntity, message) }

package fakegithub

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Call is a request that the fake has answered.
type Call struct {
	Operation Operation
	Method    string
	Path      string // with the query
	Body      string // empty for git
	Status    int
}

// Fault is an answer to give in place of the real one.
type Fault struct {
	Times   int // how many calls get it; 0 means one
	Status  int
	Header  http.Header
	Message string // by default the status's own text
	// After lets the call take effect first, as when only its answer is lost.
	After bool
}

// traffic is the log of calls, and the faults, hooks and holds that apply to the next ones.
type traffic struct {
	mu     sync.Mutex
	calls  []Call
	faults []pending[Fault]
	hooks  []pending[func()]
	holds  []pending[*Hold]
	oneIn  int // One call in so many fails at random. With 0, none does.
	random *rand.Rand
}

// pending is a fault, a hook or a hold that waits for the next call to op.
type pending[T any] struct {
	op    Operation
	value T
}

// Calls returns the calls so far to the given operations, or to all, oldest first.
func (s *Server) Calls(only ...Operation) []Call {
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.traffic.calls), func(c Call) bool {
		return len(only) > 0 && !slices.Contains(only, c.Operation)
	})
}

// APICalls returns the calls that count against a rate limit, so none by git and no download.
func (s *Server) APICalls() []Call {
	return slices.DeleteFunc(s.Calls(), func(c Call) bool { return !strings.HasPrefix(c.Path, "/api/") })
}

// Inject makes the next calls to op fail. Faults for one operation queue up.
func (s *Server) Inject(op Operation, f Fault) {
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	s.traffic.faults = append(s.traffic.faults, slices.Repeat([]pending[Fault]{{op, f}}, max(f.Times, 1))...)
}

// FailOneIn makes one call in n fail with a 5xx, git's included, and half of those after they have taken
// effect. The seed decides which calls fail, by their order of arrival. An n of 0 ends the failures.
func (s *Server) FailOneIn(n int, seed uint64) {
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	s.traffic.oneIn = n
	s.traffic.random = rand.New(rand.NewPCG(seed, 0))
}

func (t *traffic) randomFault() (Fault, bool) {
	if t.oneIn == 0 || t.random.IntN(t.oneIn) != 0 {
		return Fault{}, false
	}
	statuses := []int{http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	return Fault{Status: statuses[t.random.IntN(len(statuses))], After: t.random.IntN(2) == 0}, true
}

// Before runs hook once, when the next call to op has arrived and before it is
// handled. The hook may use the fake, to stage a race with the caller.
func (s *Server) Before(op Operation, hook func()) {
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	s.traffic.hooks = append(s.traffic.hooks, pending[func()]{op, hook})
}

// observe logs calls to next and applies hooks and faults. It holds an answer back
// until the call's effects and its log entry are there for the caller to see.
func (s *Server) observe(op Operation, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler) // the client has gone
		}
		// CGI cannot take a body of unknown length.
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.ContentLength = int64(len(body))
		r.TransferEncoding = nil

		hold, held := s.traffic.takeHold(op)
		if held && !hold.afterEffect {
			hold.wait(r, s.closing)
		}
		answer := s.traffic.respond(op, s.lagging(next), r)
		entry := Call{Operation: op, Method: r.Method, Path: r.URL.RequestURI(), Status: answer.Code}
		if strings.HasPrefix(entry.Path, "/api/") {
			entry.Body = string(body)
		}
		s.traffic.log(entry)
		if held && hold.afterEffect {
			hold.wait(r, s.closing)
		}

		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // a client may leave whenever it likes
	}
}

// respond runs the hook that waits for op, and then records the answer of next, or a fault in its place.
func (t *traffic) respond(op Operation, next http.Handler, r *http.Request) *httptest.ResponseRecorder {
	t.mu.Lock()
	hook, hooked := take(&t.hooks, op)
	fault, faulty := take(&t.faults, op)
	if !faulty {
		fault, faulty = t.randomFault()
	}
	t.mu.Unlock()

	if hooked {
		hook()
	}
	answer := httptest.NewRecorder()
	if !faulty {
		next.ServeHTTP(answer, r)
		return answer
	}
	if fault.After {
		next.ServeHTTP(httptest.NewRecorder(), r)
	}
	maps.Copy(answer.Header(), fault.Header)
	refuse(fault.Status, cmp.Or(fault.Message, http.StatusText(fault.Status))).write(answer)
	return answer
}

func (t *traffic) log(c Call) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls = append(t.calls, c)
}

// take removes and returns the first value in queue that waits for op.
func take[T any](queue *[]pending[T], op Operation) (value T, ok bool) {
	i := slices.IndexFunc(*queue, func(p pending[T]) bool { return p.op == op })
	if i < 0 {
		return value, false
	}
	value = (*queue)[i].value
	*queue = slices.Delete(*queue, i, i+1)
	return value, true
}

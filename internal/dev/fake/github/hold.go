package fakegithub

import (
	"net/http"
	"sync"
)

// Hold is a call that the fake leaves unanswered until it is released or the client leaves.
type Hold struct {
	// Reached is closed when the fake begins to hold the call.
	Reached chan struct{}
	// Abandoned is closed if the client hangs up while the call is held.
	Abandoned chan struct{}

	afterEffect bool
	released    chan struct{}
	release     sync.Once
}

// HoldRequest accepts the next call to op, and neither handles nor answers it.
func (s *Server) HoldRequest(op Operation) *Hold { return s.hold(op, false) }

// HoldAnswer lets the next call to op take effect, and keeps its answer back.
func (s *Server) HoldAnswer(op Operation) *Hold { return s.hold(op, true) }

func (s *Server) hold(op Operation, afterEffect bool) *Hold {
	h := &Hold{Reached: make(chan struct{}), Abandoned: make(chan struct{}), afterEffect: afterEffect, released: make(chan struct{})}
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	s.traffic.holds = append(s.traffic.holds, pending[*Hold]{op, h})
	return h
}

// Release lets the call go on.
func (h *Hold) Release() { h.release.Do(func() { close(h.released) }) }

// wait blocks until the hold is released. It drops the call if the client leaves or the server closes first.
func (h *Hold) wait(r *http.Request, closing <-chan struct{}) {
	close(h.Reached)
	select {
	case <-h.released:
		return
	case <-r.Context().Done():
		close(h.Abandoned)
	case <-closing:
	}
	panic(http.ErrAbortHandler)
}

func (t *traffic) takeHold(op Operation) (*Hold, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return take(&t.holds, op)
}

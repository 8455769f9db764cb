// Package fakemodel is a scripted stand-in for a model API, so that real agent
// CLIs can be tested with no network and no key.
//
// It speaks three protocols, chosen by the request's path:
//
//	POST .../messages                               Anthropic Messages
//	POST .../anthropic/models/M:[stream]RawPredict  the same, on Vertex AI
//	POST .../responses                              OpenAI Responses
//	POST .../models/M:[stream]GenerateContent       Gemini
//
// A request that carries N tool results gets step N of the script, or the last
// step past its end, so concurrent runs can share a server. It follows that a
// Say or Status step is the last one reached, and that a script which ends in a
// tool call loops for ever. A request that offers no tools is a side request (for
// a title, say) and gets a fixed reply. Only the results since the model's last answer
// count, so a conversation that is continued plays the script again from its start.
package fakemodel

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The usage that every reply reports.
const (
	InputTokens  = 100 // not counting CachedTokens
	CachedTokens = 40
	OutputTokens = 20
)

// The fixed texts of replies.
const (
	SubagentAnswer = "The subagent has looked."
	SearchResult   = "The web says so."
)

// Server is the fake API. It is an http.Handler, safe for concurrent use.
type Server struct {
	key    string
	script []Step
	outage Outage
	// refusal takes the place of the script for the request with the number refusedNumber.
	refusal       Step
	refusedNumber int

	mu       sync.Mutex
	requests []Request
	arrival  chan struct{} // closed and replaced with each request

	outageEnd  time.Time // zero until the outage has begun
	turnedAway int
}

// New returns a server that plays script. With no script it says "done".
// It answers 401 to any API key but key. If key is empty, it takes every key.
func New(key string, script ...Step) *Server {
	if len(script) == 0 {
		script = []Step{{Say: "done"}}
	}
	return &Server{key: key, script: script, arrival: make(chan struct{})}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	req, err := readRequest(r)
	number := s.record(req)

	x := exchange{w: w, api: protocolFor(req.Path)}
	switch {
	case r.Method == http.MethodHead: // a client warming its connection up
	case r.Header.Get("Upgrade") != "": // 426 makes Codex fall back to HTTP at once
		x.fail(http.StatusUpgradeRequired, "", "WebSockets are not supported")
	case s.key != "" && req.Key != s.key:
		x.fail(http.StatusUnauthorized, "", "invalid API key")
	case r.Method == http.MethodGet && strings.HasSuffix(req.Path, "/models"):
		x.send(http.StatusOK, map[string][]string{"data": {}})
	case r.Method != http.MethodPost:
		x.fail(http.StatusNotFound, "", "no such endpoint")
	case err != nil:
		x.fail(http.StatusBadRequest, "", err.Error())
	case strings.HasSuffix(req.Path, "/count_tokens"), strings.HasSuffix(req.Path, "/count-tokens:rawPredict"):
		x.send(http.StatusOK, map[string]int{"input_tokens": InputTokens})
	case strings.HasSuffix(req.Path, "/alpha/search"):
		x.send(http.StatusOK, map[string]string{"output": SearchResult})
	case strings.HasSuffix(req.Path, ":countTokens"):
		x.send(http.StatusOK, map[string]int{"totalTokens": InputTokens})
	case x.api.generates(req.Path):
		s.generate(r.Context(), x, req, number)
	default:
		x.fail(http.StatusNotFound, "", "no such endpoint")
	}
}

// generate plays the step that the conversation has reached.
func (s *Server) generate(ctx context.Context, x exchange, req Request, number int) {
	c, err := x.api.parse(req)
	if err != nil {
		x.fail(http.StatusBadRequest, "", err.Error())
		return
	}
	if left := s.outageLeft(c); left > 0 {
		x.sendOutage(ctx, c, s.outage, left)
		return
	}
	step := s.stepFor(c)
	if number == s.refusedNumber {
		step = s.refusal
	}
	if !pause(ctx, step.Delay) {
		return
	}
	if step.Status != 0 {
		if step.RetryAfter > 0 {
			x.w.Header().Set("Retry-After", strconv.Itoa(step.RetryAfter))
		}
		x.fail(step.Status, step.Code, cmp.Or(step.Message, fmt.Sprint("scripted error ", step.Status)))
		return
	}
	r, err := step.resolve(c.tools)
	if err != nil {
		x.fail(http.StatusBadRequest, "", err.Error())
		return
	}
	events, whole := x.api.render(c.model, r)
	switch {
	case c.stream && step.Cut:
		x.stream(ctx, events[:len(events)/2], step.Drip)
	case c.stream:
		x.stream(ctx, events, step.Drip)
	case step.Cut:
		panic(http.ErrAbortHandler)
	default:
		x.send(http.StatusOK, whole)
	}
}

func (s *Server) stepFor(c conversation) Step {
	if len(c.tools) == 0 {
		// Gemini CLI's model router retries for 20 s unless the reply is valid JSON.
		return Step{Say: "{}"}
	}
	if c.isSubagent {
		return Step{Say: SubagentAnswer}
	}
	return s.script[min(c.toolResults, len(s.script)-1)]
}

// pause waits for d, and reports whether the client is still there.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

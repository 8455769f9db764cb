package fakemodel

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// protocol is one model API.
type protocol interface {
	// generates reports whether path asks for a reply from the model.
	generates(path string) bool
	parse(Request) (conversation, error)
	// render returns a reply both as a stream and as a single document.
	render(model string, r reply) (stream []event, whole json.RawMessage)
	renderError(status int, code, message string) json.RawMessage
	// partialStream returns the events of a stream that an outage breaks off.
	partialStream(model string, withText bool) []event
	// renderBusy returns an outage's error both as a body and as an event.
	// If seconds is not zero, the error asks for a pause of that length.
	renderBusy(status, seconds int) (whole json.RawMessage, inStream event)
}

func protocolFor(path string) protocol {
	switch {
	case strings.Contains(path, "/messages"), strings.Contains(path, "/publishers/anthropic/"):
		return anthropic{}
	case strings.Contains(path, "/models/") && strings.Contains(path, ":"):
		return gemini{}
	}
	return responses{}
}

// conversation is what the server needs to know about a request.
type conversation struct {
	model       string
	stream      bool
	toolResults int // the tool results since the model's last answer
	tools       offeredTools
	// isSubagent is true for the conversation of a subagent that a step has started.
	isSubagent bool
}

// event is one server-sent event. Gemini's have no name.
type event struct {
	name string
	data json.RawMessage
}

// unframed is the name of an event whose data is sent without "data:". That is how Google ends a stream that fails.
const unframed = "(unframed)"

// exchange answers one request in its protocol.
type exchange struct {
	w   http.ResponseWriter
	api protocol
}

func (x exchange) send(status int, body any) {
	x.w.Header().Set("Content-Type", "application/json")
	x.w.WriteHeader(status)
	_, _ = x.w.Write(encode(body)) // a client may leave whenever it likes
}

func (x exchange) fail(status int, code, message string) {
	x.send(status, x.api.renderError(status, code, message))
}

// stream sends server-sent events, and waits for drip between them.
func (x exchange) stream(ctx context.Context, events []event, drip time.Duration) {
	x.w.Header().Set("Content-Type", "text/event-stream")
	for i, e := range events {
		if i > 0 && !pause(ctx, drip) {
			return
		}
		switch e.name {
		case unframed:
			fmt.Fprintf(x.w, "%s\n", e.data)
		case "":
			fmt.Fprintf(x.w, "data: %s\n\n", e.data)
		default:
			fmt.Fprintf(x.w, "event: %s\ndata: %s\n\n", e.name, e.data)
		}
		if http.NewResponseController(x.w).Flush() != nil {
			return
		}
	}
}

// listOrText is a field that holds either a list or plain text. Plain text is read as an empty list.
type listOrText[T any] []T

func (l *listOrText[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return nil
	}
	return json.Unmarshal(data, (*[]T)(l))
}

// encode marshals this package's own types, which cannot fail.
func encode(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

func newID(prefix string) string { return prefix + "_" + rand.Text()[:16] }

package model

import (
	"errors"
	"net/http"
	"time"
)

// keepAliveInterval is how often an agent that waits for a reply is told to go on waiting.
const keepAliveInterval = time.Second

var errHungUp = errors.New("the client hung up")

// agentWriter writes the response to the agent's request. Until the agent has been sent some of a reply,
// the request can be made again without its knowing.
type agentWriter struct {
	http.ResponseWriter
	// lastHeard is when the agent made its request, or was last told to go on waiting.
	lastHeard time.Time
}

// keepAlive sends an interim response, which an HTTP client ignores. The sandbox counts that traffic
// as activity, so it does not stop an agent that is only waiting for the provider.
func (w *agentWriter) keepAlive() {
	if time.Since(w.lastHeard) >= keepAliveInterval {
		w.lastHeard = time.Now()
		w.WriteHeader(http.StatusProcessing)
	}
}

// send writes part of a reply at once. It returns errHungUp if the agent has gone.
func (w *agentWriter) send(part []byte) error {
	_, err := w.Write(part)
	if err == nil {
		err = http.NewResponseController(w.ResponseWriter).Flush()
	}
	if err != nil {
		return errHungUp
	}
	return nil
}

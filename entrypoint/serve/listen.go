package serve

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"
)

const (
	headerTimeout = 30 * time.Second
	idleTimeout   = 5 * time.Minute
	// stopTimeout outlasts the killing of tasks, so that their callers get an answer.
	stopTimeout = 3 * time.Second
)

// endpoint is a port that the service answers on.
type endpoint struct {
	port int
	// portVariable is the name of the variable that sets the port.
	portVariable string
	// announcement begins the line of the log that gives the address.
	announcement string
	handler      http.Handler
}

// listenAndServe serves an endpoint until ctx ends, and then waits up to stopTimeout for the requests under way.
func (s Service) listenAndServe(ctx context.Context, host string, e endpoint) error {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(e.port)))
	if err != nil {
		return fmt.Errorf("%w: check SANDBOX_API_HOST and %s", err, e.portVariable)
	}
	chosenPort := listener.Addr().(*net.TCPAddr).Port
	s.say("%s on http://%s", e.announcement, net.JoinHostPort(host, strconv.Itoa(chosenPort)))
	server := &http.Server{Handler: e.handler, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		defer cancel()
		_ = server.Shutdown(ctx) // A client that takes longer loses its answer.
		return nil
	}
}

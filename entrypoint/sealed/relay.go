package sealed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/entrypoint/job"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

const inheritPoll = 50 * time.Millisecond

// relay carries connections from the sandbox's loopback up the pipe.
type relay struct {
	pipe     *pipe.Pipe
	shared   bool // other pipes listen on this loopback too
	activity job.Activity
	slots    chan struct{} // one entry for each connection being carried
}

func newRelay(p *pipe.Pipe, shared bool) *relay {
	return &relay{pipe: p, shared: shared, slots: make(chan struct{}, pipe.MaxConnections)}
}

// listen serves the gateway's routes and the forwards until ctx ends, and returns where the routes are.
func (r *relay) listen(ctx context.Context, forwards []int) (modelPort, proxyPort int, err error) {
	if modelPort, err = r.route(ctx, contract.ModelPort); err != nil {
		return 0, 0, err
	}
	if proxyPort, err = r.route(ctx, contract.ProxyPort); err != nil {
		return 0, 0, err
	}
	for _, port := range slices.Compact(slices.Sorted(slices.Values(forwards))) {
		if port == contract.ModelPort || port == contract.ProxyPort {
			continue
		}
		if _, err := r.open(ctx, port, port); r.taken(err) {
			go r.inherit(ctx, port)
		} else if err != nil {
			return 0, 0, err
		}
	}
	return modelPort, proxyPort, nil
}

// route takes any free port if another pipe has the usual one. A command's
// connections are then its own, and do not end with another command.
func (r *relay) route(ctx context.Context, port int) (int, error) {
	at, err := r.open(ctx, port, port)
	if r.taken(err) {
		return r.open(ctx, 0, port)
	}
	return at, err
}

// inherit opens a forward once the pipe that has its port has ended.
func (r *relay) inherit(ctx context.Context, port int) {
	tryOpen := func() (int, error) {
		at, err := r.open(ctx, port, port)
		if r.taken(err) {
			return 0, err
		}
		return at, backoff.Permanent(err)
	}
	// The command has started by now, so there is nobody to tell of a failure.
	_, _ = backoff.Retry(ctx, tryOpen, backoff.WithBackOff(backoff.NewConstantBackOff(inheritPoll)), backoff.WithMaxElapsedTime(0))
}

func (r *relay) taken(err error) bool { return r.shared && errors.Is(err, unix.EADDRINUSE) }

// open carries connections made to the port at, or a free one, to the gateway's port.
func (r *relay) open(ctx context.Context, at, port int) (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: at})
	if err != nil {
		return 0, fmt.Errorf("opening port %d in the sandbox: %w", port, err)
	}
	r.accept(ctx, listener, port)
	at = listener.Addr().(*net.TCPAddr).Port
	// Some clients try only ::1 for "localhost". Some engines have no IPv6.
	if listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv6loopback, Port: at}); err == nil {
		r.accept(ctx, listener, port)
	}
	return at, nil
}

func (r *relay) accept(ctx context.Context, listener *net.TCPListener, port int) {
	go func() {
		for conn := range r.activity.Accept(ctx, listener) {
			r.slots <- struct{}{} // meanwhile, further connections wait in the kernel's queue
			go func() {
				r.carry(conn, port)
				<-r.slots
			}()
		}
	}()
}

func (r *relay) carry(conn net.Conn, port int) {
	stream, err := r.pipe.Call(contract.OpConnect, contract.Connect{Port: port})
	if err != nil {
		_ = conn.Close()
		return
	}
	pipe.Join(conn, stream)
}

package services

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	// The pause before a service is started again doubles from firstPause to longestPause.
	// It goes back to firstPause after the service has run for longer than longestPause.
	firstPause   = 250 * time.Millisecond
	longestPause = 30 * time.Second
	// socketDescriptor is where process.Supervisor.StartKeeper puts the keeper's socket.
	socketDescriptor = 3
)

var errAskedToStop = errors.New("asked to stop")

// keeper runs one service again and again.
type keeper struct {
	Service
	processes *process.Supervisor
	questions chan question
	pauses    backoff.BackOff
}

// question is a request that waits for the service's status.
type question struct {
	request request
	conn    net.Conn
}

func (q question) answer(status contract.ServiceStatus) {
	_ = json.NewEncoder(q.conn).Encode(status) // Whoever asked may have given up.
	_ = q.conn.Close()
}

// Keep is the keeper of the Service on standard input. It returns nil after Service.Stop,
// and an error after SIGTERM. Either way the service has ended.
func Keep(processes *process.Supervisor) error {
	signal.Notify(make(chan os.Signal, 1)) // No other signal ends it.
	terminated, release := signal.NotifyContext(context.Background(), unix.SIGTERM)
	defer release()
	ctx, stop := context.WithCancelCause(terminated)
	defer stop(nil)

	k := &keeper{
		processes: processes,
		questions: make(chan question),
		pauses:    &backoff.ExponentialBackOff{InitialInterval: firstPause, Multiplier: 2, MaxInterval: longestPause},
	}
	if err := json.NewDecoder(os.Stdin).Decode(&k.Service); err != nil {
		return fmt.Errorf("reading the service to keep: %w", err)
	}
	socket := os.NewFile(socketDescriptor, "socket")
	listener, err := net.FileListener(socket)
	if err := errors.Join(err, socket.Close()); err != nil {
		return fmt.Errorf("opening the keeper's socket: %w", err)
	}
	// Closing the connection of a request to stop is its answer, so it stays open until the service has ended.
	stopper := make(chan net.Conn, 1)
	go k.accept(listener, func(conn net.Conn) {
		stopper <- conn
		stop(errAskedToStop)
	})
	k.keepRunning(ctx)
	if errors.Is(context.Cause(ctx), errAskedToStop) {
		return (<-stopper).Close()
	}
	return context.Cause(ctx)
}

// accept passes on the questions that come to the socket, and calls stop for a request to stop.
func (k *keeper) accept(listener net.Listener, stop func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			time.Sleep(firstPause)
			continue
		}
		go func() {
			var r request
			err := json.NewDecoder(conn).Decode(&r)
			switch {
			case err != nil:
				_ = conn.Close()
			case r == requestStop:
				stop(conn)
			default:
				k.questions <- question{request: r, conn: conn}
			}
		}()
	}
}

// keepRunning starts the service whenever it is due, until ctx ends. Questions wait while it is starting.
func (k *keeper) keepRunning(ctx context.Context) {
	var check *question // the request that caused this start, if one did
	for ctx.Err() == nil {
		began := time.Now()
		status, ended := k.start(ctx)
		if check != nil {
			check.answer(status)
		}
		if ended != nil {
			k.BeforeSetup = false
			status = k.answerWhileRunning(status, ended)
		}
		if time.Since(began) > longestPause {
			k.pauses.Reset()
		}
		check = k.answerUntilDue(ctx, status)
	}
}

// answerWhileRunning returns the service's status once it has ended.
func (k *keeper) answerWhileRunning(status contract.ServiceStatus, ended <-chan contract.Exit) contract.ServiceStatus {
	for {
		select {
		case q := <-k.questions:
			q.answer(status)
		case exit := <-ended:
			return contract.ServiceStatus{State: contract.ServiceFailed, Exit: exit}
		}
	}
}

// answerUntilDue returns when a service that has ended is to be started again, or ctx ends.
// If a check has asked for that, the caller owes it the answer.
func (k *keeper) answerUntilDue(ctx context.Context, status contract.ServiceStatus) (check *question) {
	failed := status.State == contract.ServiceFailed
	var due <-chan time.Time
	if failed && !k.BeforeSetup {
		due = time.After(k.pauses.NextBackOff())
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-due:
			return nil
		case q := <-k.questions:
			if failed && q.request == requestCheck {
				k.BeforeSetup = false
				return &q
			}
			q.answer(status)
		}
	}
}

// Package services keeps the commands of the `services` setting running. Each has a keeper process
// of its own, so it outlives the pipe that started it, and any pipe can ask that keeper how it is doing.
package services

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// KeepCommand is the program's subcommand that must call Keep.
const KeepCommand = "keep-service"

const (
	// answerLimit is how long a keeper has to answer. It may have to finish one start of the service, and then make another.
	answerLimit = 2*contract.ServiceStartLimit + 4*contract.StopGrace
	// keeperPause is the wait before a keeper that was killed is replaced.
	keeperPause = time.Second
)

// Service is one entry of `services`.
type Service struct {
	// Index is its place in that list.
	Index   int
	Command string
	Dir     string
	Env     []string
	Home    string
	// BeforeSetup is true if `setup` has not run yet. If the service then fails to start, it is not restarted until Check.
	BeforeSetup bool
}

// request is what a keeper can be asked.
type request string

const (
	requestStatus request = "status"
	requestCheck  request = "check"
	requestStop   request = "stop"
)

// address is the keeper's socket. It is an abstract socket, which disappears with its process and so cannot be stale.
func (s Service) address() *net.UnixAddr {
	return &net.UnixAddr{Net: "unix", Name: fmt.Sprintf("@glovebox-service-%d", s.Index)}
}

// Start starts the service unless that was done before, and waits until it is ready or has ended.
// Until ctx ends, a keeper that is killed is replaced. The service itself outlasts ctx.
func (s Service) Start(ctx context.Context, processes *process.Supervisor) (contract.ServiceStatus, error) {
	return s.ensureAndAsk(ctx, processes, requestStatus)
}

// Check is Start, except that a service which has failed is tried again at once.
func (s Service) Check(ctx context.Context, processes *process.Supervisor) (contract.ServiceStatus, error) {
	return s.ensureAndAsk(ctx, processes, requestCheck)
}

// Stop ends the service for good, and returns when its processes are gone.
func (s Service) Stop(ctx context.Context) error {
	_, err := s.ask(ctx, requestStop)
	if errors.Is(err, io.EOF) { // The keeper answers by exiting.
		return nil
	}
	return err
}

func (s Service) ensureAndAsk(ctx context.Context, processes *process.Supervisor, r request) (contract.ServiceStatus, error) {
	if err := s.ensureKeeper(ctx, processes); err != nil {
		return contract.ServiceStatus{}, fmt.Errorf("starting the service %q: %w", s.Command, err)
	}
	return s.ask(ctx, r)
}

// ensureKeeper starts a keeper unless there is one. Only one process can bind the socket, so two that try at once start one.
func (s Service) ensureKeeper(ctx context.Context, processes *process.Supervisor) error {
	listener, err := net.ListenUnix("unix", s.address())
	if errors.Is(err, unix.EADDRINUSE) {
		return nil
	}
	if err != nil {
		return err
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return err
	}
	defer socket.Close()
	description, err := json.Marshal(s)
	if err != nil {
		return err
	}
	exited, err := processes.StartKeeper(KeepCommand, description, socket)
	if err != nil {
		return err
	}
	go s.replaceKeeper(ctx, processes, exited)
	return nil
}

// replaceKeeper starts another keeper when this one has ended without being asked to.
func (s Service) replaceKeeper(ctx context.Context, processes *process.Supervisor, exited <-chan int) {
	if <-exited == 0 {
		return
	}
	s.BeforeSetup = false
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(keeperPause):
		}
		if s.ensureKeeper(ctx, processes) == nil {
			return
		}
	}
}

// ask sends a request to the service's keeper, and waits up to answerLimit for the answer.
func (s Service) ask(ctx context.Context, r request) (contract.ServiceStatus, error) {
	status, err := exchange(ctx, s.address(), r)
	if err != nil {
		return status, fmt.Errorf("asking the keeper of the service %q: %w", s.Command, err)
	}
	return status, nil
}

func exchange(ctx context.Context, address *net.UnixAddr, r request) (status contract.ServiceStatus, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	conn, err := net.DialUnix("unix", nil, address)
	if err != nil {
		return status, err
	}
	defer conn.Close()
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	defer stopWatching()
	if err := json.NewEncoder(conn).Encode(r); err != nil {
		return status, err
	}
	err = json.NewDecoder(conn).Decode(&status)
	return status, err
}

package sandbox

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

// Console is a person's end of a program in the sandbox.
type Console struct {
	Stdin          io.Reader // It may be nil.
	Stdout, Stderr io.Writer
	Resizes        <-chan contract.WindowSize
}

// Exec runs a program, at most once on each pipe. Cancelling works as for Agent.
// It does not wait for a read of Stdin.
func (s *Sandbox) Exec(ctx context.Context, e contract.Exec, console Console) (exit contract.Exit, err error) {
	input, err := s.pipe.Call(contract.OpInput, contract.Done{})
	if err != nil {
		return exit, s.explain(ctx, err)
	}
	go func() {
		defer input.Close()
		if console.Stdin != nil {
			_, _ = io.Copy(input, console.Stdin) // The program need not read it all.
		}
	}()
	err = s.stoppableCall(ctx, contract.OpExec, e, func(stream *pipe.Stream) error {
		go func() {
			for {
				select {
				case size := <-console.Resizes:
					_ = stream.Send(size) // This fails once the program has ended.
				case <-s.pipe.Closed():
					return
				}
			}
		}()
		for {
			var output contract.Output
			err := stream.Receive(&output)
			switch {
			case err != nil:
			case output.Exit != nil:
				exit = *output.Exit
				exit.Error = clip(exit.Error, contract.MaxEventText)
				return nil
			case output.Stderr:
				_, err = io.CopyN(console.Stderr, stream, output.Size)
			default:
				_, err = io.CopyN(console.Stdout, stream, output.Size)
			}
			if err != nil {
				return err
			}
		}
	})
	return exit, err
}

// Dial connects to a port of the sandbox's loopback.
func (s *Sandbox) Dial(ctx context.Context, port int) (net.Conn, error) {
	stream, err := s.pipe.Call(contract.OpDial, contract.Connect{Port: port})
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	defer context.AfterFunc(ctx, func() { abort(stream) })()
	if err := stream.Receive(&contract.Done{}); err != nil {
		return nil, errors.Join(err, stream.Close())
	}
	return stream, nil
}

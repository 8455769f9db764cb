package sealed

import (
	"context"
	"io"

	"github.com/glovebox/glovebox/entrypoint/install"
	"github.com/glovebox/glovebox/entrypoint/job"
	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

// withProgress serves a job: it sends each event and then the exit, and stops
// the job when the caller closes its half of the stream.
func withProgress[Request any](run func(context.Context, Request, job.Emit) (contract.Exit, error)) handler[Request, contract.Progress] {
	return func(ctx context.Context, request Request, stream *pipe.Stream) (contract.Progress, error) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			_, _ = io.Copy(io.Discard, stream)
			stop()
		}()
		exit, err := run(ctx, request, func(event contract.Event) {
			if stream.Send(contract.Progress{Event: &event}) != nil {
				stop()
			}
		})
		return contract.Progress{Exit: &exit}, err
	}
}

func (s *server) findAgent(_ context.Context, wanted contract.AgentRelease, _ *pipe.Stream) (contract.Installed, error) {
	release, err := install.Resolve(wanted)
	if err != nil {
		return contract.Installed{}, err
	}
	_, found := release.Find(s.AgentDirs()...)
	return contract.Installed{Found: found}, nil
}

// installAgent gives the reason for a failed install as the exit's Error.
func (s *server) installAgent(ctx context.Context, wanted contract.AgentRelease, emit job.Emit) (contract.Exit, error) {
	release, err := install.Resolve(wanted)
	if err != nil {
		return contract.Exit{}, err
	}
	installer := install.Installer{
		Processes: s.Processes, Env: s.runner.Load().Env, NodeDir: s.Node,
		Log: func(line string) { emit.Event(contract.EventOutput, line) },
	}
	kills := process.OOMKills()
	if err := installer.Install(ctx, release, s.SharedAgents); err != nil {
		return contract.Exit{Code: 1, Message: err.Error(), Error: err.Error(), OutOfMemory: process.OOMKills() > kills}, nil //nolint:nilerr // it is in the exit
	}
	return contract.Exit{}, nil
}

package fakebackend

import (
	"context"
	"sync"
	"time"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/pipe"
)

// serviceSettling is how long a service must run to count as ready, unless it says so sooner.
const serviceSettling = time.Second

// service is one start of an entry of `services`. Unlike the real entrypoint,
// the fake keeps no log, and starts a service again only when it is checked.
type service struct {
	stop  context.CancelFunc
	ended chan struct{}
	exit  contract.Exit // It is valid once ended is closed.
}

// services are the services of one sandbox, in the order of their commands.
type services struct {
	mu   sync.Mutex
	list []*service
}

// serveServices answers the three calls about services.
func (i *instance) serveServices(ctx context.Context, op string, stream *pipe.Stream) error {
	i.services.mu.Lock()
	defer i.services.mu.Unlock()
	if op == contract.OpStopServices {
		return answer(stream, i.stopServices)
	}
	return answer(stream, func(request contract.Services, _ *pipe.Stream) (report contract.ServiceReport, _ error) {
		for index, command := range request.Commands {
			script := contract.Script{Text: command, Dir: request.Dir}
			if index == len(i.services.list) {
				i.services.list = append(i.services.list, i.startService(ctx, script))
			} else if i.services.list[index].status().State == contract.ServiceFailed {
				i.services.list[index] = i.startService(ctx, script)
			}
			report.Statuses = append(report.Statuses, i.services.list[index].status())
		}
		return report, nil
	})
}

// startService returns once the service has printed the line "ready", has ended, or has run for serviceSettling.
func (i *instance) startService(ctx context.Context, script contract.Script) *service {
	ctx, stop := context.WithCancel(ctx)
	s := &service{stop: stop, ended: make(chan struct{})}
	settling, settled := context.WithTimeout(ctx, serviceSettling)
	defer settled()
	go func() {
		defer settled()
		defer close(s.ended)
		exit, err := i.runScript(ctx, script, func(_ contract.EventKind, line string) {
			if line == "ready" {
				settled()
			}
		})
		if err != nil {
			exit = contract.Exit{Code: 1, Message: err.Error()}
		}
		s.exit = exit
	}()
	<-settling.Done()
	return s
}

// status counts a service that has exited with 0 as ready, since it may have started a daemon.
func (s *service) status() contract.ServiceStatus {
	select {
	case <-s.ended:
		if s.exit.Code != 0 {
			return contract.ServiceStatus{State: contract.ServiceFailed, Exit: s.exit}
		}
	default:
	}
	return contract.ServiceStatus{State: contract.ServiceReady}
}

func (i *instance) stopServices(contract.Services, *pipe.Stream) (contract.Done, error) {
	for _, s := range i.services.list {
		s.stop()
		<-s.ended
	}
	return contract.Done{}, nil
}

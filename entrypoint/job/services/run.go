package services

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/glovebox/glovebox/entrypoint/agent"
	"github.com/glovebox/glovebox/entrypoint/environ"
	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// outputTail is how much of a service's last output its Exit carries.
const outputTail = 8 << 10

// start starts the service, and waits until it is ready or has ended. If it is still running,
// the channel gets its exit later. Otherwise the channel is nil.
func (k *keeper) start(ctx context.Context) (contract.ServiceStatus, <-chan contract.Exit) {
	starting, stopWaiting := context.WithTimeout(ctx, contract.ServiceStartLimit)
	defer stopWaiting()
	ended := make(chan contract.Exit, 1)
	go func() {
		ended <- k.run(ctx)
		stopWaiting()
	}()
	ready := k.processes.AwaitReady(starting)
	select {
	case exit := <-ended:
		if exit.Code == 0 && !ready {
			return contract.ServiceStatus{State: contract.ServiceFinished, Exit: exit}, nil
		}
		return contract.ServiceStatus{State: contract.ServiceFailed, Exit: exit}, nil
	default:
	}
	if ready {
		return contract.ServiceStatus{State: contract.ServiceReady}, ended
	}
	return contract.ServiceStatus{State: contract.ServiceBusy}, ended
}

// run runs the service once, until all its processes have ended.
func (k *keeper) run(ctx context.Context) contract.Exit {
	log := logFile(contract.ServiceLog(k.Index))
	fmt.Fprintf(log, "[glovebox] Starting: %s\n", k.Command)
	tail := process.Tail{Max: outputTail}
	lines := &process.Lines{Max: outputTail, Each: func(line []byte) { tail.Add(string(line)) }}
	output := io.MultiWriter(log, lines)

	kills := process.OOMKills()
	code, err := k.runScript(ctx, output)
	if err != nil {
		code = process.ExitCannotRun
		fmt.Fprintln(output, err)
	}
	lines.Flush()
	fmt.Fprintf(log, "[glovebox] Exited with %d\n", code)
	return contract.Exit{Code: code, Message: tail.String(), OutOfMemory: process.OOMKills() > kills}
}

func (k *keeper) runScript(ctx context.Context, output io.Writer) (int, error) {
	script := filepath.Join(environ.StateDir(k.Home), fmt.Sprintf("service-%d.sh", k.Index+1))
	if err := os.MkdirAll(filepath.Dir(script), 0o755); err != nil {
		return 0, err
	}
	if err := os.WriteFile(script, []byte(k.Command), 0o644); err != nil {
		return 0, err
	}
	return k.processes.RunDaemon(ctx, process.Command{
		Argv:   agent.Shell(script),
		Env:    k.Env,
		Dir:    k.Dir,
		Stdout: output,
		Grace:  contract.StopGrace,
	})
}

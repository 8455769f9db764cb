package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/entrypoint/agent"
	"github.com/glovebox/glovebox/entrypoint/environ"
	"github.com/glovebox/glovebox/entrypoint/install"
	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Console is the person's end of an Exec.
type Console struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Resizes        <-chan contract.WindowSize
}

// Exec runs a person's program. One that cannot start ends as it would in a
// shell, with the reason as the exit's Error.
func (r Runner) Exec(ctx context.Context, e contract.Exec, console Console) (contract.Exit, error) {
	agentEnv, err := r.offerAgent(e)
	if err != nil {
		return contract.Exit{}, err
	}
	env := r.Env
	if e.Terminal != nil {
		env = environ.Attended(env)
	}
	env = env.With(agentEnv...).With(e.Env...)
	c := process.Command{
		Argv:   e.Argv,
		Env:    env.List(),
		Dir:    e.Dir,
		Input:  console.Stdin,
		Stdout: console.Stdout,
		Stderr: console.Stderr,
		Grace:  r.Grace,
	}
	if len(c.Argv) == 0 {
		c.Argv = []string{"/bin/sh", "-c", `SHELL=$(command -v bash || echo /bin/sh); export SHELL; exec "$SHELL"`}
	}
	if _, err := os.Stat(c.Dir); err != nil { // Otherwise deleting that folder would lock the user out.
		c.Dir = contract.WorkDir
	}

	kills := process.OOMKills()
	var code int
	if e.Terminal == nil {
		code, err = r.Processes.Run(ctx, c)
	} else {
		code, err = r.onTerminal(ctx, c, *e.Terminal, console.Resizes)
	}
	switch {
	case errors.Is(err, process.ErrNotOnPath), errors.Is(err, fs.ErrNotExist):
		return contract.Exit{Code: process.ExitNotFound, Error: err.Error()}, nil
	case err != nil:
		return contract.Exit{Code: process.ExitCannotRun, Error: err.Error()}, nil //nolint:nilerr // The Exit carries the error.
	}
	return contract.Exit{Code: code, OutOfMemory: process.OOMKills() > kills}, nil
}

// onTerminal runs c on a new terminal. If ctx ends first, the program gets SIGHUP.
func (r Runner) onTerminal(ctx context.Context, c process.Command, size contract.WindowSize, resizes <-chan contract.WindowSize) (int, error) {
	t, err := process.OpenTerminal()
	if err != nil {
		return 0, fmt.Errorf("opening a terminal: %w", err)
	}
	defer t.Close()
	defer t.Device.Close()
	if err := t.Resize(size.Rows, size.Columns); err != nil {
		return 0, err
	}
	ended := make(chan struct{})
	var resizing sync.WaitGroup
	resizing.Go(func() { followResizes(t, resizes, ended) })
	defer resizing.Wait()
	defer close(ended)
	// An interactive shell ignores SIGTERM.
	connected, hangUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer hangUp(nil)
	defer context.AfterFunc(ctx, func() { hangUp(process.Interrupt{Signal: unix.SIGHUP}) })()
	return r.Processes.RunOn(connected, t, c)
}

// followResizes applies each new size to the terminal, until either channel is closed.
func followResizes(t process.Terminal, resizes <-chan contract.WindowSize, ended <-chan struct{}) {
	for {
		select {
		case size, open := <-resizes:
			if !open {
				return
			}
			_ = t.Resize(size.Rows, size.Columns) // A wrong size is no reason to end the program.
		case <-ended:
			return
		}
	}
}

// offerAgent puts the agent on PATH, and returns the variables that lead it to the gateway. It does nothing for
// an agent that is not installed or has no interactive mode, and it keeps any file that the user already has.
func (r Runner) offerAgent(e contract.Exec) ([]string, error) {
	release, err := install.Resolve(e.Agent)
	if err != nil {
		return nil, err
	}
	prefix, found := release.Find(r.AgentDirs()...)
	site := r.site(prefix)
	offer, ok, err := agent.InteractiveFor(release.Driver, contract.Task{Dir: e.Dir, Model: e.Model, OAuth: e.OAuth, Cloud: e.Cloud}, site)
	if err != nil {
		return nil, err
	}
	if !found || !ok {
		return nil, nil
	}
	launcher := contract.File{
		Path: ".local/bin/" + offer.Program, Executable: true,
		Content: fmt.Appendf(nil, "#!/bin/sh\nexec %s %s \"$@\"\n", onOwnNode(offer.Path(site), site), offer.Args),
	}
	for _, file := range append(offer.Files, launcher) {
		if _, err := os.Lstat(filepath.Join(r.Home, file.Path)); err == nil {
			continue
		}
		if err := writeFile(r.Home, file); err != nil {
			return nil, fmt.Errorf("configuring %s: %w", release, err)
		}
	}
	return offer.Env, nil
}

// onOwnNode returns the words that start a program. A Node script would otherwise run on the project's Node, which may be too old for it.
func onOwnNode(program string, site agent.Site) string {
	if target, err := filepath.EvalSymlinks(program); err == nil && filepath.Ext(target) == ".js" {
		return site.Node + " " + program
	}
	return program
}

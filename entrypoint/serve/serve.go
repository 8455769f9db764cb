// Package serve is the exec service: it runs scripts for REST and MCP clients,
// as docs/exec-service.md describes.
//
// Started as root, it creates a user and runs every task as that one. Started
// as anyone else, it runs them as itself. Either way a task starts in home, with
// a small environment.
//
// To use it in a sealed sandbox, start `glovebox-entrypoint serve --inherit` in /work.
// Give it the environment from environ.Prepare, and add SANDBOX_API_HOST, SANDBOX_API_PORT
// and SANDBOX_API_TOKEN. Port 0 picks a free one. Tasks then start in /work and get that
// environment without the token, and home is left alone. Start the service directly or
// with a shell's exec, because a shell that stays would show the token in /proc.
//
// Once the service answers, it prints "Listening on http://HOST:PORT" to standard
// error. SIGTERM ends it and all that its tasks started.
package serve

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/glovebox/glovebox/entrypoint/environ"
	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/entrypoint/serve/api"
	"github.com/glovebox/glovebox/entrypoint/serve/task"
)

// xpraAddress is where runner/start-xpra has xpra listen.
const xpraAddress = "127.0.0.1:14499"

// Service is the exec service before its start.
type Service struct {
	Processes *process.Supervisor
	Env       environ.Env
	// Inherit gives tasks the service's own environment and folder.
	Inherit bool
	Log     io.Writer
}

// Run serves until ctx ends, which is not an error, and leaves no process behind.
func (s Service) Run(ctx context.Context) error {
	defer s.Processes.KillAll()
	c, err := readConfig(s.Env)
	if err != nil {
		return err
	}
	guidance, err := instructions(s.has("playwright-cli") && !c.browserDisabled, instructionsFile)
	if err != nil {
		return err
	}
	user, err := s.prepareUser(c)
	if err != nil {
		return err
	}
	tasks := task.NewTable(s.Processes, user, c.store)
	if err := tasks.Sweep(); err != nil {
		return fmt.Errorf("preparing EXEC_OUTPUT_DIR: %w", err)
	}
	if c.autoDesktop {
		if err := s.startDesktop(ctx, user); err != nil || ctx.Err() != nil {
			return err
		}
	}

	token := s.chooseToken(c)
	endpoints := []endpoint{{
		port:         c.port,
		portVariable: "SANDBOX_API_PORT",
		announcement: "Listening",
		handler:      api.Handler(tasks, token, guidance),
	}}
	if s.has("start-xpra") && !s.Inherit {
		endpoints = append(endpoints, endpoint{
			port:         c.desktopPort,
			portVariable: "XPRA_PORT",
			announcement: "The desktop is",
			handler:      api.Desktop(&url.URL{Scheme: "http", Host: xpraAddress}, token),
		})
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, e := range endpoints {
		group.Go(func() error { return s.listenAndServe(ctx, c.host, e) })
	}
	s.sweepUntilDone(ctx, tasks, c.sweepInterval)
	tasks.KillAll()
	return group.Wait()
}

// sweepUntilDone removes expired output at each interval. It blocks until ctx ends.
func (s Service) sweepUntilDone(ctx context.Context, tasks *task.Table, interval time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
			if err := tasks.Sweep(); err != nil {
				s.say("Warning: removing expired output: %v", err)
			}
		}
	}
}

// chooseToken returns the operator's token, or a new one if the variable is not set. An empty token turns authentication off.
func (s Service) chooseToken(c config) string {
	switch {
	case !c.tokenSet:
		token := rand.Text()
		s.say("%s is not set, so this start has its own: %s", tokenVariable, token)
		return token
	case c.token == "":
		s.say("Warning: %s is empty, so whoever reaches this service can run commands in it.", tokenVariable)
	}
	return c.token
}

func (s Service) startDesktop(ctx context.Context, user task.User) error {
	code, err := s.Processes.Run(ctx, process.Command{
		Argv:   []string{"start-xpra"},
		Env:    user.Env.With("PATH=" + s.Env["PATH"]).List(),
		Dir:    user.Dir,
		User:   user.Credential,
		Stdout: s.Log,
	})
	if err != nil {
		return fmt.Errorf("XPRA_AUTO_START needs the desktop image: %w", err)
	}
	if code != 0 && ctx.Err() == nil {
		return fmt.Errorf("start-xpra exited with %d: see above, or set XPRA_AUTO_START=false", code)
	}
	return nil
}

func (s Service) has(program string) bool {
	_, found := process.Find(program, filepath.SplitList(s.Env["PATH"]))
	return found
}

func (s Service) say(format string, args ...any) { fmt.Fprintf(s.Log, format+"\n", args...) }

// Package serve is the exec service: it runs scripts for REST and MCP clients,
// as docs/exec-service.md describes.
//
// Started as root, it creates a user and runs every task as that one. Started
// as anyone else, it runs them as itself. Either way a task starts in home, with
// a small environment.
//
// In a sealed sandbox, start `glovebox-entrypoint serve --inherit` in /work, with
// the environment that environ.Prepare gave and SANDBOX_API_HOST, SANDBOX_API_PORT
// and SANDBOX_API_TOKEN added. Tasks then get that environment less the token,
// they start in /work, and home is left alone. Start it directly or by a shell's
// exec: a shell that stays shows the token in /proc. Port 0 picks a free one. Once
// the service answers, it prints "Listening on http://HOST:PORT" to standard
// error. SIGTERM ends it and all that its tasks started.
package serve

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/glovebox/glovebox/entrypoint/environ"
	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/entrypoint/serve/api"
	"github.com/glovebox/glovebox/entrypoint/serve/task"
)

const (
	// xpraAddress is where runner/start-xpra has xpra listen.
	xpraAddress   = "127.0.0.1:14499"
	headerTimeout = 30 * time.Second
	idleTimeout   = 5 * time.Minute
	// stopTimeout outlasts the killing of tasks, so that their callers get an answer.
	stopTimeout = 3 * time.Second
)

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
	user, err := s.user(c)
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

	token := s.token(c)
	doors := []door{{"Listening", "SANDBOX_API_PORT", c.port, api.Handler(tasks, token, guidance)}}
	if s.has("start-xpra") && !s.Inherit {
		doors = append(doors, door{"The desktop is", "XPRA_PORT", c.desktopPort, api.Desktop(&url.URL{Scheme: "http", Host: xpraAddress}, token)})
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, d := range doors {
		group.Go(func() error { return s.open(ctx, c.host, d) })
	}
	s.sweep(ctx, tasks, c.sweepInterval)
	tasks.KillAll()
	return group.Wait()
}

// door is a port that the service answers on.
type door struct {
	greeting, variable string
	port               int
	handler            http.Handler
}

// open serves a door until ctx ends.
func (s Service) open(ctx context.Context, host string, d door) error {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(d.port)))
	if err != nil {
		return fmt.Errorf("%w: check SANDBOX_API_HOST and %s", err, d.variable)
	}
	s.say("%s on http://%s", d.greeting, net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)))
	server := &http.Server{Handler: d.handler, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		defer cancel()
		_ = server.Shutdown(ctx) // a client that is slower loses its answer
		return nil
	}
}

// sweep removes expired output until ctx ends.
func (s Service) sweep(ctx context.Context, tasks *task.Table, interval time.Duration) {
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

func (s Service) token(c config) string {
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
		Argv: []string{"start-xpra"}, Env: user.Env.With("PATH=" + s.Env["PATH"]).List(), Dir: user.Dir, User: user.Credential, Stdout: s.Log,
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

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/glovebox/glovebox/internal/bot/setup"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

const botIntroduction = `
The bot serves two small repositories, and five commands are on their way to it.

| | |
|---|---|
| **Real** | The bot, its pages, the sealed containers, Claude Code, git and the tests. |
| **Scripted** | The model. Its replies were written beforehand, and nobody pays the costs shown. |
| **Stand-in** | GitHub. It has real git behind it and lets you sign in, but has no other pages. |
`

const botInvitation = "Open %s/runs and sign in as `" + writer + "`. One run will wait for your approval, and one goes on until you cancel it. " +
	"`" + reader + "` can read one repository, and any other name sees nothing. Ctrl-C ends the demo and removes all that it made."

// stage is what the bot finds around it.
type stage struct {
	dir, address, modelURL string
	github                 *fakegithub.Server
	app                    *fakegithub.App
	repos                  map[string]*fakegithub.Repo
}

// Errorf hears of requests that the stand-in does not know, as when a visitor follows a link to it.
func (*stage) Errorf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (g *stage) url() string { return "http://" + g.address }

// demoBot serves the run pages until ctx ends.
func demoBot(ctx context.Context, s screen) (err error) {
	s.heading("The Glovebox bot")
	s.markdown(botIntroduction)
	g := &stage{}
	if g.dir, err = os.MkdirTemp("", "glovebox-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(g.dir)
	if g.github, err = fakegithub.Start(g); err != nil {
		return err
	}
	defer g.github.Close()
	model := httptest.NewServer(tourModel())
	defer model.Close()
	g.modelURL = model.URL
	if err := g.furnish(); err != nil {
		return err
	}
	bot, err := g.command(ctx)
	if err != nil {
		return err
	}
	log, err := bot.StderrPipe()
	if err != nil {
		return err
	}
	if err := bot.Start(); err != nil {
		return fmt.Errorf("starting the bot, which `make demo-bot` builds: %w", err)
	}
	g.narrate(s, log)
	if err := bot.Wait(); ctx.Err() == nil {
		return errors.Join(errors.New("the bot has stopped"), err)
	}
	return nil
}

// furnish makes the App and its repositories, and finds the bot a port.
func (g *stage) furnish() error {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	g.address = free.Addr().String()
	sample := filepath.Join(g.dir, "sample")
	if err := errors.Join(free.Close(), writeSample(sample)); err != nil {
		return err
	}
	g.app = g.github.CreateApp("glovebox", fakegithub.Permissions{
		Contents: fakegithub.Write, PullRequests: fakegithub.Write, Issues: fakegithub.Write, Checks: fakegithub.Write, Actions: fakegithub.Read,
	})
	g.app.AllowCallback(g.url() + setup.SignInPath)
	g.repos = map[string]*fakegithub.Repo{}
	for name, settings := range map[string]string{"billing": billingSettings, "storefront": storefrontSettings} {
		repo := g.github.CreateRepoFromDir("acme/"+name, sample)
		repo.Commit(fakegithub.DefaultBranch, fakegithub.Change{Write: fakegithub.Files{".github/glovebox.yml": settings}})
		repo.SetPerson(writer, fakegithub.Person{Role: "write"})
		g.app.Install(repo)
		g.repos[name] = repo
	}
	g.repos["billing"].SetPerson(reader, fakegithub.Person{Role: "read"})
	return nil
}

// command gives the bot none of this machine's keys.
func (g *stage) command(ctx context.Context) (*exec.Cmd, error) {
	key, config := filepath.Join(g.dir, "key.pem"), filepath.Join(g.dir, "operator.yml")
	err := errors.Join(os.WriteFile(key, g.app.PrivateKey, 0o600), os.WriteFile(config, []byte("defaults: {model-url: '"+g.modelURL+"'}\n"), 0o600))
	cmd := exec.CommandContext(ctx, "bin/glovebox-bot", "serve")
	cmd.Env = []string{
		"ANTHROPIC_API_KEY=" + modelKey, "GLOVEBOX_CONFIG=" + config, "GLOVEBOX_DATA_DIR=" + filepath.Join(g.dir, "data"),
		"GLOVEBOX_OWNERS=acme", "GLOVEBOX_LISTEN=" + g.address, "GLOVEBOX_PUBLIC_URL=" + g.url(), "GLOVEBOX_GITHUB_URL=" + g.github.URL,
		"GLOVEBOX_APP_ID=" + strconv.FormatInt(g.app.ID, 10), "GLOVEBOX_PRIVATE_KEY_FILE=" + key, "GLOVEBOX_WEBHOOK_SECRET=" + g.app.WebhookSecret,
		"GLOVEBOX_CLIENT_ID=" + g.app.ClientID, "GLOVEBOX_CLIENT_SECRET=" + g.app.ClientSecret,
	}
	for _, name := range []string{"PATH", "HOME", "DOCKER_HOST", "DOCKER_CONTEXT", "SSL_CERT_FILE", "HTTPS_PROXY", "NO_PROXY"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	// Ctrl-C must come from us, and twice: after one, the bot would wait for its runs. Signals of one kind can merge.
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Minute
	cmd.Cancel = func() error {
		return errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Process.Signal(syscall.SIGTERM))
	}
	return cmd, err
}

// narrate sends the commands once the bot is ready, and tells what becomes of them until it has stopped.
func (g *stage) narrate(s screen, log io.Reader) {
	eachLine(log, func(text string) {
		var line struct {
			Level, Msg, Repository, Run, Status string
		}
		switch err := json.Unmarshal([]byte(text), &line); {
		case err != nil, line.Level == "ERROR":
			s.print(text)
		case line.Msg == "ready":
			s.heading("Your turn")
			s.markdown(fmt.Sprintf(botInvitation, g.url()))
			s.heading("Runs")
			go g.ask()
		case line.Msg == "run started", line.Msg == "run held for approval", line.Msg == "run reported":
			s.print(fmt.Sprintf("%-16s %-22s %-9s %s", line.Repository, line.Msg, line.Status, s.paint(dim, g.url()+"/runs/"+line.Run)))
		}
	})
}

func (g *stage) ask() {
	for _, e := range errands() {
		repo := g.repos[e.repo]
		issue := repo.OpenIssue(fakegithub.Issue{Title: e.title, Author: writer})
		if d := g.app.Deliver(g.url()+"/webhook", repo.Comment(issue.Number, writer, e.comment), fakegithub.DeliverOptions{}); d.Status != http.StatusAccepted {
			g.Errorf("the bot answered %d to %q", d.Status, e.comment)
		}
	}
}

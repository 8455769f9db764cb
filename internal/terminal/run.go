package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/glovebox/glovebox/internal/brief"
	"github.com/glovebox/glovebox/internal/pipeline"
	"github.com/glovebox/glovebox/internal/publish"
	"github.com/glovebox/glovebox/internal/sandbox/backends"
	"github.com/glovebox/glovebox/internal/sandbox/docker"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/wire/providers"
	"github.com/glovebox/glovebox/internal/wire/usertext"
)

// grace is long, because a person can always press Ctrl-C again.
const grace = 2 * time.Minute

func runCommand(s screen, commandLine []string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] [PROMPT]",
		Short: "Run an agent on a copy of this folder, and show what it changed",
		Long: `Run an agent on a copy of this folder, and show what it changed. Your files stay as they are
until you run "glovebox apply". A PROMPT of "-" is read from standard input.

Keys come from ` + strings.Join(providers.KeyVariables(), ", ") + ` and
GITHUB_TOKEN, and never enter the sandbox. With --provider, a cloud's usual variables take their place.
Flags win over ` + settings.FilePath + `.

Exit codes: 0 success, 1 failure, 2 the model refused the key or the request, 3 cancelled, 4 timed out.`,
		Example: `  glovebox run "Fix the failing date test."
  glovebox run --mode ask "Where are sessions expired?"
  glovebox run --agent command "npx prettier --write ."
  glovebox run --agent codex --setup "npm ci" --verify "npm test" --publish pull-request "Drop lodash."
  glovebox run --task docs`,
	}
	flags := settings.AddFlags(cmd.Flags())
	keep := cmd.Flags().Bool("keep", false, "Leave the agent's sandbox, named after the run, for the \"glovebox sandbox\" commands.")
	s.groupFlags(cmd)
	// A wrong flag ends like any other run, with a result for whatever script is waiting for one.
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, wrong error) error {
		// Parsing stopped at the wrong flag, and --result-file may come after it.
		cmd.Flags().ParseErrorsAllowlist.UnknownFlags = true
		_ = cmd.Flags().Parse(commandLine)
		given, _ := flags()
		return s.run(cmd.Context(), given, explainFlag(cmd, wrong), false)
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		given, invalid := flags()
		if invalid == nil && len(args) > 0 {
			given, invalid = withPrompt(cmd.Context(), given, args)
		}
		return s.run(cmd.Context(), given, invalid, *keep)
	}
	return cmd
}

func withPrompt(ctx context.Context, given settings.Layer, args []string) (settings.Layer, error) {
	if given.Get("prompt") != "" {
		return given, fmt.Errorf("there is both a --prompt and the argument %q: give one, in quotes", args[0])
	}
	prompt := strings.Join(args, " ")
	if prompt == "-" {
		data, err := readStdin(ctx)
		if err != nil {
			return given, fmt.Errorf("reading the prompt: %w", err)
		}
		if len(data) > brief.MaxDocument {
			return given, fmt.Errorf("the prompt is over %d MiB: put long material in a file of this folder, and name that", brief.MaxDocument>>20)
		}
		if prompt, err = usertext.Decode(data); err != nil {
			return given, fmt.Errorf("the prompt on standard input %w: save it as UTF-8, or convert it with `iconv -f ENCODING -t UTF-8`", err)
		}
	}
	return given.With("prompt", prompt)
}

// readStdin gives up when ctx ends, though a read of a terminal cannot be interrupted.
func readStdin(ctx context.Context) ([]byte, error) {
	pr, pw := io.Pipe()
	go func() {
		_, err := io.Copy(pw, io.LimitReader(os.Stdin, brief.MaxDocument+1))
		pw.CloseWithError(err)
	}()
	defer context.AfterFunc(ctx, func() { pw.CloseWithError(errors.New("interrupted")) })()
	return io.ReadAll(pr)
}

func (s screen) run(ctx context.Context, given settings.Layer, invalid error, keep bool) error {
	dir, err := workingDir()
	if err != nil {
		return err
	}
	runs, err := openHistory()
	if err != nil {
		return err
	}
	id := pipeline.NewID()
	req := pipeline.Request{
		ID: id, Started: time.Now(), Dir: dir, Given: []settings.Layer{settings.FromEnvironment(os.Getenv), given}, Invalid: invalid,
		Environ: os.Environ(), GitHub: gitHub(ctx), Grace: grace, Log: progress.New(s.progress),
		Can:       pipeline.Abilities{MountFolder: true, ChangeFolder: true},
		ResultDir: runs.dir(id), PathForUser: func(path string) string { return path },
	}
	backend := backends.New(settings.ReadBackend(req.Given...), req.Log)
	defer backend.Close()
	req.Backend = backend
	if keep {
		if req.Keep, err = keepAs(id); err != nil {
			return err
		}
		defer s.announceKept(ctx, id)
	}
	defer context.AfterFunc(ctx, func() { req.Log.Step("Stopping, and saving the work so far (Ctrl-C again gives it up)") })()
	var ended error
	err = pipeline.Run(ctx, req, func(outcome pipeline.Outcome) {
		if outcome.Skipped != "" {
			s.err.say(green, "Skipped: %s.", outcome.Skipped)
			return
		}
		ended = errors.Join(runs.record(id, outcome.Root, outcome.Applied), s.outcome(outcome))
		if code := outcome.Result.ExitCode(); code != 0 {
			if ended != nil { // The run's own exit code comes first.
				req.Log.Warn("%v", ended)
			}
			ended = exit(code)
		}
	})
	if err != nil {
		req.Log.Warn("Cleaning up: %v", err)
	}
	return ended
}

// announceKept says nothing of a run that ended before its sandbox was ready.
func (s screen) announceKept(ctx context.Context, name string) {
	_ = withSandbox(context.WithoutCancel(ctx), name, func(docker.Lasting) error {
		s.err.say(bold, "The sandbox was kept, until you remove it. To step in: glovebox sandbox shell %s", name)
		return nil
	})
}

// workingDir has no symbolic link in it, like the paths that git gives.
func workingDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func gitHub(ctx context.Context) pipeline.GitHub {
	const public = "https://github.com"
	g := pipeline.GitHub{ServerURL: strings.TrimSuffix(cmp.Or(os.Getenv("GITHUB_SERVER_URL"), public), "/"), APIURL: os.Getenv("GITHUB_API_URL")}
	if g.ServerURL == public {
		g.APIURL = cmp.Or(g.APIURL, "https://api.github.com")
	}
	g.APIURL = cmp.Or(g.APIURL, g.ServerURL+"/api/v3")

	g.Author = publish.Author{Name: "Glovebox", Email: "glovebox@noreply.invalid"}
	if os.Getenv("GITHUB_TOKEN") != "" { // without one there will be no commit
		user := func(key string) string {
			value, _ := exec.CommandContext(ctx, "git", "config", "user."+key).Output() // it fails if unset
			return strings.TrimSpace(string(value))
		}
		g.Author = publish.Author{Name: cmp.Or(user("name"), g.Author.Name), Email: cmp.Or(user("email"), g.Author.Email)}
	}
	return g
}

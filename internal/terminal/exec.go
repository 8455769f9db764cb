package terminal

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/sandbox"
	"github.com/glovebox/glovebox/internal/sandbox/workspace"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func execCommand(s screen) *cobra.Command {
	return s.programCommand(&cobra.Command{
		Use:   "exec NAME COMMAND [ARGUMENT...]",
		Short: "Run a command in a sandbox",
		Long: `Run a command in a sandbox, with this one's input, output and exit code. Ctrl-C stops it and all
that it started. What it leaves in the background stays.`,
		Example: `  glovebox sandbox exec app npm test
  glovebox sandbox exec app sh -c 'npm run dev >/tmp/dev.log 2>&1 &'
  glovebox sandbox exec app cat coverage/index.html >coverage.html`,
	}, onStandardStreams, func(argv []string) error {
		if len(argv) == 0 {
			return errors.New("give a command after the sandbox's name; for a terminal, use `glovebox sandbox shell`")
		}
		return nil
	})
}

func shellCommand(s screen) *cobra.Command {
	return s.programCommand(&cobra.Command{
		Use:   "shell NAME [COMMAND [ARGUMENT...]]",
		Short: "Open a terminal in a sandbox",
		Long: `Open a terminal in a sandbox, with a shell or the given command in it. The sandbox's agent is on
PATH. It works with the key in this command's environment, which stays outside.`,
		Example: "  glovebox sandbox shell app\n  glovebox sandbox shell app claude",
	}, onTerminal, func([]string) error {
		if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
			return errors.New("`shell` needs a terminal for its input and output; in a script or a pipe, use `glovebox sandbox exec`")
		}
		return nil
	})
}

type program func(ctx context.Context, v *workspace.Visit, argv []string) (contract.Exit, error)

// programCommand completes a command whose arguments after the name are a program's.
func (s screen) programCommand(cmd *cobra.Command, start program, check func(argv []string) error) *cobra.Command {
	cmd.Flags().SetInterspersed(false)
	cmd.Args, cmd.DisableFlagsInUseLine = requireSandboxName(cobra.ArbitraryArgs), true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, argv := args[0], args[1:]
		if len(argv) > 0 && argv[0] == "--" {
			argv = argv[1:]
		}
		if err := check(argv); err != nil {
			return err
		}
		return visit(cmd.Context(), name, quiet, func(v *workspace.Visit) error {
			ended, err := start(cmd.Context(), v, argv)
			s.refusals(v.Refused(), "create a sandbox with its flag")
			if err != nil {
				return err
			}
			return s.showExit(ended)
		})
	}
	return cmd
}

func (s screen) showExit(e contract.Exit) error {
	if e.Error != "" {
		s.failure(report.Sentence("glovebox: " + e.Error))
	}
	return exit(e.Code)
}

// onStandardStreams runs a program with this process's input and output. If the reader of that output
// goes away, the program is stopped, as it would be outside a sandbox. Otherwise `yes | head` would never end.
func onStandardStreams(ctx context.Context, v *workspace.Visit, argv []string) (contract.Exit, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	onClosed := func() { stop(exitBrokenPipe) }
	ended, err := v.Exec(ctx, contract.Exec{Argv: argv}, sandbox.Console{
		Stdin:  os.Stdin,
		Stdout: pipeWriter{Writer: os.Stdout, onClosed: onClosed},
		Stderr: pipeWriter{Writer: os.Stderr, onClosed: onClosed},
	})
	if errors.Is(context.Cause(ctx), exitBrokenPipe) {
		return ended, exitBrokenPipe
	}
	return ended, err
}

// onTerminal joins this terminal to one in the sandbox. Ctrl-C is then a key like any other.
func onTerminal(ctx context.Context, v *workspace.Visit, argv []string) (contract.Exit, error) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	before, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return contract.Exit{}, err
	}
	defer func() { _ = term.Restore(int(os.Stdin.Fd()), before) }() // This fails if the terminal has gone.

	resizes := make(chan contract.WindowSize)
	go func() { // This runs for as long as the process lives.
		for range resized {
			resizes <- windowSize()
		}
	}()
	// Debian's prompt shows that variable, so nobody takes this shell for their own.
	env := []string{"debian_chroot=" + v.Name(), "COLORTERM=" + os.Getenv("COLORTERM")}
	return v.Exec(ctx, contract.Exec{Argv: argv, Env: env, Terminal: new(windowSize())},
		sandbox.Console{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stdout, Resizes: resizes})
}

func windowSize() contract.WindowSize {
	columns, rows, _ := term.GetSize(int(os.Stdout.Fd())) // Zero means unknown, to the sandbox too.
	return contract.WindowSize{Rows: uint16(rows), Columns: uint16(columns)}
}

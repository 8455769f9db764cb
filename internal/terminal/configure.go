package terminal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/glovebox/glovebox/entrypoint/agent"
	"github.com/glovebox/glovebox/internal/checkout"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/starter"
)

func initCommand(s screen) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write " + settings.FilePath + " and a workflow that fit this repository",
		Long: "Write " + settings.FilePath + `, with "setup" and "verify" filled in from the repository's manifests,
and a workflow that runs Glovebox. A file that exists is left as it is.`,
		Example: "  glovebox init\n  glovebox init --agent codex",
		Args:    cobra.NoArgs,
	}
	flags := settings.AddFlags(cmd.Flags(), "agent")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		given, err := flags()
		if err != nil {
			return err
		}
		return inCheckout(cmd.Context(), func(c *checkout.Checkout) error {
			return s.writeStarter(c, strings.ToLower(cmp.Or(given.Get("agent"), agent.Names()[0])))
		})
	}
	return cmd
}

func (s screen) writeStarter(c *checkout.Checkout, agentName string) error {
	files, err := starter.Files(c.Folder(), agentName)
	if err != nil {
		return err
	}
	for _, file := range files {
		path := filepath.Join(c.Root, file.Path)
		if exists(path) || exists(strings.TrimSuffix(path, ".yml")+".yaml") {
			s.out.say(yellow, "Kept %s, which exists; delete it to have it written anew", file.Path)
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, file.Content, 0o644)); err != nil {
			return err
		}
		s.out.say(green, "Wrote %s", file.Path)
	}
	s.out.say(plain, "Read them, add the secret that the workflow names to the repository, and merge them into the default branch.")
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func validateCommand(s screen) *cobra.Command {
	return &cobra.Command{
		Use:     "validate [FILE]",
		Short:   "Check " + settings.FilePath,
		Example: "  glovebox validate",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return s.validate(settings.LoadFile(os.DirFS(filepath.Dir(args[0])), filepath.Base(args[0])))
			}
			return inCheckout(cmd.Context(), func(c *checkout.Checkout) error { return s.validate(settings.Load(c.Folder())) })
		},
	}
}

// validate resolves the defaults and each task, since settings can be right alone and wrong together.
func (s screen) validate(file *settings.File, err error) error {
	if err != nil {
		return err
	}
	if file == nil {
		return fmt.Errorf("there is no %s here: `glovebox init` writes one", settings.FilePath)
	}
	if _, err := settings.Resolve(file); err != nil {
		return err
	}
	for _, task := range file.Tasks() {
		layer, taskErr := settings.Layer{}.With("task", task)
		if taskErr == nil {
			_, taskErr = settings.Resolve(file, layer)
		}
		err = errors.Join(err, taskErr)
	}
	if err == nil {
		s.out.say(green, "The settings are valid, with %s.", report.Count(len(file.Tasks()), "task"))
	}
	return err
}

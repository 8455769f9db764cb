package terminal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/glovebox/glovebox/internal/check/guard"
	"github.com/glovebox/glovebox/internal/pipeline"
	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/scratch"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/redact"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func applyCommand(s screen) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "apply [RUN | PATCH-FILE]",
		Short: "Make a finished run's changes in this folder",
		Long: `Make a finished run's changes in this folder: by default, those of the last run that proposed any.
The patch is applied whole or not at all, and nothing is committed.`,
		Example: `  glovebox apply
  glovebox apply 20261225-101500-k3xq7a
  glovebox apply ~/Downloads/changes.patch`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return inCheckout(cmd.Context(), func(c *checkout.Checkout) error {
				return s.apply(cmd.Context(), c, append(args, "")[0], force)
			})
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "apply a change that breaks protect, only, max-files or max-change-size")
	return cmd
}

// inCheckout calls do with the repository around the current folder, or that folder.
func inCheckout(ctx context.Context, do func(*checkout.Checkout) error) error {
	dir, err := workingDir()
	if err != nil {
		return err
	}
	return inFolder(ctx, dir, do)
}

func inFolder(ctx context.Context, dir string, do func(*checkout.Checkout) error) (err error) {
	temp, err := scratch.New(os.TempDir())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, temp.Remove()) }()
	c, err := checkout.Open(ctx, dir, temp.Path, os.Environ())
	if err != nil {
		return err
	}
	return do(c)
}

func (s screen) apply(ctx context.Context, c *checkout.Checkout, which string, force bool) error {
	patch, result, err := findPatch(c.Root, which)
	if err != nil {
		return err
	}
	if result != nil && result.Cause == contract.CauseGuard && !force {
		return fmt.Errorf("%s\nNothing was changed. If you have read the change and want it all the same, add --force", result.Error)
	}
	set, err := changes.FromPatch(ctx, c, patch)
	if errors.Is(err, changes.ErrConflict) {
		return fmt.Errorf("%w\nNothing was changed. It may be applied already, or those files were edited since; to merge by hand, run `git apply --reject %s` in %s", err, patch, c.Root)
	} else if err != nil {
		return err
	}
	if set.Empty() {
		return fmt.Errorf("%s would change nothing: it is applied already", patch)
	}
	// No flag lets a path leave the folder or touch .git.
	if err := (guard.Policy{}).Check(ctx, set); err != nil {
		return fmt.Errorf("%w\nNothing was changed", err)
	}
	if passed := result != nil && result.Status == contract.StatusSuccess; !passed && !force {
		if err := checkFolderRules(ctx, c, set); err != nil {
			return fmt.Errorf("%w\nNothing was changed. To set the repository's own rules aside, add --force", err)
		}
	}
	if err := set.Apply(ctx); err != nil {
		return err
	}
	s.files(set)
	s.err.say(green, "Applied %s", patch)
	return nil
}

// findPatch returns the patch that a command line names, with its run's result if it has one.
func findPatch(root, which string) (string, *contract.Result, error) {
	if info, err := os.Stat(which); err == nil && !info.IsDir() {
		return which, nil, nil
	}
	runs, err := openHistory()
	if err == nil && which == "" {
		which, err = runs.latest(root)
	}
	if err != nil {
		return "", nil, err
	}
	result, err := runs.result(which)
	if err == nil && result.PatchFile == "" {
		err = fmt.Errorf("the run %s changed nothing", which)
	}
	return filepath.Join(runs.dir(which), pipeline.PatchName), &result, err
}

func checkFolderRules(ctx context.Context, c *checkout.Checkout, set *changes.Set) error {
	s, err := folderSettings(c)
	if err != nil {
		return err
	}
	return guard.For(s, redact.New().WithKeys(environmentKeys().All()...)).Check(ctx, set)
}

// environmentKeys returns the keys in this program's variables.
func environmentKeys() settings.Keys { return settings.ReadKeys(settings.FromEnvironment(os.Getenv)) }

// folderSettings are those of a run in this folder with the given flags.
func folderSettings(c *checkout.Checkout, flags ...settings.Layer) (settings.Settings, error) {
	file, err := settings.Load(c.Folder())
	if err != nil {
		return settings.Settings{}, err
	}
	return settings.Resolve(file, append([]settings.Layer{settings.FromEnvironment(os.Getenv)}, flags...)...)
}

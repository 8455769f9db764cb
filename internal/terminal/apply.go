package terminal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/glovebox/glovebox/internal/check/guard"
	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/scratch"
	"github.com/glovebox/glovebox/internal/report/results"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/redact"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/shellword"
)

const forceHelp = "apply a change that breaks protect, only, max-files or max-change-size"

// applyOptions are the flags of `glovebox apply`.
type applyOptions struct{ force, again bool }

func applyCommand(s screen) *cobra.Command {
	var options applyOptions
	cmd := &cobra.Command{
		Use:   "apply [RUN | PATCH-FILE]",
		Short: "Make a finished run's changes in this folder",
		Long: `Make a finished run's changes in this folder: by default, those of the last run that proposed any.
The patch is applied whole or not at all, and nothing is committed. A patch that is already applied
is left as it is.`,
		Example: `  glovebox apply
  glovebox apply 20261225-101500-k3xq7a
  glovebox apply ~/Downloads/changes.patch`,
		Args: atMostArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return inCheckout(cmd.Context(), func(c *checkout.Checkout) error {
				return s.apply(cmd.Context(), c, append(args, "")[0], options)
			})
		},
	}
	cmd.Flags().BoolVar(&options.force, "force", false, forceHelp)
	cmd.Flags().BoolVar(&options.again, "again", false, "apply a patch even though it was applied in this folder before")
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

// errAlreadyApplied means that the folder has the patch's change, so there is nothing to do.
var errAlreadyApplied = errors.New("the patch is already applied")

// apply makes the change of a run or of a patch file in the checkout, and writes a receipt for it.
func (s screen) apply(ctx context.Context, c *checkout.Checkout, runOrFile string, options applyOptions) error {
	patch, result, err := findPatch(c.Root, runOrFile)
	if err != nil {
		return err
	}
	receipts, err := openReceipt(c.Root, patch)
	if err != nil {
		return err
	}
	defer receipts.Close()
	earlier, err := receipts.read()
	if err != nil {
		return err
	}
	before, err := changes.FindPresence(ctx, c, patch)
	if err != nil {
		return err
	}
	var set *changes.Set
	if !options.again {
		err = checkNotApplied(patch, before, earlier)
	}
	if err == nil {
		set, err = fitPatch(ctx, c, patch, before)
	}
	if errors.Is(err, errAlreadyApplied) {
		s.err.say(green, "Already applied: this folder has the changes in %s. Nothing was changed.", patch)
		return nil
	} else if err != nil {
		return err
	}
	if err := checkPatch(ctx, c, set, result, options.force); err != nil {
		return err
	}
	if err := set.Apply(ctx); err != nil {
		return err
	}
	// The receipt is written even if the command is interrupted now, or the files cannot be read back.
	after, err := changes.FindPresence(context.WithoutCancel(ctx), c, patch)
	err = errors.Join(err, receipts.write(receipt{Applied: true, Before: before.Fingerprint, After: after.Fingerprint}))
	s.files(set)
	s.err.say(green, "Applied %s", patch)
	return err
}

// checkNotApplied returns nil if applying the patch would not repeat its change. It returns
// errAlreadyApplied if the folder has the change, and a refusal if later edits hide whether it still does.
func checkNotApplied(patch string, now changes.Presence, earlier receipt) error {
	switch {
	case now.AtResult:
		return errAlreadyApplied
	case !earlier.Applied:
		return nil
	case now.AtBase, now.Fingerprint == earlier.Before:
		return nil // The user has taken the change back.
	case now.Reversible, now.Fingerprint == earlier.After:
		return errAlreadyApplied
	}
	return fmt.Errorf("%s was applied in this folder before, and the lines that it changed have been edited since\n"+
		"Nothing was changed. To apply it once more, add --again", patch)
}

// fitPatch returns what the patch would change in the folder, or errAlreadyApplied.
func fitPatch(ctx context.Context, c *checkout.Checkout, patch string, now changes.Presence) (*changes.Set, error) {
	set, err := changes.FromPatch(ctx, c, patch)
	conflict := errors.Is(err, changes.ErrConflict)
	switch {
	case conflict && now.Reversible, err == nil && set.Empty():
		return nil, errAlreadyApplied
	case conflict:
		return nil, explainConflict(err, patch, c.Root)
	}
	return set, err
}

// explainConflict adds the command that merges a patch by hand. That is run in root, which need not be the current folder.
func explainConflict(conflict error, patch, root string) error {
	patch, err := filepath.Abs(patch)
	if err != nil {
		return errors.Join(conflict, err)
	}
	return fmt.Errorf("%w\nNothing was changed. Those files differ from the ones that the patch was made for; "+
		"to merge by hand, run `git apply --reject %s` in %s", conflict, shellword.Quote(patch), root)
}

// checkPatch runs the guard. result is nil for a patch that comes from no stored run.
func checkPatch(ctx context.Context, c *checkout.Checkout, set *changes.Set, result *contract.Result, force bool) error {
	if result != nil && result.Cause == contract.CauseGuard && !force {
		return fmt.Errorf("%s\nNothing was changed. If you have read the change and want it all the same, add --force", result.Error)
	}
	// No flag lets a path leave the folder or touch .git.
	if err := (guard.Policy{}).Check(ctx, set); err != nil {
		return fmt.Errorf("%w\nNothing was changed", err)
	}
	if force || result != nil && result.Status == contract.StatusSuccess {
		return nil
	}
	if err := checkFolderRules(ctx, c, set); err != nil {
		return fmt.Errorf("%w\nNothing was changed. To set the repository's own rules aside, add --force", err)
	}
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
	return filepath.Join(runs.dir(which), results.PatchName), &result, err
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

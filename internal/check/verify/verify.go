// Package verify runs the `verify` commands on a change, in a fresh sandbox
// that nothing of the agent's reaches but the tree to be published.
package verify

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/sandbox/workspace"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// keptLines is how much of each command's output is evidence.
const keptLines = 60

// Verifier checks the changes of one run.
type Verifier struct {
	Runner *workspace.Runner
	// ForCommit leaves out the checkout's uncommitted files, as the commit will.
	ForCommit bool
	// StaleSubmodules are those that the checkout holds at another commit than the recorded one.
	StaleSubmodules []string
}

// Run verifies a set. A check that fails is evidence, not an error.
func (v Verifier) Run(ctx context.Context, set *changes.Set) (*report.Evidence, error) {
	v.Runner.Log.Step("Verifying in a fresh sandbox")
	checks, err := v.check(ctx, set, set.Tree, v.Runner.Settings.Verify)
	if err != nil {
		return nil, err
	}
	return &report.Evidence{Tree: set.Tree, Checks: checks, StaleSubmodules: v.StaleSubmodules}, nil
}

// Blame finds out whether the failed check is the change's doing.
func (v Verifier) Blame(ctx context.Context, set *changes.Set, evidence *report.Evidence) error {
	v.Runner.Log.Step("Checking whether that failed before the change, too")
	commands := v.Runner.Settings.Verify
	failed := evidence.Failed()
	// The earlier commands run too, since one may build what the next one tests.
	checks, err := v.check(ctx, set, set.Base, commands[:slices.Index(commands, failed.Command)+1])
	before := (&report.Evidence{Checks: checks}).Failed()
	if before != nil && before.Command == failed.Command {
		failed.FailedBefore = true
		failed.OutputBefore = before.Output
	}
	return err
}

func (v Verifier) check(ctx context.Context, set *changes.Set, tree string, commands []string) (checks []report.Check, err error) {
	view, remove, err := v.view(ctx, set, tree)
	if err != nil {
		return nil, fmt.Errorf("preparing to verify: %w", err)
	}
	defer remove()
	w, err := v.Runner.OpenView(ctx, view)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	// Setup passed before the agent began, so if it fails now, that is a finding about the change.
	for i, command := range slices.Concat(v.Runner.Settings.Setup, commands) {
		v.Runner.Log.Step("Running %s", command)
		start := time.Now()
		exit, err := w.Script(ctx, command)
		if err != nil {
			return nil, err
		}
		if exit.Code != 0 || i >= len(v.Runner.Settings.Setup) {
			output := v.Runner.Secrets.String(workspace.LastLines(exit.Message, keptLines))
			checks = append(checks, report.Check{Command: command, ExitCode: exit.Code, Duration: time.Since(start), Output: output})
		}
		if exit.Code != 0 {
			break
		}
	}
	return checks, nil
}

// view is the checkout with one of the set's two trees in place.
func (v Verifier) view(ctx context.Context, set *changes.Set, tree string) (view *checkout.Checkout, remove func(), err error) {
	switch c := v.Runner.Checkout; {
	case v.ForCommit:
		return c.AsCommitted(ctx, tree)
	case tree == set.Base: // The folder has not been changed yet.
		return c, func() {}, nil
	default:
		return c.WithChange(ctx, tree, set.Paths())
	}
}

// CheckPrograms fails if a command starts with a program that the workspace
// lacks, which is better known before the agent is paid for.
func CheckPrograms(ctx context.Context, w *workspace.Workspace, commands []string) error {
	// Only a bare name is looked for: the agent or an earlier command may yet write a script.
	program := regexp.MustCompile(`^\s*(?:\w+=[\w./:-]*\s+)*([\w][\w.+-]*)(?:\s|$)`)
	for _, command := range commands {
		match := program.FindStringSubmatch(command)
		if match == nil {
			continue
		}
		exit, err := w.Script(ctx, "command -v "+match[1]+" >/dev/null")
		if err != nil {
			return err
		}
		if exit.Code != 0 {
			return contract.Failf(contract.CauseSetup, "the `verify` command %q needs %s, which the sandbox lacks: install it in `setup`, or choose an `image` that has it", command, match[1])
		}
	}
	return nil
}

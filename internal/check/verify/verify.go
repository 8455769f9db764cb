// Package verify runs the `verify` commands on a change, in a fresh sandbox
// that nothing of the agent's reaches but the tree to be published.
package verify

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/sandbox/workspace"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// keptLines is how much of each command's output is evidence.
const keptLines = 60

// Evidence is what was run, on what, and with what result.
type Evidence struct {
	Tree   string  `json:"tree"`
	Checks []Check `json:"checks"` // up to the first that failed
	// StaleSubmodules were at other commits than Tree records, so the checks say nothing certain about it.
	StaleSubmodules []string `json:"stale_submodules,omitempty"`
}

// Verified reports whether every check has passed on exactly Tree.
func (e *Evidence) Verified() bool {
	return e != nil && e.Failed() == nil && len(e.StaleSubmodules) == 0
}

// Check is one command's result.
type Check struct {
	Command  string        `json:"command"`
	ExitCode int           `json:"exit_code"`
	Duration time.Duration `json:"nanoseconds"`
	Output   string        `json:"output"` // its end
	// FailedBefore says that the command fails without the change, too.
	FailedBefore bool `json:"failed_before,omitempty"`
}

// Failed returns the check that failed, or nil.
func (e *Evidence) Failed() *Check {
	if e == nil || len(e.Checks) == 0 || e.Checks[len(e.Checks)-1].ExitCode == 0 {
		return nil
	}
	return &e.Checks[len(e.Checks)-1]
}

// Verifier checks the changes of one run.
type Verifier struct {
	Runner *workspace.Runner
	// ForCommit leaves out the checkout's uncommitted files, as the commit will.
	ForCommit bool
	// StaleSubmodules are those that the checkout holds at another commit than the recorded one.
	StaleSubmodules []string
}

// Run verifies a set. A check that fails is evidence, not an error.
func (v Verifier) Run(ctx context.Context, set *changes.Set) (*Evidence, error) {
	v.Runner.Log.Step("Verifying in a fresh sandbox")
	checks, err := v.check(ctx, set, set.Tree, v.Runner.Settings.Verify)
	if err != nil {
		return nil, err
	}
	return &Evidence{Tree: set.Tree, Checks: checks, StaleSubmodules: v.StaleSubmodules}, nil
}

// Blame finds out whether the failed check is the change's doing.
func (v Verifier) Blame(ctx context.Context, set *changes.Set, evidence *Evidence) error {
	v.Runner.Log.Step("Checking whether that failed before the change, too")
	commands := v.Runner.Settings.Verify
	failed := evidence.Failed()
	// The earlier commands run too, since one may build what the next one tests.
	checks, err := v.check(ctx, set, set.Base, commands[:slices.Index(commands, failed.Command)+1])
	before := (&Evidence{Checks: checks}).Failed()
	failed.FailedBefore = before != nil && before.Command == failed.Command
	return err
}

func (v Verifier) check(ctx context.Context, set *changes.Set, tree string, commands []string) (checks []Check, err error) {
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
			checks = append(checks, Check{Command: command, ExitCode: exit.Code, Duration: time.Since(start), Output: output})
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

// TouchedTests lists the existing test files that a set edits, renames or
// deletes: the easy way to make a check pass.
func TouchedTests(set *changes.Set) []changes.File {
	name := regexp.MustCompile(`(^|[._-])(?i:tests?|specs?)[._-]|[a-z](Tests?|Spec)\.\w+$|^conftest\.py$`)
	folders := []string{"test", "tests", "spec", "specs", "__tests__", "__snapshots__", "testdata", "e2e"}
	return slices.DeleteFunc(slices.Clone(set.Files), func(f changes.File) bool {
		dir, base := path.Split(f.Paths()[0])
		inFolder := slices.ContainsFunc(strings.Split(strings.ToLower(dir), "/"), func(part string) bool { return slices.Contains(folders, part) })
		return f.Status == changes.Added || !inFolder && !name.MatchString(base)
	})
}

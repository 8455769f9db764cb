// Package reproduce runs the tests that come with a review's findings. Each run has a fresh
// sandbox with no route to a model, which gets nothing of the agent's but the test's files and command.
package reproduce

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/glovebox/glovebox/internal/check/testrun"
	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/toolchain"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/sandbox/workspace"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/redact"
	"github.com/glovebox/glovebox/internal/wire/shellword"
)

const (
	// MaxTests is how many new findings of one reviewer get their test run. As many earlier findings get theirs run again.
	MaxTests = 8
	// maxTestTime keeps one test that hangs from taking the time of all the others.
	maxTestTime = 5 * time.Minute
	keptLines   = 20
)

var errOutOfTime = errors.New("the time for tests was used up")

// HasUntriedTests reports whether a finding of the answer has a test and no trial.
func HasUntriedTests(answer report.Answer) bool {
	return slices.ContainsFunc(answer.Comments, func(f report.Finding) bool { return f.Test != nil && f.Trial == nil }) ||
		slices.ContainsFunc(answer.Earlier, func(e report.EarlierFinding) bool { return e.Test != nil && e.Trial == nil })
}

// Review returns the answer with a trial for each test that had none, and with its findings in the order of reading.
// It takes at most half of the time that ctx has left. Whatever goes wrong only makes a trial inconclusive.
func Review(ctx context.Context, runner *workspace.Runner, answer report.Answer) report.Answer {
	ctx, cancel := testrun.WithHalfOfTimeLeft(ctx, errOutOfTime)
	defer cancel()
	answer.Comments = slices.Clone(answer.Comments)
	answer.Earlier = slices.Clone(answer.Earlier)

	slices.SortStableFunc(answer.Comments, report.CompareFindings) // The most serious get the time, if that is short.
	forNew := tester{runner: runner}
	for i, finding := range answer.Comments {
		if finding.Test != nil && finding.Trial == nil {
			answer.Comments[i].Trial = forNew.try(ctx, *finding.Test, "the finding at "+finding.Place())
		}
	}
	slices.SortStableFunc(answer.Comments, report.CompareFindings)

	forEarlier := tester{runner: runner, again: true}
	for i, earlier := range answer.Earlier {
		if earlier.Test != nil && earlier.Trial == nil {
			answer.Earlier[i].Trial = forEarlier.try(ctx, *earlier.Test, "the earlier finding "+earlier.ID)
		}
	}
	return answer
}

// tester runs up to MaxTests tests.
type tester struct {
	runner *workspace.Runner
	// again is true for tests that an earlier review has already run on the base.
	again bool
	tried int
}

// try runs a test on the code under review and, if it fails there, on the pull request's base.
func (t *tester) try(ctx context.Context, test report.FindingTest, subject string) *report.Trial {
	switch flaw := flawOf(test); {
	case flaw != "":
		return inconclusive("%s", flaw)
	case t.runner.Settings.Filesystem == settings.FilesystemReadWrite:
		return inconclusive("the agent could change the folder under `filesystem: read-write`, so it was not run")
	case t.tried == MaxTests:
		return inconclusive("a review runs at most %d tests, so it was not run", MaxTests)
	}
	t.tried++
	t.runner.Log.Step("Running a finding's test in a fresh sandbox")
	t.runner.Log.Detail("It is for %q.", subject)
	trial := t.run(ctx, t.runner.Checkout, test)

	// With no file of the agent's, what does not compile may be the pull request itself. The base tells.
	mayBeProjectsFault := trial.Reason == reasonNotLoaded && len(test.Files) == 0
	if t.again || t.runner.Checkout.MergeBase == "" || !trial.Reproduced() && !mayBeProjectsFault {
		return trial
	}
	onBase := t.runOnBase(ctx, test)
	trial.OnBase = onBase.Outcome
	switch {
	case mayBeProjectsFault && onBase.Outcome == report.TestPassed:
		trial.Outcome = report.TestFailed
		trial.Reason = ""
	case onBase.Reproduced() && trial.Output == "":
		trial.Outcome = report.TestInconclusive
		trial.Reason = "it printed nothing, and fails without this pull request too"
	}
	return trial
}

func (t *tester) runOnBase(ctx context.Context, test report.FindingTest) *report.Trial {
	t.runner.Log.Step("Running that test without the pull request")
	c := t.runner.Checkout
	base, remove, err := c.AsCommitted(ctx, c.MergeBase+"^{tree}")
	if err != nil {
		return t.notRun(ctx, err)
	}
	defer remove()
	return t.run(ctx, base, test)
}

func (t *tester) run(ctx context.Context, view *checkout.Checkout, test report.FindingTest) *report.Trial {
	if ctx.Err() != nil {
		return t.notRun(ctx, nil)
	}
	w, err := t.runner.OpenView(ctx, view)
	if err != nil {
		return t.notRun(ctx, err)
	}
	defer w.Close()
	trial, err := t.setUp(ctx, w)
	if trial == nil && err == nil {
		trial, err = t.runIn(ctx, w, test)
	}
	if err != nil {
		return t.notRun(ctx, err)
	}
	trial.Reason = t.mask(trial.Reason)
	return trial
}

// setUp returns a trial only if the sandbox is not fit for the test.
func (t *tester) setUp(ctx context.Context, w *workspace.Workspace) (*report.Trial, error) {
	results, err := w.SetUp(ctx, workspace.NewAllowance(ctx))
	if err != nil {
		return nil, err
	}
	for _, result := range results {
		if !result.Passed() {
			return inconclusive("the set-up command `%s` did not succeed, so it was not run", result.Summary()), nil
		}
	}
	service, err := w.FailedService(ctx)
	if service != nil {
		return inconclusive("the service `%s` has stopped, so it was not run", service.Summary()), nil
	}
	return nil, err
}

func (t *tester) runIn(ctx context.Context, w *workspace.Workspace, test report.FindingTest) (*report.Trial, error) {
	root, err := filepath.Rel(filepath.Clean(t.runner.Dir), ".")
	if err != nil {
		return nil, err
	}
	toRoot := "cd " + shellword.Quote(root) + "\n"
	for name, content := range test.Files {
		exit, err := w.Script(ctx, toRoot+writeScript(name, content))
		if err != nil {
			return nil, err
		}
		if exit.Code != 0 {
			return inconclusive("its file `%s` would overwrite one of the project's, or cannot be made", name), nil
		}
	}
	rewritten, err := w.WatchProjectFiles(ctx)
	if err != nil {
		return nil, err
	}

	limited, cancel := context.WithTimeout(ctx, maxTestTime)
	defer cancel()
	// The command has a shell of its own, so that the line numbers in its errors are those that the reader sees.
	result, err := w.Run(limited, toolchain.Command{Text: toRoot + "bash -o pipefail -c " + shellword.Quote(test.Command)}, nil)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return inconclusive("it was stopped after %s", maxTestTime), nil
	} else if err != nil {
		return nil, err
	}
	paths, err := rewritten(ctx)
	if err != nil {
		return nil, err
	}
	trial := judge(result)
	if len(paths) > 0 {
		trial = inconclusive("it changed the project's own file `%.200s`", paths[0])
	}
	trial.ExitCode = result.ExitCode
	trial.Output = workspace.LastLines(t.mask(result.Output), keptLines)
	return trial, nil
}

// notRun is the trial of a test that Glovebox itself could not see to its end.
func (t *tester) notRun(ctx context.Context, err error) *report.Trial {
	switch {
	case errors.Is(context.Cause(ctx), errOutOfTime):
		return inconclusive("%v, which is half of what was left of `timeout`", errOutOfTime)
	case ctx.Err() != nil:
		return inconclusive("the run was stopped first")
	default:
		return inconclusive("its sandbox failed: %.300s", t.mask(err.Error()))
	}
}

// mask comes after Printable, or an invisible character inside a secret would hide it.
func (t *tester) mask(text string) string { return t.runner.Secrets.String(redact.Printable(text)) }

func inconclusive(format string, args ...any) *report.Trial {
	return &report.Trial{Outcome: report.TestInconclusive, Reason: fmt.Sprintf(format, args...)}
}

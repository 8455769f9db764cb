package pipeline_test

import (
	"context"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/dev/expect"
	fakebackend "github.com/glovebox/glovebox/internal/dev/fake/backend"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const (
	check       = "cat n; grep -q good n"
	firstAnswer = `{"title": "Add b", "description": "The first round's words."}`
)

// mistake is a first round whose change fails the check.
func mistake() fakebackend.Agent { return does("echo b > b; echo bad > n", firstAnswer) }

// halfRepairs is a round that writes something, and then ends as it is told.
func halfRepairs(end func(context.Context, *fakebackend.Call) error) fakebackend.Agent {
	return func(ctx context.Context, call *fakebackend.Call) (string, error) {
		if err := call.WriteFile("b", "half\n"); err != nil {
			return "", err
		}
		return "Half-way.", end(ctx, call)
	}
}

func TestARepairRoundCannotDestroyTheRoundBeforeIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		given     inputs
		second    fakebackend.Agent
		cause     contract.Cause
		says      string
		discarded string // what the second round's own patch holds, if it has one
	}{
		"the turns run out": {
			given: inputs{"max-turns": "1"}, second: halfRepairs(func(ctx context.Context, call *fakebackend.Call) error { return call.AskModel(ctx) }),
			cause: contract.CauseMaxTurns, says: "max-turns", discarded: "+half",
		},
		"the agent fails": {
			second: halfRepairs(func(context.Context, *fakebackend.Call) error { return errors.New("it tripped") }),
			cause:  contract.CauseAgent, says: "it tripped", discarded: "+half",
		},
		"the sandbox dies": {
			second: halfRepairs(func(_ context.Context, call *fakebackend.Call) error { call.Crash(); return nil }),
			cause:  contract.CauseEngine, says: "the connection to the sandbox broke",
		},
		"it takes everything back": {
			second: does("rm b; echo good > n", ""), cause: contract.CauseVerify, says: "took back the whole change",
		},
		"the guard refuses it": {
			given: inputs{"protect": "locked"}, second: does("echo good > n; echo x > locked", ""),
			cause: contract.CauseVerify, says: "protect", discarded: "b/locked",
		},
		"it breaks the set-up": {
			given: inputs{"setup": "test ! -e broken", "repair": "1"}, second: does("touch broken", ""),
			cause: contract.CauseVerify, says: "which had passed", discarded: "b/broken",
		},
		"it breaks a check that passed": {
			given: inputs{"verify": "test ! -e broken\n" + check, "repair": "1"}, second: does("touch broken", ""),
			cause: contract.CauseVerify, says: "which had passed", discarded: "b/broken",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, files{"n": "good\n"})
			f.plays(mistake(), c.second)
			given := inputs{"prompt": "Add b.", "verify": check}
			maps.Copy(given, c.given)

			o := f.run(t.Context(), given)

			wantCause(t, o, c.cause)
			pull := f.onlyPull()
			f.wantFiles(pull.HeadCommit, files{"b": "b\n", "n": "bad\n"})
			expect.Equal(t, "draft", pull.Draft, true)
			expect.Equal(t, "the title", pull.Title, "Add b")
			expect.Contains(t, "the pull request", pull.Body, "The first round's words.", "**Failed**", f.repo.Show(pull.HeadCommit).Tree, "1 repair round", c.says)
			expect.Contains(t, "the patch", read(t, o.Result.PatchFile), "\n+b\n", "\n+bad\n")
			expect.Equal(t, "there is a discarded patch", o.DiscardedPatch != "", c.discarded != "")
			if o.DiscardedPatch != "" {
				expect.Contains(t, "the discarded patch", read(t, o.DiscardedPatch), c.discarded)
				expect.Contains(t, "the summary", report.Summary(o.Run), "discarded-round.patch")
				expect.Lacks(t, "the pull request", pull.Body, o.DiscardedPatch)
			}
		})
	}
}

func TestCancellingARepairRoundKeepsTheFirstAndPublishesNothing(t *testing.T) {
	f := newFixture(t, files{"n": "good\n"})
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	f.plays(mistake(), halfRepairs(func(ctx context.Context, _ *fakebackend.Call) error {
		cancel(contract.Failf(contract.CauseCancelled, "the run was cancelled"))
		<-ctx.Done()
		return ctx.Err()
	}))

	o := f.run(ctx, inputs{"prompt": "Add b.", "verify": check})

	wantCause(t, o, contract.CauseCancelled)
	expect.Contains(t, "the patch", read(t, o.Result.PatchFile), "\n+b\n")
	expect.Equal(t, "branches", len(f.repo.Branches()), 1)
}

func TestATaskClosesItsPullRequestOnlyWhenThereIsNothingToChange(t *testing.T) {
	f := newFixture(t, files{"n": "good\n", ".github/glovebox.yml": "tasks:\n  add:\n    prompt: Add b.\n    verify: " + check + "\n"})
	task := inputs{"task": "add"}
	f.plays(does("echo b > b", firstAnswer))
	wantCause(t, f.run(t.Context(), task), "")
	verified := f.onlyPull()

	f.plays(mistake(), does("rm b; echo good > n", ""))
	o := f.run(t.Context(), task)

	wantCause(t, o, contract.CauseVerify)
	expect.Contains(t, "the patch", read(t, o.Result.PatchFile), "\n+bad\n")
	expect.Equal(t, "closed", f.onlyPull().Closed, false)
	expect.Equal(t, "its commit", f.onlyPull().HeadCommit, verified.HeadCommit)

	f.plays(does("true", ""))
	wantCause(t, f.run(t.Context(), task), "")
	expect.Equal(t, "closed, after a run that changed nothing", f.onlyPull().Closed, true)
}

func TestARepairRoundReplacesOnlyTheWordsThatItWritesAnew(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ answer, title, description string }{
		"no answer file": {"", "Add b", "The first round's words."},
		"a new answer":   {`{"title": "Add b well", "description": "Better words."}`, "Add b well", "Better words."},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, files{"n": "good\n"})
			f.plays(mistake(), does("echo good > n", c.answer))

			o := f.run(t.Context(), inputs{"prompt": "Add b.", "verify": check})

			wantCause(t, o, "")
			pull := f.onlyPull()
			f.wantFiles(pull.HeadCommit, files{"b": "b\n"})
			expect.Equal(t, "the title", pull.Title, c.title)
			expect.Equal(t, "the summary", o.Result.ChangesSummary, c.description)
			expect.Equal(t, "turns, over both rounds", o.Result.Turns, 2)
			expect.Contains(t, "the pull request", pull.Body, c.description, "**Passed**", "1 repair round")
			expect.Equal(t, "the patch still has the mistake", strings.Contains(read(t, o.Result.PatchFile), "+bad"), false)
		})
	}
}

func TestACheckThatFailedBeforeGetsOneRound(t *testing.T) {
	t.Parallel()
	for before, rounds := range map[string]int{"old-fault": 1, "good": 3} {
		t.Run(before, func(t *testing.T) {
			f := newFixture(t, files{"n": before + "\n"})
			tries := does("echo again >> b; echo new-fault > n", firstAnswer)
			f.plays(tries, tries, tries, tries)

			o := f.run(t.Context(), inputs{"prompt": "Add b.", "verify": check, "repair": "3"})

			wantCause(t, o, contract.CauseVerify)
			failedBefore := before != "good"
			expect.Equal(t, "repair rounds", len(f.prompts)-1, rounds)
			expect.Equal(t, "repair rounds in the report", o.RepairRounds, rounds)
			expect.Equal(t, "the evidence says that it failed before", o.Evidence.Failed().FailedBefore, failedBefore)
			expect.Contains(t, "the first repair's prompt", f.prompts[1], "new-fault")
			expect.Equal(t, "that prompt has the earlier output", strings.Contains(f.prompts[1], "old-fault"), failedBefore)
			f.wantFiles(f.onlyPull().HeadCommit, files{"b": strings.Repeat("again\n", rounds+1), "n": "new-fault\n"})
		})
	}
}

package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/glovebox/glovebox/internal/dev/expect"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/pipeline"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestSeveralAttemptsAtOneJobLeaveEachOtherAlone(t *testing.T) {
	f := newFixture(t, files{"a": "a\n"})
	f.plays(does("echo 1 > first", firstAnswer), does("echo 2 > second", firstAnswer))
	job := f.plan(f.request(inputs{"prompt": "Add a file.", "verify": "ls"}))

	var candidates [2]pipeline.Candidate
	var attempts sync.WaitGroup
	for i := range candidates {
		attempts.Go(func() { candidates[i] = pipeline.Attempt(t.Context(), job, job.Agent) })
	}
	attempts.Wait()

	expect.Equal(t, "branches before Deliver", len(f.repo.Branches()), 1)
	byFile := map[string]pipeline.Candidate{}
	for _, c := range candidates {
		expect.NoError(t, c.Err)
		file := strings.Join(c.Changes.Paths(), " ")
		byFile[file] = c
		expect.Equal(t, "the files that its check saw", c.Evidence.Checks[0].Output, "a\n"+file)
		expect.Equal(t, "its turns", c.Usage.Turns, 1)
	}
	expect.Equal(t, "different changes", len(byFile), 2)
	wantCause(t, pipeline.Deliver(t.Context(), job, byFile["second"]), "")
	f.wantFiles(f.onlyPull().HeadCommit, files{"second": "2\n"})
}

func TestPlanLeavesTheDoorsCheckoutAndSettingsAsTheyAre(t *testing.T) {
	f := newFixture(t, files{"a": "a\n"})
	next := f.repo.Commit("next", fakegithub.Change{Write: files{"b": "b\n"}})
	req := f.request(inputs{"prompt": "Add c.", "base": "next"})

	job := f.plan(req)

	expect.Equal(t, "the job's commit", job.Checkout.Head, next)
	expect.Equal(t, "the job tracks b", job.Checkout.Tracks("b"), true)
	expect.Equal(t, "the folder's commit", job.Folder.Checkout.Head, req.Trigger.SHA)
	expect.Equal(t, "the folder tracks b", job.Folder.Checkout.Tracks("b"), false)
	expect.Equal(t, "publish", job.Settings.Publish, "auto")
}

func TestOnlyWhatTheGuardHasPassedIsPublished(t *testing.T) {
	f := newFixture(t, files{"a": "a\n"})
	f.plays(does("echo x > locked", firstAnswer))
	job := f.plan(f.request(inputs{"prompt": "Go.", "protect": "locked"}))
	c := pipeline.Attempt(t.Context(), job, job.Agent)
	expect.Equal(t, "the cause", contract.CauseOf(c.Err), contract.CauseGuard)

	c.Err = nil // A door that drops the error still cannot publish the change.
	o := pipeline.Deliver(t.Context(), job, c)

	expect.Equal(t, "branches", len(f.repo.Branches()), 1)
	expect.Contains(t, "the patch", read(t, o.Result.PatchFile), "b/locked")
}

func TestAHeldCandidateIsDeliveredLaterWithoutItsAgent(t *testing.T) {
	f := newFixture(t, files{"n": "good\n"})
	given := inputs{"prompt": "Add b.", "verify": check, "approval": "required"}
	f.plays(does("echo b > b", firstAnswer))
	job := f.plan(f.request(given))
	c := pipeline.Attempt(t.Context(), job, job.Agent)
	c.Unapproved = true

	held := pipeline.Deliver(t.Context(), job, c)

	expect.Equal(t, "held", held.Held, true)
	expect.Equal(t, "the result file", held.ResultFile, "")
	expect.Equal(t, "branches", len(f.repo.Branches()), 1)

	var patch bytes.Buffer
	expect.NoError(t, c.Changes.WritePatch(t.Context(), &patch))
	req := f.request(given)
	req.Stored = &pipeline.Stored{Start: job.Start, Patch: patch.Bytes(), Candidate: pipeline.Candidate{Answer: c.Answer, Usage: c.Usage}}
	later := f.plan(req)

	o := pipeline.Deliver(t.Context(), later, pipeline.Restore(t.Context(), later))

	wantCause(t, o, "")
	f.wantFiles(f.onlyPull().HeadCommit, files{"b": "b\n"})
	expect.Equal(t, "verified, though no evidence was stored", o.Evidence.Verified(), true)
	expect.Equal(t, "runs of the agent", len(f.prompts), 1)
	expect.Equal(t, "turns", o.Result.Turns, 1)
}

func TestARunThatIsCancelledAsItFinishesIsNotHeld(t *testing.T) {
	f := newFixture(t, files{"a": "a\n"})
	f.plays(does("echo b > b", firstAnswer))
	job := f.plan(f.request(inputs{"prompt": "Add b.", "approval": "required"}))
	c := pipeline.Attempt(t.Context(), job, job.Agent)
	c.Unapproved = true
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(contract.Failf(contract.CauseCancelled, "the run was cancelled"))

	o := pipeline.Deliver(ctx, job, c)

	expect.Equal(t, "held", o.Held, false)
	wantCause(t, o, contract.CauseCancelled)
	expect.Contains(t, "the patch", read(t, o.Result.PatchFile), "\n+b\n")
}

func TestARunThatHasLostItsFenceWritesNothing(t *testing.T) {
	f := newFixture(t, files{"a": "a\n"})
	f.plays(does("echo b > b", firstAnswer))
	req := f.request(inputs{"prompt": "Add b."})
	var lost error
	req.GitHub.Fence = func(context.Context) error { return lost }
	job := f.plan(req)
	c := pipeline.Attempt(t.Context(), job, job.Agent)

	lost = errors.New("another worker has the run")
	o := pipeline.Deliver(t.Context(), job, c)

	expect.Equal(t, "interrupted", errors.Is(o.Interrupted, pipeline.ErrInterrupted), true)
	expect.Equal(t, "the status", o.Result.Status, "")
	expect.Equal(t, "branches", len(f.repo.Branches()), 1)
}

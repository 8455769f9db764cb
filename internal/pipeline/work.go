package pipeline

import (
	"context"
	"time"

	"github.com/glovebox/glovebox/internal/check/guard"
	"github.com/glovebox/glovebox/internal/check/verify"
	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/sandbox/workspace"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// collectTimeout bounds the wait for a sandbox that never finishes sending its files.
const collectTimeout = 10 * time.Minute

// work runs the agent, guards its change and verifies it, and hands a failed
// check back to the agent for as many rounds as `repair` allows.
func (j *job) work(ctx context.Context) error {
	if j.saved != nil {
		return j.resume(ctx)
	}
	if err := j.openModels(); err != nil {
		return err
	}
	defer j.reportSpend()()
	if err := j.prepareRunner(ctx); err != nil {
		return err
	}
	ctx, cancel := j.limitTime(ctx) // after the images, whose first build is not the task's doing
	defer cancel()
	if err := j.precheck(ctx); err != nil {
		return err
	}
	w, err := j.openWorkspace(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := j.rounds(ctx, w); err != nil || j.report.Evidence == nil {
		return err
	}
	return j.checkpoint()
}

func (j *job) rounds(ctx context.Context, w *workspace.Workspace) (err error) {
	agents := func() error { return j.runSteps(ctx, w) }
	for round := 0; ; round++ {
		if round == 0 && j.merge != nil && len(j.merge.Conflicted) == 0 {
			j.report.Changes, err = changes.None(ctx, j.checkout) // git has done it all
		} else {
			err = j.harvest(w, agents())
		}
		if err != nil {
			return err
		}
		if err := j.guard(ctx); err != nil {
			return err
		}
		if err := j.checkpoint(); err != nil {
			return err
		}
		if passed, err := j.verify(ctx, j.report.Changes); passed || err != nil {
			return err
		}
		if round == j.settings.Repair || j.lead.scripted() { // a script would only do the same again
			j.blame(ctx)
			return nil
		}
		j.Log.Step("Handing the failure back to the agent (round %d of %d)", round+1, j.settings.Repair)
		failed := j.report.Evidence.Failed()
		repair := j.lead.brief.Repair(j.report.Answer, *failed)
		j.report.Evidence, agents = nil, func() (err error) {
			j.report.Answer, err = j.runAgent(ctx, w, j.lead, repair)
			return err
		}
	}
}

func (j *job) prepareRunner(ctx context.Context) (err error) {
	j.runner, err = workspace.Prepare(ctx, workspace.Plan{
		ID: j.ID, Backend: j.Backend, Settings: j.settings, Checkout: j.checkout, Dir: j.dir,
		Policy: j.policy, Secrets: j.secrets, Scratch: j.scratch.Path, Log: j.Log, Keep: j.Keep,
	})
	return err
}

func (j *job) limitTime(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, j.settings.Timeout, contract.Failf(contract.CauseTimeout,
		"the run was stopped at its `timeout` of %s: raise that, or ask for less at a time", j.settings.Timeout))
}

func (j *job) openWorkspace(ctx context.Context) (*workspace.Workspace, error) {
	w, err := j.runner.Open(ctx, j.agents()...)
	if err != nil || j.settings.Mode != settings.ModeChange {
		return w, err
	}
	if err := verify.CheckPrograms(ctx, w, j.settings.Verify); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// harvest keeps the agents' changes however they have ended.
func (j *job) harvest(w *workspace.Workspace, ended error) error {
	defer j.keepScreenshots(w) // after the patch, which matters more
	if j.settings.Mode == settings.ModeChange {
		saving, cancel := context.WithTimeout(j.saving, collectTimeout)
		defer cancel()
		if err := j.collect(saving, w); ended == nil {
			ended = err
		} else if err != nil {
			j.note("The work so far could not be saved: %v", err)
		}
	}
	if ended == nil {
		j.report.Result.StructuredOutput, ended = j.lead.brief.Output(j.report.Answer)
	}
	return ended
}

func (j *job) collect(ctx context.Context, w *workspace.Workspace) error {
	set, err := w.Changes(ctx, j.publisher != nil)
	if err == nil && set.Empty() && j.merge != nil {
		set, err = changes.None(ctx, j.checkout)
	}
	if err != nil {
		return err
	}
	j.report.Changes = set
	for _, note := range set.Notes {
		j.note("%s", note)
	}
	j.report.Applied = j.settings.Filesystem == settings.FilesystemReadWrite && len(set.Files) > 0
	return j.savePatch(ctx)
}

func (j *job) guard(ctx context.Context) error {
	if j.merge != nil {
		if err := j.guardMerge(ctx); err != nil {
			return err
		}
	}
	if j.report.Changes.Empty() || j.settings.Filesystem == settings.FilesystemReadWrite {
		return nil // a mount's changes have already happened
	}
	return guard.For(j.settings, j.secrets).Check(ctx, j.report.Changes)
}

func (j *job) verifier() verify.Verifier {
	return verify.Verifier{Runner: j.runner, ForCommit: j.publisher != nil, StaleSubmodules: j.gaps.StaleSubmodules}
}

// verify passes when there is nothing to check.
func (j *job) verify(ctx context.Context, set *changes.Set) (passed bool, err error) {
	if set.Empty() && j.merge == nil || len(j.settings.Verify) == 0 {
		return true, nil
	}
	j.report.Evidence, err = j.verifier().Run(ctx, set)
	return j.report.Evidence.Failed() == nil, err
}

// blame finds out whether the failed check is the change's doing. Not knowing is no reason to lose the draft.
func (j *job) blame(ctx context.Context) {
	if err := j.verifier().Blame(ctx, j.report.Changes, j.report.Evidence); err != nil {
		j.note("Whether the check failed before the change could not be found out: %v", err)
	}
}

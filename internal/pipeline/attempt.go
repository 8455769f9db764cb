package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/glovebox/glovebox/internal/brief"
	"github.com/glovebox/glovebox/internal/check/verify"
	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/sandbox/workspace"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// collectTimeout bounds the wait for a sandbox that never finishes sending its files.
const collectTimeout = 10 * time.Minute

// Attempt runs the agent, guards its change and verifies it, and hands a failed check back for as
// many rounds as `repair` allows. It returns the best round's work however the attempt has ended.
// If the agent has rivals, each does the same in a sandbox of its own, and the best attempt's work is returned.
// It writes nothing outside its sandboxes and the job's files.
func Attempt(ctx context.Context, job Job, agent Agent) Candidate {
	attempts, err := newAttempts(ctx, job, agent)
	if job.event().Powerless && contract.CauseOf(err) == contract.CauseAuth {
		// Only signing in shows whether GitHub has withheld a cloud's credential.
		return Candidate{Stop: skip("the pull request comes from a fork, so GitHub gives this workflow no credential for the model; "+
			"a maintainer can comment `%s` in the pull request's conversation instead", job.Settings.Trigger)}
	} else if err != nil {
		return Candidate{Err: err}
	}
	first := attempts[0]
	defer first.routes.watchSpend(agent.OnSpend)()
	plan := job.sandboxPlan()
	plan.Keep = job.Keep
	plan.Agents = agent.releases()
	runner, err := workspace.Prepare(ctx, plan)
	if err != nil {
		return Candidate{Err: err}
	}
	defer job.Folder.closeLater(runner)
	for _, t := range attempts {
		t.runner = runner.WithLog(t.job.Log)
		t.verifier = job.verifier(t.runner)
	}

	// The time starts only now, since the first build of an image is not the agent's doing.
	ctx, cancel := withTimeout(ctx, job.Settings.Timeout)
	defer cancel()
	if stop, err := job.precheck(ctx, runner); err != nil || stop.Stopped() {
		return first.withTotals(Candidate{Stop: stop, Err: err})
	}
	if len(attempts) > 1 {
		return runContest(ctx, job, attempts, agent.OnCandidate)
	}
	c := first.run(ctx)
	c = job.proved(ctx, first.verifier, c)
	c = job.reproduced(ctx, runner, c)
	return first.withTotals(c)
}

// attempt is what the rounds of one attempt share.
type attempt struct {
	// job has the attempt's own log.
	job   Job
	agent Agent
	// lead is the settings of the step that answers for the attempt.
	lead     settings.Settings
	routes   routes
	runner   *workspace.Runner
	verifier *verify.Verifier
	// notes are about the sandbox, and so hold for every round.
	notes []string
}

// newAttempts opens the routes of every attempt, on one budget. The attempts have no runner yet.
func newAttempts(ctx context.Context, job Job, agent Agent) (attempts []*attempt, err error) {
	for i, own := range agent.withRivals() {
		t := &attempt{job: job, agent: own, lead: own.leadStep().Settings}
		if len(agent.Rivals) > 0 {
			t.job.Log = job.Log.ForAttempt(i+1, t.lead.Agent)
		}
		if t.routes, err = own.openRoutes(ctx, t.job); err != nil {
			return nil, inAttempt(job.Settings, i, err)
		}
		if i > 0 { // The settings allow several attempts only if they have a model.
			t.routes.account.ShareBudget(attempts[0].routes.account)
		}
		attempts = append(attempts, t)
	}
	return attempts, nil
}

// run takes the attempt through all of its rounds, and returns the best one's work.
func (t *attempt) run(ctx context.Context) Candidate {
	w, err := t.runner.Open(ctx)
	if err != nil {
		return Candidate{Err: err}
	}
	defer w.Close()
	t.notes = w.Shortfalls()
	t.agent = t.agent.inSandbox(t.runner, w)
	t.verifier.NoteSetup(w.Setup)
	if t.job.Settings.Mode == settings.ModeChange {
		if err := verify.CheckPrograms(ctx, w, t.job.Environment.Verify, t.job.Settings.Backend); err != nil {
			return Candidate{Err: err}
		}
	}
	first := t.check(ctx, t.firstRound(ctx, w))
	best := t.repair(ctx, w, first)
	if t.job.needsProof(best) || t.job.needsReproducing(best) { // Those take time, in which the work must not be lost.
		best.Err = t.announce(best)
	}
	return best
}

// firstRound runs the steps in order, and tells each what the earlier ones did.
func (t *attempt) firstRound(ctx context.Context, w *workspace.Workspace) (c Candidate) {
	if m := t.job.merge; m != nil && len(m.Conflicted) == 0 { // Git has done it all.
		c.Changes, c.Err = changes.None(ctx, t.job.Checkout)
		return c
	}
	var earlier []brief.Done
	for i, step := range t.agent.Steps {
		words, err := t.runStep(ctx, w, i, step.Brief.After(earlier))
		answer := step.Brief.ReadAnswer(words.Answer, words.Final)
		if i == t.agent.lead() || err != nil {
			c.Answer = answer
		}
		if err != nil && step.Name != "" {
			err = fmt.Errorf("in the step %q, %w", step.Name, err)
		}
		if err != nil {
			c.Err = err
			break
		}
		earlier = append(earlier, brief.Done{Name: step.Name, Answer: answer})
	}
	return t.collect(w, c)
}

func (t *attempt) runStep(ctx context.Context, w *workspace.Workspace, i int, task contract.Task) (workspace.Words, error) {
	step := t.agent.Steps[i]
	if step.Name == "" {
		t.job.Log.Step("Running %s", report.AgentName(task.Agent))
	} else {
		t.job.Log.Step("%s: running %s", step.Name, report.AgentName(task.Agent))
	}
	return w.Agent(ctx, task, t.routes.byStep[i], step.Brief.Files...)
}

// collect adds to a round's candidate what the agent has left in the sandbox, however the round has ended.
func (t *attempt) collect(w *workspace.Workspace, c Candidate) Candidate {
	ctx, cancel := context.WithTimeout(t.job.grace.saving, collectTimeout)
	defer cancel()
	if t.job.Settings.Mode == settings.ModeChange {
		switch set, err := t.collectChanges(ctx, w); {
		case err == nil:
			c.Changes = set
			c.Notes = slices.Concat(c.Notes, set.Notes)
		case c.Err == nil:
			c.Err = err
		default:
			c.Notes = withNote(c.Notes, "The work so far could not be saved: %v", err)
		}
	}
	c.Screenshots = t.collectScreenshots(t.job.grace.screenshots, w)
	if c.Err == nil {
		c.Output, c.Err = t.agent.leadStep().Brief.Output(c.Answer)
	}
	return c
}

func (t *attempt) collectChanges(ctx context.Context, w *workspace.Workspace) (*changes.Set, error) {
	set, err := w.Changes(ctx, t.job.makesCommit())
	if err == nil && set.Empty() && t.job.merge != nil { // The merge itself is still to be verified and pushed.
		return changes.None(ctx, t.job.Checkout)
	}
	return set, err
}

// check guards and verifies a finished round.
func (t *attempt) check(ctx context.Context, c Candidate) Candidate {
	if c.Err != nil {
		return c
	}
	if c = t.job.guard(ctx, c); c.Err != nil {
		return c
	}
	if !t.job.needsVerifying(c) {
		return c
	}
	if err := t.announce(c); err != nil {
		return c.failed(err)
	}
	return verified(ctx, t.verifier, c)
}

// announce gives the door the work so far, to store.
func (t *attempt) announce(c Candidate) error {
	if t.agent.OnCandidate == nil {
		return nil
	}
	return t.agent.OnCandidate(t.job.grace.saving, t.withTotals(c))
}

// withTotals adds to a round's candidate what holds for the whole attempt, and what the run has used.
func (t *attempt) withTotals(c Candidate) Candidate {
	c.Usage = t.usage()
	c.Notes = slices.Concat(t.runner.Notes, t.notes, c.Notes)
	return c
}

// usage is what the whole run has used so far. Only the model is the attempt's own.
func (t *attempt) usage() Usage {
	usage := Usage{Usage: t.routes.usage(), Allowed: t.runner.Allowed(), Refused: t.runner.Refused(), Image: t.runner.Image, Tools: t.runner.Tools}
	usage.Model = t.routes.ownUsage().Model
	return usage
}

func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, contract.Failf(contract.CauseTimeout,
		"the run was stopped at its `timeout` of %s: raise that, or ask for less at a time", timeout))
}

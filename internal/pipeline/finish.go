package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"time"

	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/text/redact"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// finish turns any ending into the run's one recorded result.
func (j *job) finish(ctx context.Context, ended error) Outcome {
	if errors.Is(ended, errNothingToDo) && j.comment != nil { // whoever asked is waiting to hear
		ended = answer(report.Sentence(ended.Error()) + ".")
	}
	if reason, ok := errors.AsType[skip](ended); ok {
		j.countEnding(ctx, ended)
		if j.again() { // the settings or the asker's role have changed since the first attempt
			if err := Abandon(ctx, j.Request); err != nil {
				j.Log.Warn("Ending the run's comment: %v", err)
			}
		}
		return Outcome{Skipped: string(reason)}
	}
	if errors.Is(ended, errHeld) {
		return j.held(ctx)
	}
	if text, ok := errors.AsType[answer](ended); ok {
		j.report.Answer.Description, j.report.BuiltIn, ended = string(text), true, nil
	}
	j.report.Changes = j.report.Changes.WithMaskedNames(j.secrets)
	j.tally()
	result := &j.report.Result
	j.end(ended)
	j.countEnding(ctx, ended)
	var file string
	if j.ResultDir != "" {
		var err error
		if file, err = j.keep(ResultName, "result-file", result.Write); err != nil {
			j.end(errors.Join(ended, fmt.Errorf("saving the result: %w", err)))
		}
	}
	j.report.Withheld = j.Host != nil && j.needsApproval() && !j.report.Changes.Empty()
	untold := j.comment.Finish(ctx, report.Comment(j.report))
	return j.outcome(file, untold)
}

func (j *job) outcome(resultFile string, untold error) Outcome {
	if untold != nil {
		j.note("The outcome could not be put in a comment: %v", untold)
	}
	outcome := Outcome{Run: j.report, ResultFile: resultFile, ShownPatchFile: j.shownPatch, Untold: untold}
	if j.settings.Agent != "" {
		outcome.Policy = j.settings.Entries()
	}
	if j.checkout != nil {
		outcome.Root, outcome.Start = j.checkout.Root, j.checkout.Head
	}
	if j.pull != nil {
		outcome.Start = j.pull.HeadSHA
	}
	return outcome
}

func (j *job) end(err error) {
	result := &j.report.Result
	result.End(err)
	result.Error = j.secrets.String(redact.Printable(result.Error))
}

// tally brings the result up to date with what has happened so far.
func (j *job) tally() {
	r, result := &j.report, &j.report.Result
	s := j.settings
	if j.lead != nil {
		s = j.lead.settings
	}
	result.AgentType, result.AgentVersion = cmp.Or(s.Agent, j.given("agent")), s.AgentVersion
	r.AllowHosts = s.AllowHosts
	result.ChangesSummary = r.Answer.Description
	result.DurationSeconds = math.Round(time.Since(j.started).Seconds()*1000) / 1000
	result.FilesChanged = nil
	for _, name := range r.Changes.Paths() {
		result.FilesChanged = append(result.FilesChanged, path.Join(contract.WorkDir, j.secrets.String(name)))
	}
	if j.model != nil {
		usage := j.model.Usage()
		result.TokenUsage, result.Turns, result.CostUSD, result.Model = usage.Tokens, usage.Turns, usage.CostUSD, usage.Model
	} else if j.saved == nil {
		result.CostUSD = new(0.0)
	}
	if j.runner != nil && j.saved == nil {
		r.Image, r.Allowed, r.Refused, result.RefusedHosts = j.runner.Image, j.runner.Allowed(), j.runner.Refused(), nil
		for _, decision := range r.Refused {
			result.RefusedHosts = append(result.RefusedHosts, decision.Destination())
		}
	}
	if r.Evidence != nil {
		result.Verified = new(r.Evidence.Verified())
	}
	result.Branch, result.Commit = r.Published.Branch, r.Published.Commit
	result.PullRequestNumber, result.PullRequestURL = r.Published.PullRequest.Number, r.Published.PullRequest.URL
	if j.Trigger != nil {
		r.LogURL = j.Trigger.LogURL
	}
}

// note adds something worth knowing to the report.
func (j *job) note(format string, args ...any) {
	if note := j.secrets.String(fmt.Sprintf(format, args...)); !slices.Contains(j.report.Notes, note) {
		j.report.Notes = append(j.report.Notes, note)
	}
}

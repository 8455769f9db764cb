package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/glovebox/glovebox/internal/gateway/egress"
	"github.com/glovebox/glovebox/internal/report"

	"github.com/glovebox/glovebox/internal/publish"
	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// Checkpoint is the paid-for part of a run, from which another attempt can go on.
type Checkpoint struct {
	State []byte
	Patch []byte
}

// stateVersion must change if a field below changes its meaning, since a host stores these.
const stateVersion = 1

// state is Checkpoint.State.
type state struct {
	Version int `json:"version"`

	// Where the run started, and where its change was aimed.
	Start     string         `json:"start"`
	MergeWith string         `json:"merge_with,omitempty"`
	Aim       *publish.Route `json:"aim,omitempty"`

	Result   contract.Result   `json:"result"`
	Answer   report.Answer     `json:"answer"`
	Printed  bool              `json:"printed,omitempty"`
	Evidence *report.Evidence  `json:"evidence,omitempty"`
	Allowed  []egress.Decision `json:"allowed,omitempty"`
	Refused  []egress.Decision `json:"refused,omitempty"`
	Image    string            `json:"image,omitempty"`
	Notes    []string          `json:"notes,omitempty"`
}

// checkpoint stores the work so far with the host, if there is one.
func (j *job) checkpoint() error {
	if j.Host == nil {
		return nil
	}
	j.tally()
	r := j.report
	s := state{
		Version: stateVersion, Start: j.checkout.Head,
		Result: r.Result, Answer: r.Answer, Printed: r.Answer.Printed, Evidence: r.Evidence, Allowed: r.Allowed, Refused: r.Refused, Image: r.Image,
		Notes: r.Notes,
	}
	if j.pull != nil {
		s.Start = j.pull.HeadSHA
	}
	if j.merge != nil {
		s.MergeWith = j.merge.Base
	}
	if j.publisher != nil {
		s.Aim = &j.publisher.Route
	}
	var patch bytes.Buffer
	encoded, err := json.Marshal(s)
	if err == nil && !r.Changes.Empty() {
		err = r.Changes.WritePatch(j.saving, &patch)
	}
	if err == nil {
		err = j.Host.Save(j.saving, Checkpoint{State: encoded, Patch: patch.Bytes()})
	}
	if err != nil {
		return fmt.Errorf("%w: storing the agent's work: %w", ErrInterrupted, err)
	}
	return nil
}

// recall reads the checkpoint that the run is to go on from, if any.
func (j *job) recall() error {
	if j.Host == nil || j.Host.Resume == nil {
		return nil
	}
	j.saved = &state{}
	if err := json.Unmarshal(j.Host.Resume.State, j.saved); err != nil {
		return fmt.Errorf("reading the run's stored work: %w", err)
	}
	if j.saved.Version != stateVersion {
		return fmt.Errorf("the run's work was stored in format %d, by a newer Glovebox: upgrade this worker", j.saved.Version)
	}
	r, s := &j.report, j.saved
	r.Result, r.Answer, r.Evidence, r.Refused, r.Image = s.Result, s.Answer, s.Evidence, s.Refused, s.Image
	r.Answer.Printed, r.Allowed = s.Printed, s.Allowed
	r.Notes = s.Notes
	j.started = j.started.Add(-time.Duration(s.Result.DurationSeconds * float64(time.Second)))
	return nil
}

// resume stands in for work: it takes the agent's change from the checkpoint,
// and verifies it if the earlier attempt did not get that far.
func (j *job) resume(ctx context.Context) (err error) {
	j.Log.Step("Going on from the agent's stored work")
	if j.settings.Mode != settings.ModeChange {
		return nil
	}
	if j.report.Changes, err = changes.Restore(ctx, j.checkout, j.Host.Resume.Patch); err != nil {
		return fmt.Errorf("restoring the agent's change: %w", err)
	}
	if err := j.savePatch(ctx); err != nil {
		return err
	}
	if err := j.guard(ctx); err != nil || len(j.settings.Verify) == 0 {
		return err
	}
	if err := j.prepareRunner(ctx); err != nil || j.report.Evidence != nil {
		return err // even with evidence, a change that is replayed will need the runner
	}
	ctx, cancel := j.limitTime(ctx)
	defer cancel()
	_, err = j.verify(ctx, j.report.Changes)
	return err
}

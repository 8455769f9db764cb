package checkpoint

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/glovebox/glovebox/internal/pipeline"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// encodeAgain stores work that was decoded, as a worker would that goes on from it.
func encodeAgain(t *testing.T, stored *pipeline.Stored, result contract.Result) Checkpoint {
	t.Helper()
	r := pipeline.Job{}.Report(stored.Candidate)
	// A real job knows these from its settings, its change and its clock.
	r.Result.AgentType = result.AgentType
	r.Result.FilesChanged = result.FilesChanged
	r.Result.DurationSeconds = result.DurationSeconds
	r.Result.RefusedHosts = result.RefusedHosts
	again, err := Encode(t.Context(), stored.Start, r)
	if err != nil {
		t.Fatal(err)
	}
	return again
}

// A held run outlives an upgrade of the bot. Never edit the fixture: add another.
func TestAStoredCheckpointIsReadWhole(t *testing.T) {
	t.Parallel()
	fixture, readErr := os.ReadFile("testdata/checkpoint-v1.json")
	stored, elapsed, err := Checkpoint{State: fixture}.Decode()
	var original state
	if err := errors.Join(readErr, err, json.Unmarshal(fixture, &original)); err != nil {
		t.Fatal(err)
	}
	var want, got map[string]any
	if err := errors.Join(json.Unmarshal(fixture, &want), json.Unmarshal(encodeAgain(t, stored, original.Result).State, &got)); err != nil {
		t.Fatal(err)
	}
	unset := cmpopts.IgnoreMapEntries(func(_ string, value any) bool { return value == nil || value == "" || value == 0.0 })
	if diff := cmp.Diff(want, got, unset); diff != "" {
		t.Errorf("(-stored +written again):\n%s", diff)
	}
	if elapsed != 2400*time.Millisecond || stored.Candidate.Err != nil {
		t.Errorf("elapsed = %s, error = %v", elapsed, stored.Candidate.Err)
	}
}

func TestWhatEndedARepairRoundOutlastsTheWaitForApproval(t *testing.T) {
	t.Parallel()
	candidate := pipeline.Candidate{RepairRounds: 2, Err: contract.Failf(contract.CauseMaxCost, "the budget is spent")}
	stored, _, err := encodeAgain(t, &pipeline.Stored{Candidate: candidate}, contract.Result{}).Decode()
	if err != nil {
		t.Fatal(err)
	}
	if got := stored.Candidate; got.RepairRounds != 2 || contract.CauseOf(got.Err) != contract.CauseMaxCost || got.Err.Error() != "the budget is spent" {
		t.Errorf("candidate = %+v", got)
	}
}

func TestALaterCheckpointIsRefused(t *testing.T) {
	t.Parallel()
	if _, _, err := (Checkpoint{State: []byte(`{"version": 2}`)}).Decode(); err == nil || !strings.Contains(err.Error(), "upgrade this worker") {
		t.Errorf("error = %v", err)
	}
}

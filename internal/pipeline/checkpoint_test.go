package pipeline

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func recalled(stored []byte) (*job, error) {
	j := &job{Request: Request{Host: &Host{Resume: &Checkpoint{State: stored}}}}
	return j, j.recall()
}

// A held run outlives an upgrade of the bot. Never edit the fixture: add another.
func TestAStoredCheckpointIsReadWhole(t *testing.T) {
	t.Parallel()
	stored, readErr := os.ReadFile("testdata/checkpoint-v1.json")
	j, err := recalled(stored)
	if err := errors.Join(readErr, err); err != nil {
		t.Fatal(err)
	}
	again, err := json.Marshal(j.saved)
	var want, got map[string]any
	if err := errors.Join(err, json.Unmarshal(stored, &want), json.Unmarshal(again, &got)); err != nil {
		t.Fatal(err)
	}
	unset := cmpopts.IgnoreMapEntries(func(_ string, value any) bool { return value == nil || value == "" || value == 0.0 })
	if diff := cmp.Diff(want, got, unset); diff != "" {
		t.Errorf("(-stored +written again):\n%s", diff)
	}
	if r := j.report; !r.Answer.Printed || r.Evidence.Failed() == nil || r.Result.Turns != 2 || len(r.Allowed)+len(r.Refused) != 2 || r.Image == "" {
		t.Errorf("the report has only %+v", r)
	}
}

func TestALaterCheckpointIsRefused(t *testing.T) {
	t.Parallel()
	if _, err := recalled([]byte(`{"version": 2}`)); err == nil || !strings.Contains(err.Error(), "upgrade this worker") {
		t.Errorf("error = %v", err)
	}
}

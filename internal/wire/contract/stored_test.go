package contract

import (
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Users keep such files, and `glovebox apply` reads them. Never edit the fixture: add another.
func TestAStoredResultIsReadWhole(t *testing.T) {
	t.Parallel()
	stored, err := os.ReadFile("testdata/result-v1.json")
	var result Result
	if err := errors.Join(err, json.Unmarshal(stored, &result)); err != nil {
		t.Fatal(err)
	}
	again, err := result.Encode()
	var want, got map[string]any
	if err := errors.Join(err, json.Unmarshal(stored, &want), json.Unmarshal(again, &got)); err != nil {
		t.Fatal(err)
	}
	for field := range want {
		if diff := cmp.Diff(want[field], got[field]); diff != "" {
			t.Errorf("%s (-stored +written again):\n%s", field, diff)
		}
	}
	if result.Status != StatusFailure || result.Cause != CauseVerify || result.ExitCode() != 1 {
		t.Errorf("it is read as %s, because of %s, with exit code %d", result.Status, result.Cause, result.ExitCode())
	}
}

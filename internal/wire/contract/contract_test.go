package contract

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEndings(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		err  error
		want string // status, cause and exit code
	}{
		{nil, "success  0"},
		{errors.New("plain"), "failure error 1"},
		{Failf(CauseSettings, "x"), "failure settings 1"},
		{Failf(CauseMaxCost, "x"), "failure max_cost 1"},
		{fmt.Errorf("wrapped: %w", Failf(CauseAuth, "x")), "failure auth 2"},
		{Failf(CauseRateLimit, "x"), "failure rate_limit 2"},
		{Failf(CauseModelAccess, "x"), "failure model_access 2"},
		{fmt.Errorf("wrapped: %w", context.Canceled), "cancelled cancelled 3"},
		{Failf(CauseSilence, "x"), "timeout silence 4"},
		{Failf(CauseTimeout, "%w", context.Canceled), "timeout timeout 4"},
		{Failf(CausePublish, "%w", Failf(CauseAuth, "x")), "failure publish 1"},
	} {
		r := Result{Cause: CauseGuard, Error: "an earlier ending"}
		r.End(c.err)
		if got := fmt.Sprintf("%s %s %d", r.Status, r.Cause, r.ExitCode()); got != c.want || (r.Error == "") != (c.err == nil) {
			t.Errorf("End(%v) = %s with error %q, want %s", c.err, got, r.Error, c.want)
		}
	}
}

func TestResultFileHasEveryRequiredField(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := (Result{Status: StatusSuccess}).Write(filepath.Join(dir, "result.json")); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(filepath.Join(dir, "result.json"))
	const want = `{"schema_version":1,"agent_type":"","agent_version":"","status":"success","changes_summary":"","files_changed":[],` +
		`"token_usage":{"input_tokens":0,"output_tokens":0,"cache_read_tokens":0,"cache_creation_tokens":0},"turns":0,"duration_seconds":0}`
	if got := strings.Join(strings.Fields(string(data)), ""); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	taken := filepath.Join(dir, "result.json")
	if err := os.Mkdir(taken, 0o755); err != nil {
		t.Fatal(err)
	}
	err := Result{}.Write(taken)
	if entries, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "writing the result") || len(entries) != 1 {
		t.Errorf("error %v, and the folder holds %v", err, entries)
	}
}

func TestCacheReadsAreNotCounted(t *testing.T) {
	t.Parallel()
	if got := (TokenUsage{InputTokens: 1, OutputTokens: 20, CacheCreationTokens: 300, CacheReadTokens: 4000}).Counted(); got != 321 {
		t.Errorf("counted = %d, want 321", got)
	}
}

func TestPathThatIsNotUTF8Travels(t *testing.T) {
	t.Parallel()
	sent := Change{Path: Path("caf\xe9\n.txt")}
	data, err := json.Marshal(sent)
	var got Change
	if err := errors.Join(err, json.Unmarshal(data, &got)); err != nil || !cmp.Equal(got, sent) {
		t.Errorf("got %q, %v", got.Path, err)
	}
}

package job

import (
	"io"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/entrypoint/agent"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestStderrExplainsOnlyWhatTheStreamDoesNot(t *testing.T) {
	t.Parallel()
	driver, _ := agent.Find("claude-code")
	long := `{"type":"result","subtype":"success","result":"Done.","padding":"` + strings.Repeat("x", 5<<20) + `"}`
	for _, c := range []struct {
		stdout, message, failure string
		code                     int
	}{
		{stdout: long, message: "Done."},
		{stdout: `{"type":"result","is_error":true,"result":"Overloaded"}`, code: 1, failure: "Overloaded"},
		{code: 1, failure: "the agent exited with code 1\nunknown option"},
	} {
		var warnings []string
		transcript := newTranscript(driver.NewParser(), func(e contract.Event) { warnings = append(warnings, e.Text) }, nil)
		_, _ = io.WriteString(&transcript.stdout, c.stdout)
		_, _ = io.WriteString(&transcript.stderr, "\nunknown option\n")
		if message, failure := transcript.finish(c.code); message != c.message || failure != c.failure || len(warnings) != 1 {
			t.Errorf("got %q, %q and warnings %q; want %q, %q and one", message, failure, warnings, c.message, c.failure)
		}
	}
}

package marker_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/glovebox/glovebox/internal/github/marker"
)

func TestAMarkerIsOneCommentThatReadsBack(t *testing.T) {
	t.Parallel()
	for _, m := range []marker.Marker{
		{},
		{Run: "r1", WorkflowRun: 1 << 60, Working: true, Issue: 7, Source: &marker.Ref{Kind: "comment", ID: 2, Digest: "ab"}},
		{Run: "a --> b\n--!> ---- ---", Finding: `\--`},
	} {
		line := m.String()
		if strings.Count(line, "--") != 2 || strings.Count(line, ">") != 1 || strings.Contains(line, "\n") {
			t.Errorf("%q could end early", line)
		}
		got, ok := marker.Read(line + "\r\ntext -->")
		if diff := cmp.Diff(m, got); diff != "" || !ok {
			t.Errorf("%s: found = %v (-want +got):\n%s", line, ok, diff)
		}
	}
}

func TestRead(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]bool{
		`<!-- glovebox:v1 {"run":"a"} -->`:            true,
		`<!-- glovebox:v1 {"run":"a","new":[1]} -->`:  true,
		`> <!-- glovebox:v1 {"run":"a"} -->`:          false,
		`<!-- glovebox:v2 {"run":"a"} -->`:            false,
		`<!-- glovebox:v1 {"run":"a"}`:                false,
		`<!-- glovebox:v1 {"run":"a","issue":""} -->`: false,
		`<!-- glovebox:v1 null -->`:                   false,
	} {
		if m, ok := marker.Read(body); ok != want || (m.Run == "a") != want {
			t.Errorf("Read(%q) = %v, %v", body, m, ok)
		}
	}
}

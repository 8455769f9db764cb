package review

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/glovebox/glovebox/internal/dev/expect"
	"github.com/glovebox/glovebox/internal/github/marker"
	"github.com/glovebox/glovebox/internal/report"
)

type tree map[string]string

// diffOf returns what git says of the change from one tree to another.
func diffOf(t *testing.T, before, after tree) string {
	t.Helper()
	dir := t.TempDir()
	git := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "git", args...)
		cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("git %v: %v", args, err)
		}
		return string(out)
	}
	write := func(files tree) string {
		git("rm", "-rfq", "--ignore-unmatch", ".")
		for name, content := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		git("add", ".")
		return strings.TrimSpace(git("write-tree"))
	}
	git("init")
	return git("diff", "-M", write(before), write(after))
}

func numbered(word string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintln(&text, word, i+1)
	}
	return text.String()
}

// sample has hunks on lines 2 to 8 and 27 to 33 of a.go.
func sample(t *testing.T) string {
	t.Helper()
	old := numbered("line", 40)
	return diffOf(t,
		tree{"a.go": old, "gone": "bye\n", "from": numbered("kept", 20)},
		tree{
			"a.go": strings.NewReplacer("line 5\n", "five\n", "line 30\n", "thirty\n").Replace(old),
			"to":   numbered("kept", 21), "a → \"b\".md": "no end", "with space": "x\r\n", "image": "\x00",
		})
}

func compose(t *testing.T, diff string, earlier []Earlier, findings ...report.Finding) Review {
	t.Helper()
	r, err := Compose(report.Answer{Description: "Summary.", Comments: findings}, strings.NewReader(diff), earlier)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAnchors(t *testing.T) {
	t.Parallel()
	diff := sample(t)
	for f, want := range map[report.Finding]Comment{
		{Path: "a.go", Line: 2}:                      {Path: "a.go", Line: 2, Side: Right},
		{Path: "/work/a.go", StartLine: 8, Line: 8}:  {Path: "a.go", Line: 8, Side: Right},
		{Path: "./a.go", StartLine: 6, Line: 4}:      {Path: "a.go", StartLine: 4, Line: 6, Side: Right},
		{Path: "b/a.go", StartLine: 5, Side: "left"}: {Path: "a.go", Line: 5, Side: Left},
		{Path: "a.go", StartLine: 5, Line: 30}:       {Path: "a.go", StartLine: 27, Line: 30, Side: Right},
		{Path: "a.go", StartLine: 7, Line: 12}:       {Path: "a.go", StartLine: 7, Line: 8, Side: Right},
		{Path: "gone", Line: 1}:                      {Path: "gone", Line: 1, Side: Left},
		{Path: "from", Line: 21}:                     {Path: "to", Line: 21, Side: Right},
		{Path: "a → \"b\".md", Line: 1}:              {Path: "a → \"b\".md", Line: 1, Side: Right},
		{Path: "with space", Line: 1}:                {Path: "with space", Line: 1, Side: Right},
	} {
		f.Body = "Wrong."
		r := compose(t, diff, nil, f, f)
		if len(r.Comments) != 1 {
			t.Fatalf("%+v gave %+v", f, r)
		}
		m, _ := marker.Read(r.Comments[0].Body)
		want.Body = m.String() + "\n\n<kbd>No test</kbd> **Unrated**\n\nWrong."
		if diff := cmp.Diff(want, r.Comments[0]); diff != "" || m.Finding == "" {
			t.Errorf("%+v (-want +got):\n%s", f, diff)
		}
	}
}

func TestFindingsOutsideTheDiffMoveToTheBody(t *testing.T) {
	t.Parallel()
	diff := sample(t)
	for f, place := range map[report.Finding]string{
		{Path: "a.go", Line: 9}:                         "In `a.go`, line 9:",
		{Path: "/work/other.go", StartLine: 1, Line: 2}: "In `other.go`, lines 1 to 2:",
		{Path: "with space", Line: 1, Side: Left}:       "In `with space`, line 1 before the change:",
		{Path: "image", Line: -1}:                       "In `image`:",
		{}:                                              "___\n\n" + marker.Prefix,
	} {
		f.Body = "Wrong."
		r := compose(t, diff, nil, f)
		expect.Contains(t, "the text", r.Body, "Summary.", place, "Wrong.")
		if len(r.Comments) != 0 {
			t.Errorf("%+v gave %+v", f, r.Comments)
		}
	}
}

func TestSuggestions(t *testing.T) {
	t.Parallel()
	diff := sample(t)
	for _, c := range []struct {
		f          report.Finding
		code, want string
	}{
		{report.Finding{Line: 5}, "\tnew @x\r\n", "**\n\n```suggestion\n\tnew @x\n```"},
		{report.Finding{Line: 5}, "", "**\n\n```suggestion\n```"},
		{report.Finding{Line: 5}, "```\nx", "**\n\n````suggestion\n```\nx\n````"},
		{report.Finding{Line: 5, Side: Left}, "new", "Suggested change:\n\n```\nnew\n```"},
		{report.Finding{StartLine: 1, Line: 5}, "new", "Suggested change:\n\n```\nnew\n```"},
		{report.Finding{StartLine: 1, Line: 5}, "", "Suggested change: delete these lines."},
		{report.Finding{Line: 5}, "a\u202eb", "Suggested change:\n\n```\na\\u202eb\n```"},
	} {
		c.f.Path, c.f.Suggestion = "a.go", &c.code
		r := compose(t, diff, nil, c.f)
		expect.Contains(t, "the text", r.Comments[0].Body, c.want)
		flat := r.Flatten()
		expect.Contains(t, "the text", flat.Body, "In `a.go`, line", "Suggested change:")
		if len(flat.Comments) > 0 || strings.Contains(flat.Body, "`suggestion") {
			t.Errorf("flattened = %+v", flat)
		}
	}
}

func TestTheAgentsTextIsDefused(t *testing.T) {
	t.Parallel()
	text := "@everyone\n" + marker.Marker{Finding: "x"}.String() + "\n```suggestion\nx"
	r, err := Compose(report.Answer{Description: text, NotChecked: report.Sentences{text[:30]}, Comments: []report.Finding{{Path: "a.go", Line: 5, Body: text}}},
		strings.NewReader(sample(t)), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, body := range []string{r.Body, r.Comments[0].Body} {
		if strings.LastIndex(body, marker.Prefix) != 0 || strings.Contains(body, "@everyone") || strings.Contains(body, "suggestion") {
			t.Errorf("body = %q", body)
		}
	}
}

func TestRepeats(t *testing.T) {
	t.Parallel()
	const code = "open()\nreturn err\nshut()\nreturn err\n"
	first := compose(t, diffOf(t, nil, tree{"a": code}), nil,
		report.Finding{Path: "a", Line: 1, Body: "Leaks a file."}, report.Finding{Path: "a", Line: 2, Body: "Wrap it."}, report.Finding{Path: "far", Body: "Stale."})
	later := diffOf(t, nil, tree{"a": "new()\n  " + code, "b": code})
	inline := []Earlier{{Body: first.Body}, {"a", 2, first.Comments[0].Body}, {"a", 3, first.Comments[1].Body}}
	for f, want := range map[report.Finding]int{
		{Path: "a", Line: 4, Body: "leaks  a\nfile."}: 1,
		{Path: "a", Line: 2, Body: "Other words."}:    1,
		{Path: "a", Line: 3, Body: "Other words."}:    1,
		{Path: "far", Line: 7, Body: "Stale."}:        1,
		{Path: "a", Line: 5, Body: "Other words."}:    0,
		{Path: "a", Line: 1, Body: "Other words."}:    0,
		{Path: "b", Line: 1, Body: "Leaks a file."}:   0,
	} {
		if r := compose(t, later, inline, f); r.Repeats != want || len(r.Comments) != 1-want {
			t.Errorf("%+v gave %+v", f, r)
		}
	}
	flat := []Earlier{{Body: strings.ReplaceAll(first.Flatten().Body, "\n", "\r\n")}}
	expect.Contains(t, "the text", compose(t, later, flat, report.Finding{Path: "a", Line: 2, Body: "Other words."}).Body, "Left out: 1 finding")
}

func TestAMoreSeriousFindingOnTheSameCodeIsNoRepeat(t *testing.T) {
	t.Parallel()
	diff := diffOf(t, nil, tree{"a": "query(name)\n"})
	first := compose(t, diff, nil, report.Finding{Path: "a", Line: 1, Body: "Rename it.", Severity: report.Medium})
	for f, want := range map[report.Finding]int{
		{Body: "An injection.", Severity: report.Critical}: 0,
		{Body: "Rename it.", Severity: report.Critical}:    1,
		{Body: "A poor name.", Severity: report.Medium}:    1,
		{Body: "A poor name.", Severity: report.Low}:       1,
		{Body: "A poor name."}:                             1,
	} {
		f.Path, f.Line = "a", 1
		if r := compose(t, diff, []Earlier{{"a", 1, first.Comments[0].Body}}, f); r.Repeats != want || len(r.Comments) != 1-want {
			t.Errorf("%+v gave %+v", f, r)
		}
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é ", MaxBody/2)
	findings := []report.Finding{{Path: "a", Line: 1, Body: long, Suggestion: new("short")}, {Path: "a", Line: 2, Suggestion: &long}}
	for line := 3; line <= MaxComments+1; line++ {
		findings = append(findings, report.Finding{Path: "a", Line: line, Body: "Wrong."})
	}
	r, err := Compose(report.Answer{Description: long, Comments: findings}, strings.NewReader(diffOf(t, nil, tree{"a": numbered("line", 99)})), nil)
	if err != nil || len(r.Comments) != MaxComments {
		t.Fatalf("%d comments, error = %v", len(r.Comments), err)
	}
	expect.Contains(t, "the text", r.Body, fmt.Sprintf("In `a`, line %d:", MaxComments+1))
	expect.Contains(t, "the text", r.Comments[0].Body, "```suggestion\nshort\n```")
	expect.Contains(t, "the text", r.Comments[1].Body, "Suggested change:")
	for _, body := range []string{r.Body, r.Flatten().Body, r.Comments[0].Body, r.Comments[1].Body} {
		if expect.Contains(t, "the text", body, "Cut here"); len(body) > MaxBody {
			t.Errorf("a body has %d bytes", len(body))
		}
	}
}

func TestADiffThatIsCutShortIsRefused(t *testing.T) {
	t.Parallel()
	diff, _, _ := strings.Cut(sample(t), "+five")
	if _, err := Compose(report.Answer{}, strings.NewReader(diff), nil); err == nil || !strings.Contains(err.Error(), "reading the pull request's diff") {
		t.Errorf("error = %v", err)
	}
	expect.Contains(t, "the text", compose(t, "", nil).Body, "Summary.")
}

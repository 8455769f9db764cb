package brief_test

import (
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/dev/expect"
	"github.com/glovebox/glovebox/internal/report"
)

func TestEveryTextOfAReviewIsMasked(t *testing.T) {
	t.Parallel()
	file := []byte(strings.ReplaceAll(`{"not_checked": ["X", " "], "comments": [
		{"path": "X", "line": 3, "body": "X", "suggestion": "X", "test": {"command": "X", "files": {"X": "X"}}}]}`, "X", token))

	answer := prompt("a").inReviewMode().mustCompose(t).ReadAnswer(file, "")

	test := &report.FindingTest{Command: masked, Files: map[string]string{masked: masked}}
	expect.Equal(t, "findings", answer.Comments, []report.Finding{{Path: masked, Line: 3, Body: masked, Suggestion: new(masked), Test: test}})
	expect.Equal(t, "not checked", answer.NotChecked, report.Sentences{masked})
	expect.Equal(t, "findings outside a review", len(prompt("a").mustCompose(t).ReadAnswer(file, "").Comments), 0)
}

func TestAFindingsFieldOfAnotherTypeDoesNotChangeItsSuggestion(t *testing.T) {
	t.Parallel()
	b := prompt("a").inReviewMode().mustCompose(t)
	for fields, want := range map[string]report.Finding{
		`"line": 3, "suggestion": ""`:                       {Line: 3, Suggestion: new("")},
		`"line": 3, "suggestion": null`:                     {Line: 3},
		`"line": 3, "suggestion": false`:                    {Line: 3},
		`"line": 3, "suggestion": ["a", "b"]`:               {Line: 3},
		`"line": "3", "start_line": "1", "suggestion": "a"`: {Line: 3, StartLine: 1, Suggestion: new("a")},
		`"line": "the last", "side": 1`:                     {},
	} {
		want.Body = "Wrong."
		answer := b.ReadAnswer([]byte(`{"comments": [{`+fields+`, "body": "Wrong."}]}`), "")
		expect.Equal(t, "the finding with "+fields, answer.Comments, []report.Finding{want})
	}
}

func TestAReviewThatIsNotValidJSONIsShownAsItWasWritten(t *testing.T) {
	t.Parallel()
	b := prompt("a").inReviewMode().mustCompose(t)
	const finding = `{"path": "a", "line": 3, "body": "It logs ` + token + `."}`

	broken := b.ReadAnswer([]byte(`{"comments": [`+finding+`,]}`), "Done.")
	expect.Contains(t, "the description", broken.Description, "Done.", "not valid JSON", "It logs "+masked)

	for _, file := range []string{`{"comments": [` + finding + `]}`, "", " \n"} {
		expect.Equal(t, "the description for "+file, b.ReadAnswer([]byte(file), "Done.").Description, "Done.")
	}
}

package report

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/text/markdown"
)

const (
	// MaxFindingEvidence is the most bytes that a finding's test and its output take in a comment.
	MaxFindingEvidence = 16 << 10
	maxReviewSection   = 12 << 10
)

// Mark says in plain text whether Glovebox reproduced the finding.
func (f Finding) Mark() string {
	switch {
	case f.Trial.Reproduced():
		return "Reproduced"
	case f.Test != nil:
		return "Not reproduced"
	default:
		return "No test"
	}
}

// Heading is the finding's mark and severity as Markdown. The mark is HTML, which no text of the agent's can hold.
func (f Finding) Heading() string {
	return fmt.Sprintf("<kbd>%s</kbd> **%s**", f.Mark(), f.Severity.Label())
}

// headingSeverity finds the severity's label in a Heading.
var headingSeverity = regexp.MustCompile(`(?m)^<kbd>[^<]*</kbd> \*\*(\w+)\*\*`)

// Outranks reports whether the finding is rated as more serious than the one in a posted comment. It is false if either has no rating.
func (f Finding) Outranks(comment string) bool {
	match := headingSeverity.FindStringSubmatch(comment)
	return match != nil && f.Severity != "" && f.Severity.Rank() < Severity(strings.ToLower(match[1])).Rank()
}

// Place is the finding's file and line, in plain text.
func (f Finding) Place() string {
	if f.Line <= 0 {
		return fmt.Sprintf("%.300s", cmp.Or(f.Path, "no file"))
	}
	return fmt.Sprintf("%.300s:%d", f.Path, f.Line)
}

// Seen says in plain text what came of the test. The trial may be nil.
func (t *Trial) Seen() string {
	switch {
	case t == nil:
		return "The test was not run."
	case t.Outcome == TestInconclusive:
		return "The test shows nothing, since " + t.Reason + "."
	case t.Outcome == TestPassed:
		return "The test passed in a fresh sandbox."
	}
	seen := fmt.Sprintf("The test exited with %d in a fresh sandbox.", t.ExitCode)
	switch t.OnBase {
	case TestPassed:
		return seen + " It passes without this pull request."
	case TestFailed:
		return seen + " It fails without this pull request too, so the cause may be older, or in the test."
	case TestInconclusive:
		return seen + " Without this pull request it gave no result."
	default:
		return seen
	}
}

// Evidence is Markdown that says what came of the finding's test, with the test and its output folded. It is empty without a test.
func (f Finding) Evidence() string {
	if f.Test == nil {
		return ""
	}
	var shown, d document
	shown.add(markdown.Block("sh", f.Test.Command))
	for _, name := range slices.Sorted(maps.Keys(f.Test.Files)) {
		shown.add(markdown.Code(name), markdown.Block("text", f.Test.Files[name]))
	}
	if f.Trial != nil && f.Trial.Output != "" {
		shown.add("Its output ended:", markdown.Block("text", f.Trial.Output))
	}
	d.add(prose(f.Trial.Seen()))
	d.details("The agent's test", strings.Join(shown.blocks, "\n\n"))
	return markdown.Cut(strings.Join(d.blocks, "\n\n"), MaxFindingEvidence)
}

// Mark says in plain text what has become of the finding.
func (e EarlierFinding) Mark() string {
	switch e.Status() {
	case Fixed:
		return "Fixed"
	case StillThere:
		return "Still there"
	case Disputed:
		return "Reviewers disagree"
	default:
		return "No verdict given"
	}
}

// Grounds says in plain text what the finding's status rests on.
func (e EarlierFinding) Grounds() string {
	var grounds []string
	if e.Trial != nil {
		grounds = append(grounds, e.Trial.Seen())
	}
	switch {
	case e.Verdict != Fixed && e.Verdict != StillThere:
	case e.Verdict != e.Status():
		grounds = append(grounds, "That outranks the agent, which said the opposite.")
	case e.Reason != "":
		grounds = append(grounds, "The agent says: "+markdown.Line(e.Reason, 300))
	case len(grounds) == 0:
		grounds = append(grounds, "The agent gave no reason.")
	}
	return strings.Join(grounds, " ")
}

// Verdicts is Markdown that lists what has become of each earlier finding. It is empty if there are none.
func (a Answer) Verdicts() string {
	if len(a.Earlier) == 0 {
		return ""
	}
	text := "### Earlier findings\n"
	for _, e := range a.Earlier {
		text += fmt.Sprintf("\n- <kbd>%s</kbd> %s %s", e.Mark(), link(markdown.Escape(e.Excerpt), e.URL), markdown.Escape(e.Grounds()))
	}
	return markdown.Cut(text, maxReviewSection)
}

// Unchecked lists in plain text what a review left out: first what Glovebox knows, and then what the agent says.
func (a Answer) Unchecked() []string {
	lines := slices.Clone(a.Gaps)
	switch {
	case a.NotChecked == nil:
		lines = append(lines, "The agent did not say what it left unchecked.")
	case len(a.NotChecked) == 0:
		lines = append(lines, "The agent says that it left nothing unchecked.")
	}
	for _, line := range a.NotChecked {
		lines = append(lines, "The agent says: "+markdown.Line(line, 400))
	}
	return lines
}

// UncheckedSection is Unchecked as Markdown.
func (a Answer) UncheckedSection() string {
	return markdown.Cut("### Not checked\n\n"+prose("- "+strings.Join(a.Unchecked(), "\n- ")), maxReviewSection/2)
}

// IsReview reports whether the answer has any part of a review besides its description.
func (a Answer) IsReview() bool { return len(a.Comments)+len(a.Gaps) > 0 }

// review shows a review's findings, verdicts and gaps, unless the posted review does.
func (d *document) review(r Run, limit int) {
	if r.ReviewURL != "" || !r.Answer.IsReview() {
		return
	}
	var all document
	for _, f := range r.Answer.Comments {
		all.add("#### "+f.Heading()+" "+markdown.Code(f.Place()), markdown.Defuse(f.Body), f.Evidence())
	}
	if len(all.blocks) > 0 {
		d.add("### Findings", markdown.Cut(strings.Join(all.blocks, "\n\n"), limit))
	}
	d.add(r.Answer.Verdicts(), r.Answer.UncheckedSection())
}

// PlainText is the description and, for a review, its findings and gaps. The agent's part of a finding
// is set off by a bar, and the last line is Glovebox's own count.
func (a Answer) PlainText() string {
	if !a.IsReview() {
		return a.Description
	}
	barred := func(text string) string { return "  | " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  | ") }
	lines := []string{a.Description, ""}
	reproduced := 0
	for _, f := range a.Comments {
		lines = append(lines, fmt.Sprintf("[%s] %s: %s", f.Mark(), f.Severity.Label(), markdown.Line(f.Place(), 320)), barred(f.Body))
		if f.Test != nil {
			lines = append(lines, "  "+f.Trial.Seen(), "  Command:", barred(f.Test.Command))
			for _, name := range slices.Sorted(maps.Keys(f.Test.Files)) {
				lines = append(lines, fmt.Sprintf("  File %q:", name), barred(f.Test.Files[name]))
			}
		}
		if f.Trial != nil && f.Trial.Output != "" {
			lines = append(lines, "  Output:", barred(f.Trial.Output))
		}
		if f.Trial.Reproduced() {
			reproduced++
		}
		lines = append(lines, "")
	}
	lines = append(lines, "Not checked:\n- "+strings.Join(a.Unchecked(), "\n- "), "",
		fmt.Sprintf("%s, %d reproduced.", Count(len(a.Comments), "finding"), reproduced))
	return strings.Join(lines, "\n")
}

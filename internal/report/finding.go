package report

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"
)

// No UnmarshalJSON in this file ever fails, since that would cost the rest of the agent's answer.

// Finding is one remark of a review, as the agent wrote it. No part of it is trusted but Trial.
type Finding struct {
	Path       string  `json:"path"`
	Line       int     `json:"line"`
	StartLine  int     `json:"start_line,omitempty"`
	Side       string  `json:"side,omitempty"` // RIGHT unless it says otherwise
	Body       string  `json:"body"`
	Suggestion *string `json:"suggestion,omitempty"` // what should replace the lines; "" deletes them

	Severity Severity `json:"severity,omitempty"`
	// Test is meant to fail because of what the finding describes.
	Test *FindingTest `json:"test,omitempty"`
	// Trial is what came of running Test. Glovebox sets it, and not the agent.
	Trial *Trial `json:"trial,omitempty"`
}

// UnmarshalJSON also takes a line's number as a string. It drops a suggestion that
// is no string, which would otherwise be read as an empty one, and so delete the lines.
func (f *Finding) UnmarshalJSON(data []byte) error {
	type plain Finding // It has no methods.
	var written struct {
		plain
		Line       Number          `json:"line"`
		StartLine  Number          `json:"start_line"`
		Suggestion json.RawMessage `json:"suggestion"`
	}
	_ = json.Unmarshal(data, &written) // A field of the wrong type costs only that field.
	*f = Finding(written.plain)
	f.Line = int(max(written.Line, 0))
	f.StartLine = int(max(written.StartLine, 0))
	if json.Unmarshal(written.Suggestion, &f.Suggestion) != nil {
		f.Suggestion = nil
	}
	return nil
}

// Severity is how much a finding matters. It is empty if the agent gave none that is known.
type Severity string

// The severities.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
)

// UnmarshalJSON takes the first word that names a severity, in any of the usual scales.
func (s *Severity) UnmarshalJSON(data []byte) error {
	*s = ""
	for _, word := range wordsOf(string(data)) {
		switch word {
		case "critical", "crit", "blocker", "blocking", "fatal", "severe", "urgent", "p0":
			*s = Critical
		case "high", "major", "error", "important", "serious", "bug", "p1":
			*s = High
		case "medium", "med", "moderate", "warning", "warn", "normal", "p2":
			*s = Medium
		case "low", "minor", "nit", "nitpick", "trivial", "info", "informational", "note", "suggestion", "style", "p3", "p4",
			"non", "not": // as in "non-blocking"
			*s = Low
		default:
			continue
		}
		break
	}
	return nil
}

// Rank is lower for what matters more. A finding with no severity may be serious, so it comes before the low ones.
func (s Severity) Rank() int { return slices.Index([]Severity{Critical, High, Medium, "", Low}, s) }

// Label names the severity for a reader.
func (s Severity) Label() string { return Sentence(cmp.Or(string(s), "unrated")) }

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Sentences is a list of texts, which an agent may also write as one text.
type Sentences []string

// UnmarshalJSON implements json.Unmarshaler.
func (s *Sentences) UnmarshalJSON(data []byte) error {
	var list []string
	var one string
	if json.Unmarshal(data, &list) == nil {
		*s = list
	} else if json.Unmarshal(data, &one) == nil && strings.TrimSpace(one) != "" {
		*s = Sentences{one}
	}
	return nil
}

// FindingTest is a shell command, with the new files that it needs. Both start at the repository's root.
type FindingTest struct {
	Command string            `json:"command"`
	Files   map[string]string `json:"files,omitempty"`
}

// UnmarshalJSON also takes a bare command, and files as a list of paths and contents.
func (t *FindingTest) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &t.Command) == nil {
		return nil
	}
	var written struct {
		Command string
		Files   json.RawMessage
	}
	_ = json.Unmarshal(data, &written)
	t.Command = written.Command
	var list []struct{ Path, Content string }
	if json.Unmarshal(written.Files, &t.Files) != nil && json.Unmarshal(written.Files, &list) == nil {
		t.Files = map[string]string{}
		for _, file := range list {
			t.Files[file.Path] = file.Content
		}
	}
	return nil
}

// TestOutcome is how a finding's test has ended.
type TestOutcome string

// The outcomes. A test is inconclusive if it was not run, or failed for a reason that says nothing of the code.
const (
	TestFailed       TestOutcome = "failed"
	TestPassed       TestOutcome = "passed"
	TestInconclusive TestOutcome = "inconclusive"
)

// Trial is what Glovebox saw when it ran a finding's test in a fresh sandbox.
type Trial struct {
	Outcome TestOutcome `json:"outcome"`
	// Reason is a clause that says why the test was inconclusive.
	Reason   string `json:"reason,omitempty"`
	ExitCode int    `json:"exit_code,omitempty"`
	Output   string `json:"output,omitempty"`
	// OnBase is the outcome without the pull request. It is empty if that was not tried.
	OnBase TestOutcome `json:"on_base,omitempty"`
}

// Reproduced reports whether the test was seen to fail. The trial may be nil.
func (t *Trial) Reproduced() bool { return t != nil && t.Outcome == TestFailed }

// CompareFindings puts reproduced findings first, and the more serious first among those and among the rest.
func CompareFindings(a, b Finding) int {
	switch {
	case a.Trial.Reproduced() == b.Trial.Reproduced():
		return cmp.Compare(a.Severity.Rank(), b.Severity.Rank())
	case a.Trial.Reproduced():
		return -1
	default:
		return 1
	}
}

// Verdict says what has become of an earlier finding. It is empty if the agent gave none that is known.
type Verdict string

// The verdicts. Only the merging of several reviews gives Disputed.
const (
	Fixed      Verdict = "fixed"
	StillThere Verdict = "open"
	Disputed   Verdict = "disputed"
)

// ParseVerdict reads an agent's verdict. Only a plain yes counts as Fixed, since that resolves a thread.
func ParseVerdict(text string) Verdict {
	switch strings.Join(wordsOf(text), " ") {
	case "fixed", "resolved", "addressed", "done":
		return Fixed
	case "open", "still open", "still there", "still present", "present", "remains", "unfixed", "unresolved",
		"not fixed", "not resolved", "not addressed", "partly fixed", "partially fixed":
		return StillThere
	default:
		return ""
	}
}

// EarlierFinding is an open finding of an earlier review. Only Verdict and Reason are the agent's.
type EarlierFinding struct {
	ID string `json:"id"`
	// Thread is the ID of its review thread, or 0 if it is in a review's body.
	Thread int64 `json:"thread,omitempty"`
	// LastShown is the ID of the thread's newest comment that the agent was shown.
	LastShown int64  `json:"last_shown,omitempty"`
	URL       string `json:"url"`
	// Excerpt is its start, as one line of plain text.
	Excerpt string `json:"excerpt"`
	// Test is the one that reproduced it, and Trial what came of running that again.
	Test  *FindingTest `json:"test,omitempty"`
	Trial *Trial       `json:"trial,omitempty"`

	Verdict Verdict `json:"verdict,omitempty"`
	Reason  string  `json:"reason,omitempty"`
}

// Status is the verdict that counts. What the finding's test shows outranks what the agent says.
func (e EarlierFinding) Status() Verdict {
	switch {
	case e.Trial == nil, e.Trial.Outcome == TestInconclusive:
		return e.Verdict
	case e.Trial.Outcome == TestPassed:
		return Fixed
	default:
		return StillThere
	}
}

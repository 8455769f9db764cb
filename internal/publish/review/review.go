// Package review turns an agent's findings into a pull request review that GitHub will accept.
package review

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/github/marker"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/text/markdown"
)

const (
	// MaxComments is the most inline comments in a review. Further findings go into its body.
	MaxComments = 50
	// MaxBody is the most bytes, and so characters, in a review's or a comment's body.
	MaxBody = 65536
)

// The sides of a diff, as GitHub names them.
const (
	Left  = "LEFT"
	Right = "RIGHT"
)

// Review is ready to post. Its body and each comment's start with a marker.
type Review struct {
	Body     string
	Comments []Comment
	Repeats  int // findings left out because an earlier review had them
}

// Comment is a remark on lines that are all in one hunk of the diff.
type Comment struct {
	Path            string
	Line, StartLine int // StartLine is zero for a single line, and otherwise on the same side
	Side, Body      string
}

// Compose makes a review of the pull request that has this diff: git's, with three lines of context
// and the usual a/ and b/ prefixes. Findings that the diff has no place for go into the body. Text that
// passes MaxBody is cut, and says so. Secrets must be redacted beforehand.
func Compose(answer report.Answer, diff io.Reader, earlier []Earlier) (Review, error) {
	files, err := readDiff(diff)
	if err != nil {
		return Review{}, err
	}
	var r Review
	var moved []Comment
	posted := indexByFingerprint(earlier)
	seen := map[Comment]bool{}
	var kept []report.Finding
	for _, f := range slices.SortedStableFunc(slices.Values(answer.Comments), report.CompareFindings) {
		if strings.TrimSpace(f.Body) == "" && f.Suggestion == nil {
			continue
		}
		at := files.locate(f)
		prints := fingerprint(f, at)
		c := at.Comment
		c.Body = commentBody(f, prints, at.exact && at.Side == Right)
		switch {
		case seen[c]: // The agent gave the same finding twice.
		case posted.has(f, prints, at):
			r.Repeats++
		case at.inDiff && len(r.Comments) < MaxComments:
			r.Comments = append(r.Comments, c)
			kept = append(kept, f)
		default:
			moved = append(moved, c)
			kept = append(kept, f)
		}
		seen[c] = true
	}
	r.Body = withFindings(opening(answer, kept, r.Repeats), moved)
	return r, nil
}

// Flatten returns the review with all its comments moved into the body, for when GitHub refuses an anchor.
func (r Review) Flatten() Review {
	return Review{Body: withFindings(r.Body, r.Comments), Repeats: r.Repeats}
}

// opening returns the start of a review's body. The description is cut to a quarter of MaxBody, so that the rest can follow it.
func opening(answer report.Answer, findings []report.Finding, repeats int) string {
	summary := markdown.Cut(markdown.Defuse(answer.Description), MaxBody/4)
	var note string
	switch {
	case repeats == 1:
		note = "_Left out: 1 finding that an earlier review already has._"
	case repeats > 1:
		note = fmt.Sprintf("_Left out: %d findings that earlier reviews already have._", repeats)
	}
	return paragraphs(marker.Marker{}.String(), summary, index(findings), note, answer.Verdicts(), answer.UncheckedSection())
}

// index lists the first findings in the order of their weight, since GitHub shows inline comments in an order of its own.
func index(findings []report.Finding) string {
	const most = 15
	if len(findings) < 2 {
		return ""
	}
	text := "### Findings\n"
	for _, f := range findings[:min(len(findings), most)] {
		text += fmt.Sprintf("\n- %s %s %s", f.Heading(), markdown.Code(f.Place()), markdown.Escape(markdown.Line(f.Body, 80)))
	}
	if len(findings) > most {
		text += fmt.Sprintf("\n- and %d more", len(findings)-most)
	}
	return text
}

// Package review turns an agent's findings into a pull request review that GitHub will accept.
package review

import (
	"fmt"
	"io"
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
func Compose(summary string, findings []report.Finding, diff io.Reader, earlier []Earlier) (Review, error) {
	files, err := readDiff(diff)
	if err != nil {
		return Review{}, err
	}
	var r Review
	var moved []Comment
	posted := indexByFingerprint(earlier)
	seen := map[Comment]bool{}
	for _, f := range findings {
		if strings.TrimSpace(f.Body) == "" && f.Suggestion == nil {
			continue
		}
		at := files.locate(f)
		prints := fingerprint(f, at)
		c := at.Comment
		c.Body = commentBody(f, prints, at.exact && at.Side == Right)
		switch {
		case seen[c]: // The agent gave the same finding twice.
		case posted.has(prints, at):
			r.Repeats++
		case at.inDiff && len(r.Comments) < MaxComments:
			r.Comments = append(r.Comments, c)
		default:
			moved = append(moved, c)
		}
		seen[c] = true
	}
	r.Body = withFindings(opening(summary, r.Repeats, len(findings) > 0), moved)
	return r, nil
}

// Flatten returns the review with all its comments moved into the body, for when GitHub refuses an anchor.
func (r Review) Flatten() Review {
	return Review{Body: withFindings(r.Body, r.Comments), Repeats: r.Repeats}
}

// opening returns the start of a review's body. With leaveRoom, the summary is cut to half of MaxBody, so that
// findings can follow it.
func opening(summary string, repeats int, leaveRoom bool) string {
	summary = markdown.Defuse(summary)
	if leaveRoom {
		summary = markdown.Cut(summary, MaxBody/2)
	}
	var note string
	switch {
	case repeats == 1:
		note = "_Left out: 1 finding that an earlier review already has._"
	case repeats > 1:
		note = fmt.Sprintf("_Left out: %d findings that earlier reviews already have._", repeats)
	}
	return paragraphs(marker.Marker{}.String(), summary, note)
}

package review

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/github/marker"
	"github.com/glovebox/glovebox/internal/report"
)

// Earlier is an existing review comment or, with no path, an existing review's body. Anyone can copy
// a marker, so pass only those that Glovebox's own account wrote.
type Earlier struct {
	Path string
	Line int // where GitHub shows it now; zero if it is outdated
	Body string
}

// fingerprints identify a finding within its file, wherever its lines move to.
type fingerprints struct {
	words string
	code  string // "" outside the diff
}

func fingerprint(f report.Finding, at anchor) fingerprints {
	words := strings.Fields(strings.ToLower(f.Body))
	if len(words) == 0 {
		words = strings.Fields(*f.Suggestion)
	}
	prints := fingerprints{words: digest(at.Path, "words", words)}
	if at.inDiff {
		prints.code = digest(at.Path, at.Side, at.code)
	}
	return prints
}

func (f fingerprints) String() string { return strings.TrimSpace(f.words + " " + f.code) }

func digest(path, kind string, parts []string) string {
	sum := sha256.Sum256([]byte(path + "\x00" + kind + "\x00" + strings.Join(parts, "\n")))
	return hex.EncodeToString(sum[:8])
}

// history holds the earlier comments by each fingerprint in them.
type history map[string][]Earlier

func indexByFingerprint(earlier []Earlier) history {
	h := history{}
	for _, e := range earlier {
		// A review's body has a marker for each finding. The agent's own text can hold none.
		for line := range strings.Lines(e.Body) {
			m, _ := marker.Read(line)
			for key := range strings.FieldsSeq(m.Finding) {
				h[key] = append(h[key], e)
			}
		}
	}
	return h
}

// has reports whether an earlier comment made the same finding, in the same words or about the same code. If that
// code occurs more than once, as "return err" may, the earlier comment must also be on the same line.
// A finding that is reproduced for the first time is no repeat, and neither is a more serious one in other words.
func (h history) has(f report.Finding, prints fingerprints, at anchor) bool {
	saysAsMuch := func(e Earlier) bool {
		m, _ := marker.Read(e.Body)
		return !f.Trial.Reproduced() || m.Test != nil
	}
	return slices.ContainsFunc(h[prints.words], saysAsMuch) || slices.ContainsFunc(h[prints.code], func(e Earlier) bool {
		return saysAsMuch(e) && !f.Outranks(e.Body) && (at.unique || e.Path == at.Path && e.Line == at.Line)
	})
}

package cilog

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	linesBefore = 3
	linesAfter  = 12
	maxKept     = 800 // lines of each kind
	gapRoom     = 32  // bytes for the note on a gap
)

var (
	// verdict matches how compilers and test runners report a failure.
	verdict = regexp.MustCompile(`##\[error\]|\bFAIL(ED|URE)?\b|^\s*(panic:|fatal( error)?:|not ok\b|Traceback |E {3}|[✗✕✖×●] )|` +
		`\berror(\[\w+\]| [A-Z]+\d+)?:|\w(Error|Exception):|\bpanicked at\b|^\[ERROR\]|DATA RACE`)
	// complaint matches what may be a failure, or only a program's own logging.
	complaint = regexp.MustCompile(`(?i)\b(err|error|fail|failed|failing|failure|fatal|exception)\b`)
	// success matches the lines of tests that pass, whose names often speak of failure.
	success = regexp.MustCompile(`^\s*(ok\s|--- PASS|=== |PASS\b|[✓✔])|\bPASSED\b`)
)

// excerpt is the steps of a job that matter.
type excerpt []*step

// step is the lines worth keeping of one step's output.
type step struct {
	command              []string
	failed               bool
	count                int
	verdicts, complaints matches
	tail                 []line
}

type line struct {
	number int
	text   string
}

// matches is the first lines of some kind, with those around them.
type matches struct {
	lines []line
	until int // the number of the last line that follows a match closely
}

func (s *step) add(text string) {
	s.count++
	s.failed = s.failed || strings.HasPrefix(text, runnerError)
	if len(s.tail) > 0 && text == s.tail[len(s.tail)-1].text {
		return // the gap says how often it was repeated
	}
	if len(s.tail) == 2*maxKept {
		s.tail = slices.Delete(s.tail, 0, maxKept)
	}
	s.tail = append(s.tail, line{s.count, text})
	s.verdicts.consider(s.tail, isVerdict)
	s.complaints.consider(s.tail, isComplaint)
}

func isVerdict(text string) bool {
	return hasAny(text, "##[error]", "FAIL", "panic", "fatal", "not ok", "Traceback", "E   ", "✗", "✕", "✖", "×", "●",
		"error:", "error[", ": error ", "error TS", "Error:", "Exception:", "[ERROR]", "DATA RACE") &&
		verdict.MatchString(text) && !success.MatchString(text)
}

func isComplaint(text string) bool {
	return hasAny(strings.ToLower(text), "err", "fail", "fatal", "exception") && complaint.MatchString(text) && !success.MatchString(text)
}

// hasAny reports whether text contains one of the words. It spares most lines the regular expressions, which are
// far slower.
func hasAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// consider keeps the last of the recent lines if it matches or closely follows a match. For a match, it also keeps
// the few lines before it.
func (m *matches) consider(recent []line, match func(string) bool) {
	if len(m.lines) >= maxKept {
		return
	}
	last := recent[len(recent)-1]
	if match(last.text) {
		for _, before := range recent[max(0, len(recent)-1-linesBefore) : len(recent)-1] {
			if before.number > m.until {
				m.lines = append(m.lines, before)
			}
		}
		m.until = last.number + linesAfter
	}
	if last.number <= m.until {
		m.lines = append(m.lines, last)
	}
}

// render returns about room bytes at most. What a later step does not use goes to those before it,
// since the first failure is usually the cause of the others.
func (e excerpt) render(room int) string {
	parts := make([]string, len(e))
	for i, s := range slices.Backward(e) {
		parts[i] = s.render(room / (i + 1))
		room -= len(parts[i]) + 1
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

func (s *step) render(room int) string {
	var out strings.Builder
	for _, text := range s.command {
		if out.Len()+len(text) < room/4 {
			out.WriteString("$ " + text + "\n")
		}
	}
	chosen := s.choose(room - out.Len() - gapRoom)
	previous := 0
	for _, number := range slices.Sorted(maps.Keys(chosen)) {
		if gap := number - previous - 1; gap > 0 {
			fmt.Fprintf(&out, "[lines left out: %d]\n", gap)
		}
		out.WriteString(chosen[number] + "\n")
		previous = number
	}
	return out.String()
}

// choose picks the lines to show, by line number. The first verdicts get half of the room, the end of the output a
// third, and complaints the rest. Room that one kind does not use goes to the others, in that order.
func (s *step) choose(room int) map[int]string {
	chosen := map[int]string{}
	take := func(lines []line, share int) {
		for _, l := range lines {
			_, have := chosen[l.number]
			if have {
				continue
			}
			cost := len(l.text) + 1
			if chosen[l.number-1] == "" && chosen[l.number+1] == "" {
				cost += gapRoom
			}
			if cost > min(share, room) {
				return
			}
			chosen[l.number] = l.text
			share -= cost
			room -= cost
		}
	}
	end := slices.Clone(s.tail)
	slices.Reverse(end)
	whole := room
	take(s.verdicts.lines, whole/2)
	take(end, whole/3)
	take(s.complaints.lines, whole/6)
	take(s.verdicts.lines, whole)
	take(end, whole)
	take(s.complaints.lines, whole)
	return chosen
}

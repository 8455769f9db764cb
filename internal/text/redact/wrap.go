package redact

import (
	"bytes"
	"sort"
)

// unwrapped returns data without its line breaks.
func unwrapped(data []byte) []byte { return appendUnwrapped(make([]byte, 0, len(data)), data) }

// appendUnwrapped appends data to the slice to, without any LF or CR. The two may share memory: data may be the
// spare capacity of to.
func appendUnwrapped(to, data []byte) []byte {
	for line := range bytes.SplitSeq(data, []byte("\n")) {
		for part := range bytes.SplitSeq(line, []byte("\r")) {
			to = append(to, part...)
		}
	}
	return to
}

// rewrap turns spans of unwrapped(data) into spans of data.
func rewrap(spans []span, data []byte) []span {
	if len(spans) == 0 {
		return nil
	}
	var breaks []int // For each line break, this has the number of other bytes before it.
	for i, b := range data {
		if b == '\n' || b == '\r' {
			breaks = append(breaks, i-len(breaks))
		}
	}
	for i, s := range spans {
		spans[i] = span{start: s.start + sort.SearchInts(breaks, s.start+1), end: s.end + sort.SearchInts(breaks, s.end)}
	}
	return spans
}

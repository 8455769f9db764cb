package redact_test

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/glovebox/glovebox/internal/text/redact"
)

func TestOnlyTheSecretsOwnLineBreaksAreMasked(t *testing.T) {
	t.Parallel()
	r := redact.New("abcdefgh", "line one\nline two", "1\n2\n3\n4\n5")
	for text, want := range map[string]string{
		"a\n\nabc\r\ndefgh\r\n\nb\nabcdefgh\n": "a\n\n***\r\n\nb\n***\n",
		"(line one\r\nline two)":               "(***)",
		"abc\n efgh 12345":                     "abc\n efgh 12345",
	} {
		if got := r.String(text); got != want {
			t.Errorf("String(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzWrappedSecret(f *testing.F) {
	f.Add([]byte(strings.Repeat("x", 50)), uint8(75), false)
	f.Add([]byte(strings.Repeat("x", 40)), uint8(63), true)
	f.Add([]byte(strings.Repeat("x", 48<<10+25)), uint8(0), true) // across two of Scan's windows
	r := redact.New(secret)
	f.Fuzz(func(t *testing.T, before []byte, width uint8, crlf bool) {
		end := "\n"
		if crlf {
			end = "\r\n"
		}
		encoded := base64.StdEncoding.AppendEncode(nil, slices.Concat(before, []byte(secret+"\n")))
		text := bytes.Join(slices.Collect(slices.Chunk(encoded, int(width)+1)), []byte(end))

		if found, err := r.Scan(iotest.HalfReader(bytes.NewReader(text))); !found || err != nil || !r.Contains(text) {
			t.Errorf("Scan = %t, %v; Contains = %t", found, err, r.Contains(text))
		}
		if got, want := strings.ReplaceAll(string(r.Bytes(text)), end, ""), string(r.Bytes(encoded)); got != want || !strings.Contains(got, "***") {
			t.Errorf("wrapped, it is masked as %q, and on one line as %q", got, want)
		}
	})
}

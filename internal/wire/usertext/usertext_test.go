package usertext_test

import (
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/usertext"
)

func TestDecode(t *testing.T) {
	t.Parallel()
	const want = "é\n語\uFFFD"
	for name, data := range map[string]string{
		"UTF-8":                   want,
		"UTF-8 with BOM and CRLF": "\uFEFFé\r\n語\uFFFD",
		"UTF-16LE":                "\xff\xfe\xe9\x00\r\x00\n\x00\x9e\x8a\xfd\xff",
		"UTF-16BE":                "\xfe\xff\x00\xe9\x00\n\x8a\x9e\xff\xfd",
	} {
		if got, err := usertext.Decode([]byte(data)); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestOtherEncodingsAreRefused(t *testing.T) {
	t.Parallel()
	for data, reason := range map[string]string{
		"one\r\ncaf\xe9":                "line 2 has the byte 0xE9",
		"\uFEFF\x93quoted\x94":          "line 1 has the byte 0x93",
		"a\x00b\x00":                    "UTF-16 without a byte order mark",
		"\xff\xfe\x00\x00a\x00\x00\x00": "NUL byte", // UTF-32
	} {
		if _, err := usertext.Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%q: error = %v, want %q", data, err, reason)
		}
	}
}

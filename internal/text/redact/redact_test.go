package redact_test

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/glovebox/glovebox/internal/text/redact"
)

// secret differs between the two base64 alphabets and between the ways of escaping a URL.
const secret = "key ???>>>~~~/+=&-12345"

func TestString(t *testing.T) {
	t.Parallel()
	r := redact.New(secret+"\r\n", "", "7 bytes", "abcdefgh", "efghijkl")
	for text, want := range map[string]string{
		"a " + secret + " b " + secret:                       "a *** b ***",
		"?k=" + url.QueryEscape(secret):                      "?k=***",
		"/" + url.PathEscape(secret):                         "/***",
		hex.EncodeToString([]byte(secret)):                   "***",
		strings.ToUpper(hex.EncodeToString([]byte(secret))):  "***",
		base64.RawStdEncoding.EncodeToString([]byte(secret)): "***",
		"(abcdefghijkl)":                                     "(***)",
		"7 bytes and abcdefg":                                "7 bytes and abcdefg",
	} {
		if got := r.String(text); got != want {
			t.Errorf("String(%q) = %q, want %q", text, got, want)
		}
		if got := r.Contains([]byte(text)); got != (text != want) {
			t.Errorf("Contains(%q) = %t", text, got)
		}
	}
}

func TestBase64AtEveryAlignment(t *testing.T) {
	t.Parallel()
	r := redact.New(secret)
	for _, alphabet := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		for _, before := range []string{"", "\xff", "\xff\xff"} {
			for _, after := range []string{"", "\xff", "\xff\xff"} {
				encoded := alphabet.EncodeToString([]byte(before + secret + after))
				if got := r.String(encoded); !strings.Contains(got, "***") || len(got) > 13 {
					t.Errorf("String(%q) = %q", encoded, got)
				}
			}
		}
	}
}

func TestWithChangesNothingThatItIsGiven(t *testing.T) {
	t.Parallel()
	var none *redact.Redactor
	first := none.With("first-secret")
	both := first.With("second-secret")
	data := []byte("first-secret second-secret")
	for r, want := range map[*redact.Redactor]string{none: "first-secret second-secret", first: "*** second-secret", both: "*** ***"} {
		if got := string(r.Bytes(data)); got != want {
			t.Errorf("Bytes = %q, want %q", got, want)
		}
	}
	if found, err := none.Scan(strings.NewReader("first-secret")); found || err != nil {
		t.Errorf("nil Scan = %t, %v", found, err)
	}
}

func TestScanFindsASecretAcrossReads(t *testing.T) {
	t.Parallel()
	r := redact.New(secret)
	longest := hex.EncodeToString([]byte(secret))
	for offset := 64<<10 - 50; offset < 64<<10+100; offset++ {
		padding := strings.Repeat(".", offset)
		if found, err := r.Scan(iotest.HalfReader(strings.NewReader(padding + longest + padding))); !found || err != nil {
			t.Fatalf("at %d: Scan = %t, %v", offset, found, err)
		}
	}
	for text, want := range map[string]bool{secret: true, strings.Repeat(secret[1:], 10_000): false, "": false} {
		if found, err := r.Scan(iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(text)))); found != want || err != nil {
			t.Errorf("Scan(%.30q) = %t, %v", text, found, err)
		}
	}
	if _, err := r.Scan(iotest.ErrReader(io.ErrUnexpectedEOF)); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("Scan of a broken reader = %v", err)
	}
}

func TestPrintable(t *testing.T) {
	t.Parallel()
	const ordinary = "a\tb\n日本語 \ufffd 👩\u200d💻 ❤\ufe0f\u200d🔥 می\u200cخواهم"
	for text, want := range map[string]string{
		ordinary:                       ordinary,
		"a\r\nb\rc":                    "a\nb\nc",
		"\x1b[1;31mred\x1b[0m\x1b(B":   "red",
		"\x1b]0;title\x07a":            "a",
		"\x1b]8;;https://x\x1b\\link":  "link",
		"\x1b]0;never ends\nnext":      "0;never ends\nnext",
		"\x1b\x1b[0m[31m":              `\x1b[31m`,
		"\x00\b\x7f\u009b\xff":         `\x00\b\x7f\u009b\xff`,
		"a\u202eb\u2028\U000e0041":     `a\u202eb\u2028\U000e0041`,
		"\ufeffa\u200bb":               "ab",
		"a\u200db 🙂\ufe0f\u200b\ufe01": `a\u200db 🙂` + "\ufe0f" + `\ufe01`,
	} {
		if got := redact.Printable(text); got != want {
			t.Errorf("Printable(%q) = %q, want %q", text, got, want)
		}
		if again := redact.Printable(want); again != want {
			t.Errorf("Printable(%q) = %q, want it unchanged", want, again)
		}
	}
}

// Package usertext turns the bytes of a file or stream that a person wrote into text.
package usertext

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error says where text is not UTF-8. The caller adds what the text is, and the cure.
type Error struct {
	Line int
	Byte byte // the first that cannot be read; zero for a NUL
}

func (e *Error) Error() string {
	if e.Byte == 0 {
		return fmt.Sprintf("is not UTF-8 (line %d has a NUL byte, as UTF-16 without a byte order mark does)", e.Line)
	}
	return fmt.Sprintf("is not UTF-8 (line %d has the byte 0x%02X, perhaps from Windows-1252 or another older encoding)", e.Line, e.Byte)
}

// Decode reads UTF-8, or UTF-16 that starts with a byte order mark. The text has no such mark, and
// has Unix line ends. Anything else is refused with an [*Error].
func Decode(data []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", fmt.Errorf("cannot be decoded: %w", err)
	}
	text := strings.ReplaceAll(string(decoded), "\r\n", "\n")
	if err := Check(text); err != nil {
		return "", err
	}
	return text, nil
}

// Check returns an [*Error] unless text is UTF-8 with no NUL. It is for arguments and variables,
// which cannot hold UTF-16.
func Check(text string) error {
	for offset, r := range text {
		invalid := r == utf8.RuneError && !strings.HasPrefix(text[offset:], string(utf8.RuneError))
		if invalid || r == 0 {
			return &Error{Line: 1 + strings.Count(text[:offset], "\n"), Byte: text[offset]}
		}
	}
	return nil
}

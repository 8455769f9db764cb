// Package secret holds credentials in a form that cannot be printed by accident.
package secret

import (
	"fmt"
	"io"
	"log/slog"
	"strings"
	"unique"
)

// Mask is what is shown in place of a key.
const Mask = "***"

// Key is a model's key or a GitHub token. It shows as [Mask] in fmt, JSON and slog.
// The zero value is no key. Two keys with the same text are equal.
type Key struct {
	// The text is behind a pointer because fmt calls no method of a value in an unexported
	// field. There it prints this struct as it is, and so shows only an address.
	text unique.Handle[string]
}

// New returns the key with this text, less any space around it. Blank text gives the zero Key.
func New(text string) Key {
	text = strings.TrimSpace(text)
	if text == "" {
		return Key{}
	}
	return Key{text: unique.Make(text)}
}

// IsZero reports whether there is no key.
func (k Key) IsZero() bool { return k == Key{} }

// Reveal returns the key's text, or "" for the zero Key. It is only for code that signs a request
// with the key, or that keeps the key out of other text. The linter lists who may call it.
func (k Key) Reveal() string {
	if k.IsZero() {
		return ""
	}
	return k.text.Value()
}

// Format writes the mask, whatever the verb is.
func (Key) Format(state fmt.State, _ rune) { _, _ = io.WriteString(state, Mask) }

// MarshalText returns the mask, which JSON and YAML then use.
func (Key) MarshalText() ([]byte, error) { return []byte(Mask), nil }

// LogValue returns the mask.
func (Key) LogValue() slog.Value { return slog.StringValue(Mask) }

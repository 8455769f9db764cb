// Package redact keeps secrets and control characters out of text that is logged or published.
package redact

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/glovebox/glovebox/internal/wire/secret"
)

const (
	mask = "***"
	// minSecret is the length below which a value would match ordinary text.
	minSecret = 8
	scanChunk = 64 << 10
)

// Redactor finds secrets, plain or encoded. It is safe for concurrent use.
// A nil *Redactor knows no secret.
type Redactor struct {
	mu sync.Mutex
	// forms has every secret in each of its encodings. It is replaced as a whole, and never changed in place.
	forms [][]byte
}

// New returns a Redactor that knows each secret in its plain, URL-escaped, hex and base64 forms.
// Space around a secret is no part of it, and values under 8 bytes are ignored. Line breaks
// count for nothing, in a secret or in the text, since `base64` and `xxd -p` wrap what they print.
func New(secrets ...string) *Redactor {
	return new(Redactor).With(secrets...)
}

// With returns a Redactor that knows these secrets as well. It leaves r as it was.
func (r *Redactor) With(secrets ...string) *Redactor {
	return &Redactor{forms: withFormsOf(r.known(), secrets)}
}

// Learn makes r itself know a key that was issued after the run began, so that all who hold r mask it from now on.
func (r *Redactor) Learn(key secret.Key) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forms = withFormsOf(r.forms, []string{key.Reveal()})
}

func withFormsOf(known [][]byte, secrets []string) [][]byte {
	forms := slices.Clone(known)
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if len(unwrapped([]byte(secret))) < minSecret {
			continue
		}
		for _, form := range formsOf(secret) {
			forms = append(forms, unwrapped(form))
		}
	}
	slices.SortFunc(forms, bytes.Compare)
	return slices.CompactFunc(forms, bytes.Equal)
}

// WithKeys is With for keys and tokens.
func (r *Redactor) WithKeys(keys ...secret.Key) *Redactor {
	texts := make([]string, len(keys))
	for i, key := range keys {
		texts[i] = key.Reveal()
	}
	return r.With(texts...)
}

// String returns s with every secret replaced by ***.
func (r *Redactor) String(s string) string {
	return string(r.Bytes([]byte(s)))
}

// Bytes returns data with every secret replaced by ***. Secrets that overlap share one mask.
// It never changes data, and returns data itself if that holds no secret.
func (r *Redactor) Bytes(data []byte) []byte {
	pieces := r.Split(data)
	if len(pieces) == 1 {
		return data
	}
	for i := 1; i < len(pieces); i += 2 {
		pieces[i] = []byte(mask)
	}
	return bytes.Join(pieces, nil)
}

// Contains reports whether data holds a secret.
func (r *Redactor) Contains(data []byte) bool {
	return len(r.known()) > 0 && r.matches(unwrapped(data))
}

func (r *Redactor) matches(flat []byte) bool {
	return slices.ContainsFunc(r.known(), func(form []byte) bool { return bytes.Contains(flat, form) })
}

// Scan reports whether src holds a secret, however its reads are split.
// It uses constant memory and stops soon after the first secret.
func (r *Redactor) Scan(src io.Reader) (found bool, err error) {
	err = r.eachWindow(src, func(window []byte) bool {
		found = r.matches(window)
		return !found
	})
	return found, err
}

// Except returns a Redactor that knows only the forms of secrets that src does not hold.
func (r *Redactor) Except(src io.Reader) (*Redactor, error) {
	forms := slices.Clone(r.known())
	err := r.eachWindow(src, func(window []byte) bool {
		forms = slices.DeleteFunc(forms, func(form []byte) bool { return bytes.Contains(window, form) })
		return true
	})
	return &Redactor{forms: forms}, err
}

// eachWindow passes src to visit without its line breaks, in pieces that overlap
// by enough that no secret is split. It stops when visit returns false.
func (r *Redactor) eachWindow(src io.Reader, visit func(window []byte) (more bool)) error {
	overlap := 0
	for _, form := range r.known() {
		overlap = max(overlap, len(form)-1)
	}
	window := make([]byte, 0, overlap+scanChunk)
	for {
		n, err := src.Read(window[len(window):cap(window)])
		window = appendUnwrapped(window, window[len(window):len(window)+n])
		switch {
		case err == nil && len(window) < cap(window):
			continue
		case !visit(window), errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("looking for secrets: %w", err)
		}
		window = append(window[:0], window[scanChunk:]...)
	}
}

// Split cuts data into pieces that alternate between ordinary text and secrets. The first piece is ordinary text,
// and may be empty.
func (r *Redactor) Split(data []byte) [][]byte {
	var merged []span
	for _, s := range r.find(data) {
		if last := len(merged) - 1; last >= 0 && s.start < merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	var pieces [][]byte
	done := 0
	for _, s := range merged {
		pieces = append(pieces, data[done:s.start], data[s.start:s.end])
		done = s.end
	}
	return append(pieces, data[done:])
}

func (r *Redactor) known() [][]byte {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.forms
}

type span struct{ start, end int }

// find returns where the secrets are, ordered by start.
func (r *Redactor) find(data []byte) []span {
	var found []span
	flat := unwrapped(data)
	for _, form := range r.known() {
		from := 0
		for {
			i := bytes.Index(flat[from:], form)
			if i < 0 {
				break
			}
			found = append(found, span{start: from + i, end: from + i + len(form)})
			from += i + len(form)
		}
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return rewrap(found, data)
}

// Package expect holds the checks that tests share.
package expect

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// NoError ends the test if err is not nil.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal checks that two values are deeply equal.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Contains checks that text has all the given parts.
func Contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%.3000s", what, part, text)
		}
	}
}

// Lacks checks that text has none of the given parts.
func Lacks(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("%s has %q: …%.400s", what, part, text[max(0, i-200):])
		}
	}
}

// Failure checks that a result has that cause, and an error message with all the given parts.
func Failure(t *testing.T, result contract.Result, cause contract.Cause, parts ...string) {
	t.Helper()
	Equal(t, "cause", result.Cause, cause)
	Equal(t, "status", result.Status, cause.Status())
	Contains(t, "the error", result.Error, parts...)
}

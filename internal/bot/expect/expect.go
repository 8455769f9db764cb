// Package expect has the two checks that the bot's tests share.
package expect

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// NoError ends the test if there is one.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Same fails the test, and lets it go on, if got is not want.
func Same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

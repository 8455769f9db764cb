package secret_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/wire/secret"
)

const text = "sk-0123456789"

func TestKeyPrintsAsTheMask(t *testing.T) {
	t.Parallel()
	key := secret.New(text)
	for _, format := range strings.Fields("%v %+v %#v %s %q %x %X %d %c %U %t %e %b %o %10.2s") {
		if got := fmt.Sprintf(format, key); got != "***" {
			t.Errorf("%s gives %q", format, got)
		}
	}
}

// For %p, and for a value in an unexported field, fmt calls no method.
func TestKeyStaysHiddenWhereFmtLooksInside(t *testing.T) {
	t.Parallel()
	key := secret.New(text)
	holder := struct{ key secret.Key }{key}
	for _, format := range strings.Fields("%v %+v %#v %s %q %x %d %p") {
		got := fmt.Sprintf(format+format+format, key, holder, &holder)
		if strings.Contains(got, text) || strings.Contains(got, hex.EncodeToString([]byte(text))) {
			t.Errorf("%s gives %q", format, got)
		}
	}
}

func TestKeyIsMaskedInJSONAndLogs(t *testing.T) {
	t.Parallel()
	key := secret.New(text)
	holder := struct{ Key secret.Key }{key}
	if got, err := json.Marshal(holder); string(got) != `{"Key":"***"}` || err != nil {
		t.Errorf("JSON = %s, %v", got, err)
	}
	var log strings.Builder
	slog.New(slog.NewTextHandler(&log, nil)).Info("", "key", key, "holder", holder)
	slog.New(slog.NewJSONHandler(&log, nil)).Info("", "key", key, "holder", holder)
	if got := log.String(); strings.Count(got, "***") != 4 || strings.Contains(got, text) {
		t.Errorf("log = %s", got)
	}
}

func TestSpaceIsNoPartOfAKey(t *testing.T) {
	t.Parallel()
	if key := secret.New(" " + text + "\r\n"); key.Reveal() != text || key != secret.New(text) || key.IsZero() {
		t.Errorf("the key's text is %q", key.Reveal())
	}
	if blank := secret.New(" \n"); !blank.IsZero() || blank.Reveal() != "" {
		t.Errorf("a blank key's text is %q", blank.Reveal())
	}
}

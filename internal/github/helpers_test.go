package github_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github/event"
)

var (
	canDoAll = fakegithub.Permissions{Contents: fakegithub.Write, PullRequests: fakegithub.Write, Issues: fakegithub.Write, Actions: fakegithub.Write}
	lost     = fakegithub.Fault{Status: 502, After: true}
	outage   = fakegithub.Fault{Status: 502}
)

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// refusal checks an error's text and, unless it is nil, its kind.
func refusal(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v, want %v with %q", err, kind, text)
	}
}

func sourceOf(t *testing.T, e fakegithub.Event) event.Source {
	t.Helper()
	parsed, err := event.Parse(e.Name, e.Payload)
	noError(t, err)
	return parsed.Source
}

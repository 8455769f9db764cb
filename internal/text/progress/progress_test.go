package progress

import (
	"slices"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/text/redact"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func TestLinesArePrefixedPrintableAndMasked(t *testing.T) {
	t.Parallel()
	var got []string
	log := New(func(kind Kind, line string) { got = append(got, kind.Prefix()+line) })
	log.Hide(redact.New("hunter2-token"))

	log.Event(contract.Event{Kind: contract.EventSay, Text: "one\r::error::two\nhunter2\x1b[0m-token\n"})

	if want := []string{"  │ one", "  │ ::error::two", "  │ ***"}; !slices.Equal(got, want) {
		t.Errorf("lines = %q, want %q", got, want)
	}
}

func TestEndlessOutputIsCutOffOnceAndSaysSo(t *testing.T) {
	t.Parallel()
	var got []Kind
	log := New(func(kind Kind, _ string) { got = append(got, kind) })

	for _, text := range []string{"shown", strings.Repeat("x", MaxSandboxOutput), "hidden"} {
		log.Event(contract.Event{Text: text})
	}
	log.Step("Our own lines go on")

	if want := []Kind{Output, Warning, Step}; !slices.Equal(got, want) {
		t.Errorf("kinds = %v, want %v", got, want)
	}
}

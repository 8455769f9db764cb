package settings

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// inputs turns "name=value" into what the runner puts in an Action's environment.
func inputs(pairs ...string) []string {
	var environ []string
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		environ = append(environ, "INPUT_"+strings.ToUpper(name)+"="+value)
	}
	return environ
}

// resolve works out the settings of an Action step with this file and these inputs.
func resolve(yaml string, pairs ...string) (Settings, error) {
	layer, err := FromInputs(inputs(pairs...))
	if err != nil {
		return Settings{}, err
	}
	file, err := ParseFile("g.yml", []byte(yaml))
	if err != nil {
		return Settings{}, err
	}
	return Resolve(file, layer)
}

func mustResolve(t *testing.T, yaml string, pairs ...string) Settings {
	t.Helper()
	s, err := resolve(yaml, pairs...)
	if err != nil {
		t.Fatalf("%q with %q: %v", yaml, pairs, err)
	}
	return s
}

func parseFlags(t *testing.T, args ...string) (Layer, error) {
	t.Helper()
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	layer := AddFlags(flags)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	return layer()
}

func wantRefusal(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error, want %q", parts)
		return
	}
	if cause := contract.CauseOf(err); cause != contract.CauseSettings {
		t.Errorf("%v: cause = %s", err, cause)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error = %q, want %q in it", err, part)
		}
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

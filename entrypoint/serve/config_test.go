package serve

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/entrypoint/environ"
)

func TestTheExampleFileHoldsTheDefaults(t *testing.T) {
	t.Parallel()
	example, err := os.ReadFile("../../runner/.env.example")
	if err != nil {
		t.Fatal(err)
	}
	want, _ := readConfig(environ.Env{tokenVariable: ""})
	// As an editor on Windows saves it, and `docker run --env-file` may pass it on.
	got, err := readConfig(environ.Parse(strings.Split(strings.ReplaceAll(string(example), "\n", "\r\n"), "\n")))
	if err != nil || got != want {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestAWrongVariableIsNamed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ right, wrong string }{
		"SANDBOX_USERNAME":               {"dev-1", "a:b"},
		"SANDBOX_UID":                    {"501", "0"},
		"SANDBOX_GID":                    {"20", "staff"},
		"SANDBOX_CHOWN_HOME":             {"False", "maybe"},
		"SANDBOX_API_HOST":               {"::1", "0.0.0.0:3000"},
		"SANDBOX_API_PORT":               {"0", "70000"},
		"SANDBOX_BROWSER_DISABLED":       {"1", "on"},
		"EXEC_INLINE_OUTPUT_LIMIT_BYTES": {"0", "64k"},
		"EXEC_OUTPUT_DIR":                {"/out", "out"},
		"EXEC_OUTPUT_TTL":                {"1h30m", "1d"},
		"EXEC_CLEANUP_INTERVAL":          {"1s", "0s"},
		"XPRA_AUTO_START":                {"TRUE", "yes please"},
		"XPRA_PORT":                      {"80", "0"},
		"DISPLAY":                        {"host:0.1", ":1; reboot"},
	} {
		defaults, _ := readConfig(nil)
		if got, err := readConfig(environ.Env{name: c.right}); err != nil || got == defaults {
			t.Errorf("%s=%s changed nothing: %v", name, c.right, err)
		}
		if _, err := readConfig(environ.Env{name: c.wrong}); err == nil || !strings.HasPrefix(err.Error(), name+` is "`+c.wrong+`": use `) {
			t.Errorf("%s=%s: %v", name, c.wrong, err)
		}
	}
}

func TestInstructions(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		" \n":                    execGuidance,
		"\ufeffOne.\r\nTwo.\r\n": execGuidance + "\n\nOne.\nTwo.",
		"\xff\xfeO\x00":          execGuidance + "\n\nO",
		"caf\xe9":                "not UTF-8",
	} {
		file := filepath.Join(t.TempDir(), "instructions.md")
		if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if got, err := instructions(false, file); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gave %q and %v, want %q", content, got, err, want)
		}
	}
}

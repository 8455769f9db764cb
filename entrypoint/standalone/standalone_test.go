package standalone

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/glovebox/glovebox/entrypoint/environ"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func goodEnv(t *testing.T) environ.Env {
	t.Helper()
	return environ.Env{"STEP_PROMPT": "Do it.", "ANTHROPIC_API_KEY": "key", "WORK_DIR": t.TempDir()}
}

func TestInputsAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	in, err := readInputs(goodEnv(t).With(
		"AGENT_TYPE=Codex\r", "OPENAI_API_KEY= key\r", "OPENAI_BASE_URL=http://models.invalid/team/v1/", "CODEX_VERSION=1.2.3",
		"MAX_TURNS= 30", "NO_ACTIVITY_TIMEOUT=90S", "ADDITIONAL_ALLOWED_HOSTS=A.invalid, b.invalid:8443,\r",
	))
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(in.release, in.route.credential.Key.Reveal(), in.route.address, in.route.limits.Turns, in.silence, in.hosts)
	if want := "Codex 1.2.3 key http://models.invalid/team/v1/ 30 1m30s [a.invalid b.invalid:8443]\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestAnAddressServesOnlyItsOwnProvider(t *testing.T) {
	t.Parallel()
	env := goodEnv(t).With("OPENAI_API_KEY=key", "ANTHROPIC_BASE_URL=http://anthropic.invalid", "AGENT_TYPE=opencode")
	for model, want := range map[string]string{"anthropic/a": "http://anthropic.invalid", "openai/b": ""} {
		if in, err := readInputs(env.With("MODEL=" + model)); in.route.address != want || err != nil {
			t.Errorf("%s: address = %q, %v, want %q", model, in.route.address, err, want)
		}
	}
}

func TestDefaults(t *testing.T) {
	t.Parallel()
	in, err := readInputs(goodEnv(t).With("CLAUDE_CODE_OAUTH_TOKEN=token"))
	if err != nil || in.silence != 10*time.Minute || in.route.limits.Turns != 0 || in.route.limits.Tokens <= 0 || in.route.credential.Source.OAuth {
		t.Errorf("got %+v, %v", in, err)
	}
}

func TestBadInputs(t *testing.T) {
	t.Parallel()
	for entries, reason := range map[string]string{
		"STEP_PROMPT=":                        "STEP_PROMPT is empty",
		"STEP_PROMPT=caf\xe9":                 "STEP_PROMPT is not UTF-8",
		"PREVIOUS_STEPS_SUMMARY=caf\xe9":      "PREVIOUS_STEPS_SUMMARY is not UTF-8",
		"ANTHROPIC_API_KEY=":                  "ANTHROPIC_API_KEY is empty",
		"AGENT_TYPE=gemini":                   "GEMINI_API_KEY is empty",
		"AGENT_TYPE=aider":                    `AGENT_TYPE: there is no agent "aider": choose one of claude-code,`,
		"AGENT_TYPE=opencode MODEL=nobody/x":  "MODEL: ",
		"CLAUDE_CODE_VERSION=latest":          `CLAUDE_CODE_VERSION: "latest" is not a version`,
		"MAX_TURNS=-1":                        `MAX_TURNS is "-1"`,
		"NO_ACTIVITY_TIMEOUT=600":             "with its unit",
		"WORK_DIR=/dev/null":                  "WORK_DIR /dev/null is not a folder",
		"ANTHROPIC_BASE_URL=models.invalid":   "ANTHROPIC_BASE_URL must be an http or https URL",
		"ADDITIONAL_ALLOWED_HOSTS=10.0.0.0/8": "name each host",
		"STEP_PROMPT= MAX_TURNS=x":            "\nMAX_TURNS is",
	} {
		_, err := readInputs(goodEnv(t).With(strings.Fields(entries)...))
		if !strings.Contains(fmt.Sprint(err), reason) || contract.CauseOf(err) != contract.CauseSettings {
			t.Errorf("%s: error = %v, want %q", entries, err, reason)
		}
	}
}

func TestSteeringFollowsOnlyLinksThatStayInside(t *testing.T) {
	t.Parallel()
	in, err := readInputs(goodEnv(t))
	dir, outside := in.workDir, t.TempDir()
	if err := errors.Join(err,
		os.WriteFile(outside+"/private", []byte("private"), 0o644), os.Symlink(outside+"/private", dir+"/CLAUDE.md"),
		os.WriteFile(dir+"/AGENTS.md", []byte("public"), 0o644),
		os.MkdirAll(dir+"/.claude/rules", 0o755), os.Symlink("../../AGENTS.md", dir+"/.claude/rules/a.md"),
		os.Symlink(outside, dir+"/.claude/skills"),
	); err != nil {
		t.Fatal(err)
	}
	task, err := in.task()
	if err != nil || !strings.Contains(task.Instructions, "public") || strings.Contains(task.Instructions, "private") || len(task.Extensions) != 1 || task.Extensions[0].Path != ".claude/rules/a.md" {
		t.Errorf("got %+v, %v", task, err)
	}
}

func TestPrintable(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m\x1b]0;title\a": "red",
		"one\n::error::two\r\n":              "one ::error::two",
		"a\x00\x1b\u009b\u202eé":             "aé",
		"##\x00[error]":                      "## [error]",
	} {
		if got := printable(text); got != want {
			t.Errorf("printable(%q) = %q, want %q", text, got, want)
		}
	}
}

package standalone

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/glovebox/glovebox/internal/gateway/model"
	"github.com/glovebox/glovebox/internal/wire/providers"

	"golang.org/x/sys/unix"

	"github.com/glovebox/glovebox/entrypoint/environ"
	"github.com/glovebox/glovebox/entrypoint/install"
	"github.com/glovebox/glovebox/internal/wire/agents"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
	"github.com/glovebox/glovebox/internal/wire/usertext"
)

const (
	defaultResultPath = contract.TempDir + "/result.json"
	defaultSilence    = 10 * time.Minute

	hostsVariable = "ADDITIONAL_ALLOWED_HOSTS"
)

// inputs are the container's variables, checked.
type inputs struct {
	release          install.Release
	prompt, previous string
	workDir          string
	model            string
	silence          time.Duration
	hosts            []hostfilter.Rule
	route            modelRoute
}

// variables reads settings from an environment, and gathers what is wrong with them.
type variables struct {
	env      environ.Env
	problems []error
}

// value is a variable without the space or carriage return that an env file may leave.
func value(env environ.Env, name string) string { return strings.TrimSpace(env[name]) }

func agentType(env environ.Env) string {
	return strings.ToLower(cmp.Or(value(env, "AGENT_TYPE"), agents.Default))
}

func (v *variables) refuse(format string, args ...any) {
	v.problems = append(v.problems, fmt.Errorf(format, args...))
}

// readInputs reports every problem at once, so that one more try is enough.
func readInputs(env environ.Env) (inputs, error) {
	v := variables{env: env}
	in := inputs{
		prompt:   v.text("STEP_PROMPT"),
		previous: strings.TrimSpace(v.text("PREVIOUS_STEPS_SUMMARY")),
		model:    value(env, "MODEL"),
		workDir:  v.workDir(),
		silence:  v.silence(),
		hosts:    v.hosts(),
	}
	if strings.TrimSpace(in.prompt) == "" {
		v.refuse(`STEP_PROMPT is empty: say what the agent should do, with -e STEP_PROMPT="..."`)
	}
	limits := model.Limits{Turns: v.turns(), Tokens: providers.DefaultMaxTokens}
	var err error
	if _, err = install.Resolve(contract.AgentRelease{Name: agentType(env)}); err != nil {
		v.refuse("AGENT_TYPE: %w", err)
	} else if in.release, err = install.FromVariable(agentType(env), env); err != nil {
		v.refuse("%w", err)
	} else if provider, err := in.release.Driver.Info().Provider(in.model); err != nil {
		v.refuse("MODEL: %w", err)
	} else if provider != contract.NoProvider {
		in.route = v.route(in.release.Driver.Info(), provider, limits)
	}
	if len(v.problems) > 0 {
		return in, &contract.Failure{Cause: contract.CauseSettings, Err: errors.Join(v.problems...)}
	}
	return in, nil
}

// text returns a variable that the agent will read.
func (v *variables) text(name string) string {
	if err := usertext.Check(v.env[name]); err != nil {
		v.refuse("%s %w: convert it with iconv, or save the file that it comes from as UTF-8", name, err)
	}
	return v.env[name]
}

func (v *variables) workDir() string {
	dir, err := filepath.Abs(cmp.Or(value(v.env, "WORK_DIR"), contract.WorkDir))
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
		v.refuse(`WORK_DIR %s is not a folder: mount one there, with -v "$PWD:%[1]s"`, dir)
	} else if err := unix.Access(dir, unix.W_OK|unix.X_OK); err != nil {
		v.refuse("WORK_DIR %w", unwritable(dir, err))
	}
	return dir
}

// unwritable explains a failed access check.
func unwritable(path string, err error) error {
	cure := fmt.Sprintf(`run "chown %d:%d" on what is mounted there, or start the container with --user as its owner`,
		os.Getuid(), os.Getgid())
	if errors.Is(err, unix.EROFS) {
		cure = "give it a writable mount or a tmpfs"
	}
	return fmt.Errorf("%s is not writable by user %d (%w): %s", path, os.Getuid(), err, cure)
}

func (v *variables) turns() int {
	text := value(v.env, "MAX_TURNS")
	turns, err := strconv.Atoi(cmp.Or(text, "0"))
	if err != nil || turns < 0 {
		v.refuse("MAX_TURNS is %q: give a whole number, or 0 for no limit", text)
	}
	return turns
}

func (v *variables) silence() time.Duration {
	text := value(v.env, "NO_ACTIVITY_TIMEOUT")
	if text == "" {
		return defaultSilence
	}
	limit, err := time.ParseDuration(strings.ToLower(text))
	if err != nil || limit < 0 {
		v.refuse("NO_ACTIVITY_TIMEOUT is %q: give a duration with its unit, such as 90s or 10m, or 0 for no limit", text)
	}
	return limit
}

func (v *variables) hosts() (rules []hostfilter.Rule) {
	for entry := range strings.FieldsFuncSeq(v.env[hostsVariable], func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		rule, err := hostfilter.ParseRule(entry)
		if err != nil {
			v.refuse("%s: %w", hostsVariable, err)
		} else if rule.IsRange() {
			v.refuse("%s has the range %s: name each host", hostsVariable, entry)
		}
		rules = append(rules, rule)
	}
	return rules
}

package task

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/glovebox/glovebox/entrypoint/environ"
	"github.com/glovebox/glovebox/entrypoint/process"
)

const (
	defaultWait = 2 * time.Minute
	killGrace   = time.Second
	// maxArgument is a little under what Linux takes as one argument or variable.
	maxArgument = 127 << 10
)

// Mode is the language of a script.
type Mode string

// The modes.
const (
	Shell      Mode = "shell"
	JavaScript Mode = "javascript"
	Python     Mode = "python"
)

// Request asks for a script to be run. Its tags also describe the MCP tool.
type Request struct {
	Script string      `json:"script" jsonschema:"The script to run."`
	Mode   Mode        `json:"mode,omitempty" jsonschema:"shell (bash; the default), javascript (an ES module, run by Node) or python."`
	Cwd    string      `json:"cwd,omitempty" jsonschema:"Absolute path of the folder to run in."`
	Env    environ.Env `json:"env,omitempty" jsonschema:"Environment variables to set."`
	WaitMS *int64      `json:"foregroundWaitMs,omitempty" jsonschema:"Milliseconds to wait for the end before answering with a taskId; the task goes on. Default 120000; 0 answers at once."`
}

// Invalid is an error in what the caller asked for.
type Invalid string

func (i Invalid) Error() string { return string(i) }

func invalid(format string, args ...any) error { return Invalid(fmt.Sprintf(format, args...)) }

// User is the user that tasks run as.
type User struct {
	Credential *syscall.Credential // nil means the service's own
	Env        environ.Env
	Dir        string // where a task starts if its request names no folder
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// complete fills in the defaults, and checks the result.
func (r Request) complete(user User) (Request, error) {
	r.Mode = cmp.Or(r.Mode, Shell)
	r.Cwd = cmp.Or(r.Cwd, user.Dir)
	switch {
	case r.Script == "":
		return r, invalid("script is empty")
	case r.Mode != Shell && r.Mode != JavaScript && r.Mode != Python:
		return r, invalid("mode is %.100q: use shell, javascript or python", r.Mode)
	case r.Mode == Shell && strings.ContainsRune(r.Script, 0):
		return r, invalid("script holds a NUL character, which a shell cannot read")
	case r.WaitMS != nil && *r.WaitMS < 0:
		return r, invalid("foregroundWaitMs is %d: use 0 or more", *r.WaitMS)
	case !filepath.IsAbs(r.Cwd):
		return r, invalid("cwd is %.200q: use an absolute path", r.Cwd)
	}
	if info, err := os.Stat(r.Cwd); err != nil || !info.IsDir() {
		return r, invalid("cwd is %.200q, and there is no such folder", r.Cwd)
	}
	for name, value := range r.Env {
		if !variableName.MatchString(name) {
			return r, invalid("env has the name %.100q: use letters, digits and _, and no digit first", name)
		}
		if len(name)+len(value) > maxArgument || strings.ContainsRune(value, 0) {
			return r, invalid("env.%.100s is over %d KiB or holds a NUL character: pass it in a file", name, maxArgument>>10)
		}
	}
	return r, nil
}

func (r Request) wait() time.Duration {
	if r.WaitMS == nil {
		return defaultWait
	}
	return time.Duration(min(*r.WaitMS, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond
}

// command returns what runs the script. Every mode goes through a login shell, so
// that it gets the interpreter and the settings that the user's profile chooses.
func (r Request) command(user User) process.Command {
	var script, stdin string
	switch {
	case r.Mode == JavaScript:
		script = "exec node --input-type=module -"
		stdin = r.Script
	case r.Mode == Python:
		script = "exec python3 -u -" // With -u, Python does not buffer its output, so clients see it at once.
		stdin = r.Script
	case len(r.Script) > maxArgument:
		script = `eval "$(</dev/stdin)"`
		stdin = r.Script
	default:
		script = r.Script
	}
	argv := []string{"/bin/bash", "-lc", "--", script, "bash"}
	if path, ok := r.Env["PATH"]; ok { // /etc/profile resets PATH, so the script must set it again.
		argv = []string{"/bin/bash", "-lc", "PATH=$1; shift; " + script, "bash", path}
	}
	env := user.Env.With()
	maps.Copy(env, r.Env)
	return process.Command{Argv: argv, Env: env.List(), Dir: r.Cwd, User: user.Credential, Stdin: stdin, Grace: killGrace}
}

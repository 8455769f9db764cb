// Package advice reads the output of a command that failed in a sandbox, and says which setting would help.
package advice

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/gateway/egress"
	"github.com/glovebox/glovebox/internal/wire/hostfilter"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

// Failure is what is known about a command that failed.
type Failure struct {
	Output      string
	OutOfMemory bool
	// SetupFailed is true if a `setup` command has failed earlier in the same sandbox.
	SetupFailed bool
	// Refused are the destinations that the gateway refused while the command ran, or that its output names.
	Refused []egress.Decision
	// Unreachable are the allowed destinations that the gateway could not reach while the command ran.
	Unreachable []hostfilter.Destination
	// OnKubernetes is true on the back end that refuses `packages`, since it cannot build an image.
	OnKubernetes bool
}

// For returns a clause that names the likely cause and its cure. It returns "" if the
// failure does not look like the sandbox's doing, as with a test that fails.
func For(f Failure) string {
	if f.OutOfMemory {
		return "it ran out of memory, so raise `memory`"
	}
	// A missing program comes before a refused host, since many installers try a download first and then compile.
	for _, advise := range []func(Failure) string{missingProgram, knownSymptom, unreachableHost, refusedHost} {
		if advice := advise(f); advice != "" {
			return advice
		}
	}
	return ""
}

// notFound matches how bash, sh, make, env, Go and node-gyp say that there is no such program.
var notFound = regexp.MustCompile(`(?m)([\w.+-]+): command not found` +
	`|sh: (?:\d+: |line \d+: )?([\w.+-]+): not found` +
	`|make(?:\[\d+\])?: ([\w.+-]+): No such file or directory` +
	`|env: ['‘]?([\w.+-]+)['’]?: No such file or directory` +
	`|exec: "([\w.+-]+)": executable file not found` +
	`|Error: not found: ([\w.+-]+)` +
	"|linker `([\\w.+-]+)` not found")

func missingProgram(f Failure) string {
	match := notFound.FindStringSubmatch(f.Output)
	if match == nil {
		return ""
	}
	program := strings.Join(match[1:], "") // Only one of the groups has matched.
	if tool, found := tools.Find(tools.CanonicalName(program)); found {
		return fmt.Sprintf("the sandbox has no `%s`, so add `%s` to `tools`, or choose an `image` that has it", program, tool.Name)
	}
	switch {
	case slices.Contains([]string{"cc", "gcc", "c++", "g++", "make"}, program):
		return fmt.Sprintf("the image has no `%s`, so %s", program, AddPackage("`build-essential`", f.OnKubernetes))
	case program == "sudo":
		return needsRoot(f)
	case program == "docker" || program == "docker-compose":
		return needsDocker(f)
	case f.SetupFailed:
		return fmt.Sprintf("the sandbox has no `%s`, which the set-up that failed may have been meant to install, so mend that first", program)
	default:
		return fmt.Sprintf("the sandbox has no `%s`, so install it in `setup`, or %s", program, AddPackage("its Debian package", f.OnKubernetes))
	}
}

// AddPackage says how to get something that Debian provides into the sandbox.
func AddPackage(what string, onKubernetes bool) string {
	if onKubernetes {
		return "choose an `image` that has " + what
	}
	return "add " + what + " to `packages`"
}

func needsRoot(f Failure) string {
	return "it needs root, which nothing in a sandbox has, so " + AddPackage("the Debian packages that it wants", f.OnKubernetes) +
		", and install anything else under the home folder"
}

func needsDocker(Failure) string {
	return "it needs Docker, which a sandbox does not have, so run its servers with `services`, or leave it out"
}

func needsCredential(Failure) string {
	return "a registry asks for a credential, so give Glovebox a valid one for its URL in `registry-credentials`, which keeps it out of the sandbox"
}

func needsLibrary(f Failure) string {
	return "a system library is missing, so " + AddPackage("its Debian package (such as `libpq-dev`)", f.OnKubernetes)
}

func needsDatabase(f Failure) string {
	return "it expects a database on localhost, so " + AddPackage("the server", f.OnKubernetes) + ", and start it with `services`"
}

var symptoms = []struct {
	pattern *regexp.Regexp
	advise  func(Failure) string
}{
	{
		regexp.MustCompile(`\bE401\b|\b401 (Unauthorized|Client Error)|ERR_PNPM_FETCH_401|YN0041|[Ss]tatus code:? 401|HTTP error 401|Invalid authentication|could not read Username for`),
		needsCredential,
	},
	{
		regexp.MustCompile(`fatal error: [\w./+-]+\.h(pp)?: No such file|not found in the pkg-config search path|ld: cannot find -l|cannot open shared object file`),
		needsLibrary,
	},
	{
		regexp.MustCompile(`are you root\?|requires superuser|/var/lib/(apt|dpkg)/.*Permission denied|(EROFS|Read-only file system).*/(usr|etc|opt|var)/|/(usr|etc|opt|var)/.*Read-only file system`),
		needsRoot,
	},
	{regexp.MustCompile(`Cannot connect to the Docker daemon|Could not find a (valid Docker environment|working container runtime)`), needsDocker},
	{
		regexp.MustCompile(`(ECONNREFUSED|[Cc]onnection refused).*\b(5432|3306|6379|27017)\b|\b(5432|3306|6379|27017)\b.*(ECONNREFUSED|[Cc]onnection refused)`),
		needsDatabase,
	},
}

func knownSymptom(f Failure) string {
	for _, symptom := range symptoms {
		if symptom.pattern.MatchString(f.Output) {
			return symptom.advise(f)
		}
	}
	return ""
}

func unreachableHost(f Failure) string {
	if len(f.Unreachable) == 0 {
		return ""
	}
	return fmt.Sprintf("it tried to reach `%s`, which is allowed but gave no answer, so check that the machine where Glovebox runs can reach it, "+
		"directly or through `HTTPS_PROXY`; the log has the reason", f.Unreachable[0])
}

func refusedHost(f Failure) string {
	if len(f.Refused) == 0 {
		return ""
	}
	refused := f.Refused[len(f.Refused)-1]
	if refused.Upload {
		return fmt.Sprintf("it tried to upload to `%s`, and %s, so leave that step out", refused.Destination(), refused.Reason)
	}
	if refused.Reason == hostfilter.ReasonOff {
		return fmt.Sprintf("it tried to reach `%s`, and the network is off, so set `network` to `allowlist`", refused.Destination())
	}
	return fmt.Sprintf("it tried to reach `%s`, which was refused, so add `%s` to `%s` if you trust it", refused.Destination(), refused.Entry, refused.Setting)
}

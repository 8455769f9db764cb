package serve

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/glovebox/glovebox/entrypoint/environ"
	"github.com/glovebox/glovebox/entrypoint/prepare"
	"github.com/glovebox/glovebox/entrypoint/serve/task"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const tokenVariable = "SANDBOX_API_TOKEN"

var (
	userNamePattern = regexp.MustCompile(`^[a-z_][a-z0-9_-]{0,31}$`)
	// hostPattern matches a host name, an IPv4 address or an IPv6 address.
	hostPattern         = regexp.MustCompile(`^(?:[\w.-]+|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*)$`)
	absolutePathPattern = regexp.MustCompile(`^/.+$`)
	displayPattern      = regexp.MustCompile(`^[\w.-]*:\d+(\.\d+)?$`)
)

// config is the service's settings, which come from its environment variables.
type config struct {
	account   prepare.Account
	chownHome bool

	host     string
	port     int
	token    string
	tokenSet bool // true even if the variable is empty

	store         task.Store
	sweepInterval time.Duration

	browserDisabled bool
	autoDesktop     bool
	desktopPort     int
	display         string
}

// readConfig reads the settings. Its error names every variable that is wrong.
func readConfig(env environ.Env) (config, error) {
	v := &variables{env: env}
	const maxID = math.MaxInt32
	name := v.text("SANDBOX_USERNAME", contract.UserName, userNamePattern, "up to 32 lower-case letters, digits, _ and -, with a letter or _ first")
	c := config{
		account: prepare.Account{
			Name: name,
			Home: filepath.Join("/home", name),
			UID:  v.number("SANDBOX_UID", contract.UserID, 1, maxID),
			GID:  v.number("SANDBOX_GID", contract.UserID, 1, maxID),
		},
		chownHome: v.flag("SANDBOX_CHOWN_HOME", true),
		host:      v.text("SANDBOX_API_HOST", "0.0.0.0", hostPattern, "an address without a port, such as 127.0.0.1"),
		port:      v.number("SANDBOX_API_PORT", 3000, 0, math.MaxUint16),
		token:     strings.TrimSpace(env[tokenVariable]),
		store: task.Store{
			Dir:         filepath.Clean(v.text("EXEC_OUTPUT_DIR", "/tmp/agent-sandbox/tasks", absolutePathPattern, "an absolute path")),
			InlineLimit: int64(v.number("EXEC_INLINE_OUTPUT_LIMIT_BYTES", 64<<10, 0, math.MaxInt32)),
			TTL:         v.duration("EXEC_OUTPUT_TTL", 12*time.Hour),
		},
		sweepInterval:   v.duration("EXEC_CLEANUP_INTERVAL", 10*time.Minute),
		browserDisabled: v.flag("SANDBOX_BROWSER_DISABLED", false),
		autoDesktop:     v.flag("XPRA_AUTO_START", false),
		desktopPort:     v.number("XPRA_PORT", 14500, 1, math.MaxUint16),
		display:         v.text("DISPLAY", ":100", displayPattern, "a display, such as :100"),
	}
	_, c.tokenSet = env[tokenVariable]
	return c, v.err
}

// variables reads typed values from an environment, and collects the errors. An empty variable means the default.
type variables struct {
	env environ.Env
	err error
}

// read parses one variable. If that fails, the error tells the operator to use what wanted describes.
func read[T any](v *variables, name string, fallback T, wanted string, parse func(string) (T, bool)) T {
	text := strings.TrimSpace(v.env[name])
	if text == "" {
		return fallback
	}
	value, ok := parse(text)
	if !ok {
		v.err = errors.Join(v.err, fmt.Errorf("%s is %q: use %s", name, text, wanted))
	}
	return value
}

func (v *variables) text(name, fallback string, pattern *regexp.Regexp, wanted string) string {
	return read(v, name, fallback, wanted, func(text string) (string, bool) {
		return text, pattern.MatchString(text)
	})
}

func (v *variables) number(name string, fallback, least, most int) int {
	return read(v, name, fallback, fmt.Sprintf("a whole number from %d to %d", least, most), func(text string) (int, bool) {
		n, err := strconv.Atoi(text)
		return n, err == nil && least <= n && n <= most
	})
}

func (v *variables) flag(name string, fallback bool) bool {
	return read(v, name, fallback, "true or false", func(text string) (bool, bool) {
		value, err := strconv.ParseBool(strings.ToLower(text))
		return value, err == nil
	})
}

func (v *variables) duration(name string, fallback time.Duration) time.Duration {
	return read(v, name, fallback, "a duration above zero, such as 90s, 10m or 12h", func(text string) (time.Duration, bool) {
		d, err := time.ParseDuration(text)
		return d, err == nil && d > 0
	})
}

package environ

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/shellword"
)

// Login is a user of the exec service, whose home may outlast the container and
// hold shell files of their own. There is no proxy, and next to nothing of the
// container's environment.
type Login struct {
	Image      Env // what the container was started with
	User, Home string
	RuntimeDir string
}

// Prepare returns the environment for the user's login shells, and has the
// shell files in home set up PATH, npm and uv. Doing so again adds nothing.
func (l Login) Prepare() (Env, error) {
	c := Config{Image: l.Image, Home: l.Home}
	env := l.Image.only(func(name string) bool {
		return slices.Contains([]string{"DISPLAY", "LANG", "LC_ALL", "TERM", "TZ"}, name) || slices.Contains(bundleVariables(), name) ||
			strings.HasPrefix(name, "XPRA_") || strings.HasPrefix(name, "PLAYWRIGHT_MCP_")
	})
	maps.Copy(env, Env{
		"HOME": l.Home, "USER": l.User, "LOGNAME": l.User, "SHELL": "/bin/bash", "XDG_RUNTIME_DIR": l.RuntimeDir,
		"PATH": joinPath(c.inHome(".local/bin"), cmp.Or(l.Image["PATH"], defaultPath)),
	})
	if err := errors.Join(os.MkdirAll(l.RuntimeDir, 0o700), c.writeShellFiles(env["PATH"])); err != nil {
		return nil, fmt.Errorf("preparing the home folder: %w", err)
	}
	return env, nil
}

func (e Env) only(keep func(name string) bool) Env {
	env := e.With()
	maps.DeleteFunc(env, func(name, _ string) bool { return !keep(name) })
	return env
}

// writeShellFiles keeps all that can change in a file of ours, so that the
// user's own files need only a line that reads it.
func (c Config) writeShellFiles(path string) error {
	var script strings.Builder
	for _, dir := range slices.Backward(filepath.SplitList(path)) {
		fmt.Fprintf(&script, "case :$PATH: in *:%s:*) ;; *) PATH=%[1]s:$PATH ;; esac\n", shellword.Quote(dir))
	}
	tools := c.caches().only(func(name string) bool { return strings.HasPrefix(name, "NPM_") || strings.HasPrefix(name, "UV_") })
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		fmt.Fprintf(&script, "export %s=${%[1]s-%s}\n", name, shellword.Quote(tools[name]))
	}
	if err := os.MkdirAll(StateDir(c.Home), 0o755); err != nil {
		return err
	}
	source := func(file string) string { return fmt.Sprintf("if [ -f ~/%s ]; then . ~/%[1]s; fi\n", file) }
	ours := filepath.Join(StateDir(""), "login")
	profile := c.inHome(".bash_profile")

	err := os.WriteFile(c.inHome(ours), []byte(script.String()), 0o644)
	// Bash reads only the first of the three, so a new .bash_profile would hide the user's.
	if first, ok := firstFile(profile, c.inHome(".bash_login"), c.inHome(".profile")); ok && first != profile {
		err = errors.Join(err, appendOnce(profile, source(filepath.Base(first))))
	}
	// Many a .bashrc returns at once in a shell that is not interactive, so both read ours.
	return errors.Join(err,
		appendOnce(c.inHome(".bashrc"), source(ours)),
		appendOnce(profile, source(ours)),
		appendOnce(profile, source(".bashrc")),
	)
}

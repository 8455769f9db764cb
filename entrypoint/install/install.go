// Package install finds agents and tools on disk, and installs them.
package install

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/glovebox/glovebox/entrypoint/agent"
	"github.com/glovebox/glovebox/entrypoint/environ"
	"github.com/glovebox/glovebox/entrypoint/process"
	"github.com/glovebox/glovebox/internal/wire/agents"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/dirlock"
)

// stagingName is the folder that holds an agent's files while they are incomplete.
const stagingName = ".partial"

// exactVersion matches no tag or range, which would be installed once and then stand for that version for ever.
var exactVersion = regexp.MustCompile(`^\d{1,9}\.\d{1,9}\.\d{1,9}(-[0-9A-Za-z.-]{1,64})?$`)

// Release is one version of a known agent, safe to put in a path or give to npm.
type Release struct {
	Driver  agent.Driver
	Version string // "" if there is nothing to install
}

// Resolve checks a name and version. An empty version means the pinned one.
func Resolve(r contract.AgentRelease) (Release, error) {
	driver, ok := agent.Find(r.Name)
	if !ok {
		return Release{}, contract.Failf(contract.CauseSettings,
			"there is no agent %q: choose one of %s", r.Name, strings.Join(agents.Names(), ", "))
	}
	info := driver.Info()
	version := strings.TrimPrefix(strings.TrimSpace(r.Version), "v")
	if version == "" || info.Package == "" {
		return Release{driver, info.Version}, nil
	}
	if !exactVersion.MatchString(version) {
		return Release{}, contract.Failf(contract.CauseSettings,
			"%q is not a version of %s: give an exact one, such as %s", r.Version, info.Title, info.Version)
	}
	return Release{driver, version}, nil
}

// FromVariable resolves an agent at the version that its own variable in env
// names, such as CLAUDE_CODE_VERSION.
func FromVariable(name string, env environ.Env) (Release, error) {
	pinned, err := Resolve(contract.AgentRelease{Name: name})
	if err != nil {
		return Release{}, err
	}
	variable := pinned.Driver.Info().VersionVariable
	release, err := Resolve(contract.AgentRelease{Name: name, Version: env[variable]})
	if err != nil {
		return Release{}, fmt.Errorf("%s: %w", variable, err)
	}
	return release, nil
}

func (r Release) String() string { return strings.TrimSpace(r.Driver.Info().Title + " " + r.Version) }

// Find returns the npm prefix that holds r, from the first of dirs to have one.
// An agent with no package is always found.
func (r Release) Find(dirs ...string) (prefix string, found bool) {
	for _, dir := range dirs {
		if _, err := os.Stat(r.prefix(dir)); err == nil {
			return r.prefix(dir), true
		}
	}
	return "", r.Driver.Info().Package == ""
}

func (r Release) prefix(dir string) string {
	return filepath.Join(dir, r.Driver.Info().Name+"-"+r.Version)
}

// Installer installs agents and tools.
type Installer struct {
	Processes *process.Supervisor
	Env       environ.Env
	NodeDir   string
	// Log gets each line of progress.
	Log func(line string)
}

// Install puts r in dir, readable by all, unless it is there. Installers that
// share dir take turns, also across containers, and an agent appears whole or
// not at all.
func (i Installer) Install(ctx context.Context, r Release, dir string) error {
	if _, found := r.Find(dir); found {
		return nil
	}
	if err := i.install(ctx, r, dir); err != nil {
		return contract.Failf(contract.CauseSetup, "installing %s: %w", r, err)
	}
	return nil
}

func (i Installer) install(ctx context.Context, r Release, dir string) error {
	lock, err := i.lock(ctx, dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if _, found := r.Find(dir); found {
		return nil
	}

	staging := filepath.Join(dir, stagingName)
	if err := os.RemoveAll(staging); err != nil { // left by an installer that was killed
		return err
	}
	if err := os.Mkdir(staging, 0o755); err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	i.Log("Installing " + r.String())
	if err := i.fetch(ctx, r, staging); err != nil {
		return err
	}
	if err := filepath.WalkDir(staging, shareEntry); err != nil {
		return err
	}
	return os.Rename(staging, r.prefix(dir))
}

// lock makes dir, and waits until no other installer has locked it.
func (i Installer) lock(ctx context.Context, dir string) (io.Closer, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	return dirlock.WaitForWriter(ctx, dir, func() { i.Log("Waiting for another run to finish installing") })
}

// shareEntry lets everyone read a file or folder, as chmod a+rX does.
func shareEntry(path string, entry fs.DirEntry, err error) error {
	if err != nil || entry.Type() == fs.ModeSymlink {
		return err
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	shared := info.Mode() | 0o444
	if info.IsDir() || shared&0o100 != 0 {
		shared |= 0o111
	}
	if shared == info.Mode() {
		return nil
	}
	return os.Chmod(path, shared)
}

package starter

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// pinnedManager is the packageManager field, less its checksum.
	pinnedManager = regexp.MustCompile(`^(pnpm|yarn)@(\d+\.\d+\.\d+)`)
	// unfitScript is npm's placeholder, or a script that never ends or that rewrites what it checks.
	unfitScript = regexp.MustCompile(`no test specified|--(watch|watchAll|fix|write)(\s|$)`)
	// yarnHost is where a version 1 lock file, or the settings of a later version, say that packages come from.
	yarnHost = regexp.MustCompile(`(?m)^\s*(?:resolved|npmRegistryServer:) +["']?https?://([\w-]+(?:\.[\w-]+)+(?::\d+)?)(?:[/"'\s]|$)`)
	// yarnRegistry is the setting that covers packages of every scope.
	yarnRegistry = regexp.MustCompile(`(?m)^npmRegistryServer:`)
)

func node(p *project) commands {
	if !p.has("package.json") {
		return commands{}
	}
	var manifest struct {
		PackageManager string            `json:"packageManager"`
		Scripts        map[string]script `json:"scripts"`
	}
	if err := json.Unmarshal(p.read("package.json"), &manifest); err != nil {
		p.fail("package.json", fmt.Errorf("%w: mend it and try again", err))
	}
	manager, install := packageManager(p, manifest.PackageManager)
	c := commands{Setup: []string{manager + " " + install}, Update: nodeUpdate(manager, install)}
	if strings.Contains(manager, "yarn") {
		c = withYarnRegistry(p, c)
	}
	for _, name := range []string{"lint", "typecheck", "test"} {
		text := strings.TrimSpace(string(manifest.Scripts[name]))
		switch {
		case text == "" || unfitScript.MatchString(text):
		case name == "test":
			c = c.tested(manager + " test")
		default:
			c.Verify, c.Lint = append(c.Verify, manager+" run "+name), append(c.Lint, manager+" run "+name)
		}
	}
	return c
}

// withYarnRegistry lets Yarn download. Its default registry is not npm's, which is all that `auto` allows.
func withYarnRegistry(p *project, c commands) commands {
	for _, match := range yarnHost.FindAllSubmatch(slices.Concat(p.read(".yarnrc.yml"), []byte("\n"), p.read("yarn.lock")), -1) {
		c.Hosts = append(c.Hosts, string(match[1]))
	}
	c.Hosts = slices.Compact(slices.Sorted(slices.Values(c.Hosts)))
	if strings.Contains(c.Setup[0], "@yarnpkg/") && !p.mentions(yarnRegistry, ".yarnrc.yml") {
		for _, downloads := range [][]string{c.Setup, c.Update} {
			for i, command := range downloads {
				downloads[i] = "YARN_NPM_REGISTRY_SERVER=$(npm config get registry) " + command
			}
		}
	}
	return c
}

// nodeUpdate is nothing without a lock file, as an update within the ranges would then leave no trace.
func nodeUpdate(manager, install string) []string {
	switch {
	case strings.Contains(install, "--no-"):
		return nil
	case strings.Contains(manager, "@yarnpkg/"):
		return []string{manager + " up --recursive '*' '@*/*'"}
	case strings.Contains(manager, "yarn"):
		return []string{manager + " upgrade"}
	}
	return []string{manager + " update"}
}

// script is a script's text. People keep comments among their scripts as lists, which count as none.
type script string

func (s *script) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

// packageManager returns the command that starts the project's package manager,
// and the arguments that install. The runner has only npm, so npx fetches the others.
func packageManager(p *project, declared string) (manager, install string) {
	name, version := "", ""
	if match := pinnedManager.FindStringSubmatch(declared); match != nil {
		name, version = match[1], "@"+match[2]
	}
	byLockFile := name == "" && !strings.HasPrefix(declared, "npm@")
	switch {
	case name == "pnpm" || byLockFile && p.has("pnpm-lock.yaml"):
		return "npx --yes pnpm" + version, installFrom(p, "pnpm-lock.yaml", "--frozen-lockfile", "--no-lockfile")
	case name != "yarn" && (!byLockFile || !p.has("yarn.lock")):
		if p.has("package-lock.json", "npm-shrinkwrap.json") {
			return "npm", "ci"
		}
		return "npm", "install --no-package-lock"
	case p.has(".yarnrc.yml") || version != "" && !strings.HasPrefix(version, "@1."):
		// Since version 2, Yarn is published under another name.
		return "npx --yes --package @yarnpkg/cli-dist" + version + " yarn", installFrom(p, "yarn.lock", "--immutable", "--no-immutable")
	default:
		return "npx --yes yarn" + version, installFrom(p, "yarn.lock", "--frozen-lockfile", "--no-lockfile")
	}
}

// installFrom chooses a flag by whether there is a lock file to keep to.
func installFrom(p *project, lockFile, with, without string) string {
	if p.has(lockFile) {
		return "install " + with
	}
	return "install " + without
}

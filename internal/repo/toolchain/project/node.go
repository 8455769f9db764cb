package project

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
	"github.com/glovebox/glovebox/internal/repo/toolchain/packagejson"
	"github.com/glovebox/glovebox/internal/repo/toolchain/version"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

// The kinds of Node project.
const (
	npmKind   = "npm"
	pnpmKind  = "pnpm"
	yarnKind  = "Yarn"
	berryKind = "Yarn Berry"
	bunKind   = "Bun"
)

// lockFiles has each manager's, in the order in which they decide a project's manager.
var lockFiles = []struct {
	manager string
	names   []string
}{
	{tools.PNPM, []string{"pnpm-lock.yaml"}},
	{tools.Bun, []string{"bun.lock", "bun.lockb"}},
	{tools.Yarn, []string{"yarn.lock"}},
	{tools.NPM, []string{"package-lock.json", "npm-shrinkwrap.json"}},
}

var (
	pnpmLockFormat = regexp.MustCompile(`(?m)^lockfileVersion: *['"]?(\d+\.?\d*)`)
	pnpmForFormat  = map[string]string{"5.3": "6", "5.4": "7", "6.0": "8", "6.1": "8", "9.0": ">=9"}
	berryFormat    = regexp.MustCompile(`(?m)^__metadata:\s+version: (\d+)`)
	berryForFormat = map[string]string{"4": "2", "5": "3", "6": "3"}
	yarnRelease    = regexp.MustCompile(`(?m)^yarnPath:[^#\n]*yarn-(\d+\.\d+\.\d+)`)
	npmrcNode      = regexp.MustCompile(`(?m)^[ \t]*use-node-version[ \t]*=[ \t]*([^\s;#]+)`)

	registrySetting = regexp.MustCompile(`^\s*"?(?:@[\w.-]+:)?(?:registry|npmRegistryServer)"?\s*[=: ]\s*["']?(?:\$\{\w+:?-)?((?i:https?)://[^\s"'}]+)`)
	resolvedURL     = regexp.MustCompile(`^\s*"?resolved"?:? +"?(?:git\+)?(\w+://[^\s"]+)`)
)

func node() ecosystem {
	return ecosystem{name: "npm", manifests: named(packagejson.Name), read: readNode, recipe: nodeRecipe, claims: nodeClaims, registries: nodeRegistries}
}

func readNode(files *index.Index, file string) (Project, bool) {
	dir := path.Dir(file)
	manifest, ok := packagejson.Read(files, dir)
	p := Project{Kind: npmKind, Tools: []string{tools.Node}, Members: packagejson.Members(files, dir)}
	declared, declaredVersion := declaredManager(manifest)
	if declared == "" && strings.TrimSpace(manifest.PackageManager) != "" {
		files.Skip("`packageManager` in "+file, fmt.Sprintf("%.60q is not npm, pnpm, yarn or bun with a version after an @", manifest.PackageManager))
	}
	manager := cmp.Or(declared, managerByFiles(files, dir))
	switch manager {
	case tools.PNPM:
		p.Kind = pnpmKind
	case tools.Bun:
		p.Kind = bunKind
	case tools.Yarn:
		p.Kind = yarnKind
		pinned := version.Parse(tools.Yarn, declaredVersion).Version
		looksLikeBerry := files.First(dir, ".yarnrc.yml") != "" || berryFormat.MatchString(files.Text(path.Join(dir, "yarn.lock")))
		if pinned == "" && looksLikeBerry || pinned != "" && !version.Before(pinned, "2") {
			p.Kind = berryKind
		}
	}
	// Node brings an npm, which serves unless the project pins another.
	if p.Kind != npmKind || declaredVersion != "" || manifest.Volta[tools.NPM] != "" {
		p.Tools = append(p.Tools, manager)
	}
	if files.First(dir, "binding.gyp") != "" { // node-gyp is a Python program.
		p.Tools = append(p.Tools, tools.Python)
	}
	// A package.json that only says "type": "module" is no project.
	isMarker := dir != "." && len(manifest.Scripts)+len(manifest.Dependencies)+len(manifest.DevDependencies)+len(p.Members) == 0
	return p, ok && !isMarker
}

func declaredManager(manifest packagejson.Manifest) (name, version string) {
	name, version, _ = strings.Cut(strings.TrimLeft(manifest.PackageManager, "^ "), "@")
	if engines := manifest.DevEngines.PackageManager; name == "" && len(engines) > 0 {
		name = engines[0].Name
		version = engines[0].Version
	}
	name = strings.ToLower(strings.TrimSpace(name))
	if !slices.Contains([]string{tools.NPM, tools.PNPM, tools.Yarn, tools.Bun}, name) {
		return "", ""
	}
	version, _, _ = strings.Cut(version, "+")
	return name, version
}

func managerByFiles(files *index.Index, dir string) string {
	for _, lock := range lockFiles {
		if files.First(dir, lock.names...) != "" {
			return lock.manager
		}
	}
	switch {
	case files.First(dir, "pnpm-workspace.yaml") != "":
		return tools.PNPM
	case files.First(dir, ".yarnrc.yml") != "":
		return tools.Yarn
	case files.First(dir, "bunfig.toml") != "":
		return tools.Bun
	}
	return tools.NPM
}

func nodeClaims(files *index.Index, p Project) []Claim {
	manifest, _ := packagejson.Read(files, p.Dir())
	manager, managerVersion := declaredManager(manifest)
	npmrc := path.Join(p.Dir(), ".npmrc")
	yarnrc := path.Join(p.Dir(), ".yarnrc.yml")
	claims := []Claim{
		pin(p.Manifest, manager, managerVersion),
		pin(npmrc, tools.Node, firstGroup(npmrcNode, files.Text(npmrc))),
		pin(yarnrc, tools.Yarn, firstGroup(yarnRelease, files.Text(yarnrc))),
	}
	for _, engine := range manifest.DevEngines.Runtime {
		claims = append(claims, pin(p.Manifest, tools.CanonicalName(strings.TrimSpace(engine.Name)), engine.Version))
	}
	for _, tool := range p.Tools {
		claims = append(claims, pin(p.Manifest, tool, manifest.Volta[tool]), bound(p.Manifest, tool, manifest.Engines[tool]))
	}
	switch p.Kind {
	case pnpmKind:
		lock := path.Join(p.Dir(), "pnpm-lock.yaml")
		claims = append(claims, bound(lock, tools.PNPM, pnpmForFormat[firstGroup(pnpmLockFormat, files.Text(lock))]))
	case berryKind:
		lock := path.Join(p.Dir(), "yarn.lock")
		series := cmp.Or(berryForFormat[firstGroup(berryFormat, files.Text(lock))], "4")
		claims = append(claims, bound(files.First(p.Dir(), "yarn.lock", packagejson.Name), tools.Yarn, series))
	}
	return claims
}

func nodeRegistries(files *index.Index, p Project) []Registry {
	var found []Registry
	for _, dir := range index.Upward(p.Dir()) {
		for _, name := range []string{".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "pnpm-workspace.yaml"} {
			found = append(found, registriesIn(files, path.Join(dir, name), registrySetting)...)
		}
	}
	switch p.Kind {
	case yarnKind:
		found = append(found, registriesIn(files, path.Join(p.Dir(), "yarn.lock"), resolvedURL)...)
	case npmKind:
		found = append(found, registriesIn(files, files.First(p.Dir(), "npm-shrinkwrap.json", "package-lock.json"), resolvedURL)...)
	}
	return found
}

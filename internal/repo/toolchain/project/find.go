package project

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
	"github.com/glovebox/glovebox/internal/repo/toolchain/inspect"
)

// maxProjects is how many projects are described. The members of a workspace are not counted.
const maxProjects = 20

var (
	// foreignFolders hold manifests that are never a project of the repository. Each name is in the singular.
	foreignFolders = map[string]string{
		"fixture": "it is test data", "testdata": "it is test data", "snapshot": "it is test data", "mock": "it is test data",
		"example": "it is an example", "sample": "it is an example", "demo": "it is an example", "tutorial": "it is an example",
		"template": "it is a template", "skeleton": "it is a template", "boilerplate": "it is a template",
		"vendor": "it is vendored", "vendored": "it is vendored", "third_party": "it is vendored", "third-party": "it is vendored",
		"thirdparty": "it is vendored", "3rdparty": "it is vendored", "dep": "it is vendored", "bower_component": "it is vendored",
	}
	// sideFolders hold projects that only serve a main one.
	sideFolders = strings.Fields(`doc documentation website site www bench benche benchmark perf performance playground sandbox tool tooling script
		hack ci e2e test spec integration integration-test smoke fuzz android io compat codegen`)
	// helperFolders hold code that is no sign of a project in its language.
	helperFolders = []string{"doc", "script", "test"}
	// sideWord makes a longer name, such as perf-testing, one of a side folder.
	sideWord = regexp.MustCompile(`(^|[-_.])(perf|bench|benchmarks?|e2e|docs?|fuzz|playground)($|[-_.])|[-_]test$`)
	// installedFolders are made by package managers. A folder that is no repository may have them.
	installedFolders = []string{"node_modules", "site-packages", ".venv", ".tox"}
)

// Find returns the projects that hold dir or are under it, in the order in which they must be built.
func Find(files *index.Index, dir string) []Project {
	var main, side []Project
	for _, e := range ecosystems() {
		for _, p := range e.find(files, dir) {
			if p.isSide(files, dir) {
				side = append(side, p)
			} else {
				main = append(main, p)
			}
		}
	}
	if len(main) == 0 {
		main = append(side, pythonWithoutManifest(files, dir)...)
		side = nil
	}
	for _, p := range side {
		files.Skip(p.Manifest, "it only serves the main project")
	}
	return shallowest(files, main)
}

// shallowest keeps the projects that are nearest to the root, up to the limit.
func shallowest(files *index.Index, projects []Project) []Project {
	if len(projects) <= maxProjects {
		return projects
	}
	files.Skip("further projects", fmt.Sprintf("only the %d nearest to the root are described; to work on another, name its folder in `dir`", maxProjects))
	kept := slices.SortedStableFunc(slices.Values(projects), func(a, b Project) int { return byDepth(a.Manifest, b.Manifest) })[:maxProjects]
	return slices.DeleteFunc(projects, func(p Project) bool {
		return !slices.ContainsFunc(kept, func(other Project) bool { return other.Manifest == p.Manifest })
	})
}

func (e ecosystem) find(files *index.Index, dir string) []Project {
	manifests := e.manifests(files)
	slices.SortStableFunc(manifests, byDepth)
	var found []Project
	taken := map[string]bool{}
	for _, manifest := range manifests {
		folder := path.Dir(manifest)
		if taken[folder] || !index.Holds(dir, folder) && !index.Holds(folder, dir) || isForeign(files, manifest, dir) {
			continue
		}
		if e.includes != nil && slices.ContainsFunc(found, func(root Project) bool {
			return index.Holds(root.Dir(), folder) && e.includes(files, root, manifest)
		}) {
			continue
		}
		p, ok := e.read(files, manifest)
		if !ok {
			continue
		}
		p.Manifest = manifest
		p.ecosystem = e
		if index.Holds(folder, dir) {
			found = nil // Of the projects that hold dir, only the nearest counts.
		}
		found = append(found, p)
		taken[folder] = true
		for _, member := range p.Members {
			taken[member] = true
		}
		if len(found) > 5*maxProjects { // That leaves room for side projects.
			break
		}
	}
	return found
}

// isForeign reports whether a manifest lies in a folder of examples or the like, and lists that folder as skipped.
// A folder that the run works in is never foreign.
func isForeign(files *index.Index, manifest, dir string) bool {
	for _, folder := range slices.Backward(index.Upward(path.Dir(manifest))) {
		name := path.Base(folder)
		if index.Holds(folder, dir) {
			continue
		}
		if slices.Contains(installedFolders, name) {
			return true
		}
		why := foreignFolders[singular(name)]
		if words := inspect.Words(name); why == "" && len(words) > 1 && slices.Contains([]string{"fixtures", "examples", "example", "samples"}, words[len(words)-1]) {
			why = foreignFolders[singular(words[len(words)-1])]
		}
		switch {
		case strings.Contains(name, "{{"):
			why = foreignFolders["template"]
		case strings.HasPrefix(name, "."):
			why = "it is a hidden folder"
		}
		if why != "" {
			files.Skip(folder+"/", why)
			return true
		}
	}
	return false
}

// singular turns a name such as __Fixtures__ into fixture.
func singular(name string) string {
	return strings.TrimSuffix(strings.ToLower(strings.Trim(name, "_")), "s")
}

func (p Project) isSide(files *index.Index, dir string) bool {
	if endings := p.ecosystem.sources; endings != nil {
		if !slices.ContainsFunc(files.Under(p.Dir()), func(file string) bool {
			top, _, _ := strings.Cut(index.Relative(p.Dir(), file), "/")
			return slices.Contains(endings, path.Ext(file)) && !slices.Contains(helperFolders, singular(top))
		}) {
			return true
		}
	}
	return slices.ContainsFunc(index.Upward(p.Dir()), func(folder string) bool {
		name := singular(path.Base(folder))
		// .NET keeps its tests in projects of their own.
		isDotNetTest := name == "test" && slices.Contains(projectEndings, path.Ext(p.Manifest))
		return !index.Holds(folder, dir) && (slices.Contains(sideFolders, name) || sideWord.MatchString(name)) && !isDotNetTest
	})
}

// EcosystemsAround names the ecosystems that have a manifest in dir or above it, whether or not that makes a project.
func EcosystemsAround(files *index.Index, dir string) []string {
	var names []string
	for _, e := range ecosystems() {
		if slices.ContainsFunc(e.manifests(files), func(manifest string) bool { return index.Holds(path.Dir(manifest), dir) }) {
			names = append(names, e.name)
		}
	}
	return names
}

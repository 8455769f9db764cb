package project

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
	"github.com/glovebox/glovebox/internal/repo/toolchain/shell"
	"github.com/glovebox/glovebox/internal/repo/toolchain/version"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

const dotnetKind = ".NET"

var (
	targetFrameworks = regexp.MustCompile(`<TargetFrameworks?\b[^>]*>([^<]*)`)
	modernFramework  = regexp.MustCompile(`\bnet(?:coreapp)?(\d+\.\d+)`)
	solutionEndings  = []string{".sln", ".slnx"}
	projectEndings   = []string{".csproj", ".fsproj", ".vbproj"}
)

func withEnding(files []string, endings []string) []string {
	var found []string
	for _, file := range files {
		if slices.Contains(endings, path.Ext(file)) {
			found = append(found, file)
		}
	}
	return found
}

func dotnet() ecosystem {
	return ecosystem{
		name: "nuget",
		manifests: func(files *index.Index) []string {
			if solutions := withEnding(files.Under("."), solutionEndings); len(solutions) > 0 {
				// Of App.sln and App.Benchmarks.sln, the first is the main one.
				slices.SortStableFunc(solutions, func(a, b string) int { return len(a) - len(b) })
				return slices.DeleteFunc(solutions, func(name string) bool {
					return strings.Contains(files.Text(name), ".vcxproj") && !isManaged(files, name)
				})
			}
			return withEnding(files.Under("."), projectEndings)
		},
		read: func(*index.Index, string) (Project, bool) {
			return Project{Kind: dotnetKind, Tools: []string{tools.DotNet}}, true
		},
		includes:   func(*index.Index, Project, string) bool { return true },
		recipe:     dotnetRecipe,
		claims:     dotnetClaims,
		registries: dotnetRegistries,
	}
}

// isManaged reports whether a solution has a .NET project, and not only C++ ones.
func isManaged(files *index.Index, solution string) bool {
	return slices.ContainsFunc(projectEndings, func(ending string) bool { return strings.Contains(files.Text(solution), ending) })
}

// frameworks returns the newest .NET that the project targets with the file that says so, and whether it has several targets.
func frameworks(files *index.Index, p Project) (newest, source string, several bool) {
	for _, name := range withEnding(files.Under(p.Dir()), append([]string{".props"}, projectEndings...)) {
		for _, element := range targetFrameworks.FindAllStringSubmatch(files.Code(name), -1) {
			several = several || strings.Contains(element[1], ";")
			for _, framework := range modernFramework.FindAllStringSubmatch(element[1], -1) {
				if newest == "" || version.Before(newest, framework[1]) {
					newest = framework[1]
					source = name
				}
			}
		}
	}
	return newest, source, several
}

func dotnetRecipe(c Context) Recipe {
	name := shell.QuotePath(path.Base(c.Manifest))
	r := Recipe{Install: []string{"dotnet restore " + name}}
	test := "dotnet test " + name
	if newest, _, several := frameworks(c.files, c.Project); several && newest != "" { // The sandbox has one runtime.
		test += " --framework net" + newest
	}
	r.testWith(test)
	return r
}

func dotnetClaims(files *index.Index, p Project) []Claim {
	name := files.Nearest(p.Dir(), "global.json")
	var global struct {
		SDK struct{ Version, RollForward string }
	}
	files.JSON(name, &global)
	sdk := pin(name, tools.DotNet, global.SDK.Version)
	switch strings.ToLower(strings.TrimSpace(global.SDK.RollForward)) {
	case "major", "latestmajor":
		sdk = minimum(name, tools.DotNet, version.Prefix(global.SDK.Version, 2))
	case "feature", "latestfeature", "minor", "latestminor":
		sdk = pin(name, tools.DotNet, version.Prefix(global.SDK.Version, 2))
	case "", "patch", "latestpatch", "disable":
	default:
		files.Skip("`rollForward` in "+name, fmt.Sprintf("%.60q is not one of its values", global.SDK.RollForward))
	}
	// A later SDK builds for an earlier framework, but has no runtime for its tests.
	newest, source, _ := frameworks(files, p)
	return []Claim{sdk, bound(source, tools.DotNet, newest)}
}

func dotnetRegistries(files *index.Index, p Project) []Registry {
	name := files.Nearest(p.Dir(), "nuget.config", "NuGet.config", "NuGet.Config")
	var config struct {
		Sources []struct {
			URL string `xml:"value,attr"`
		} `xml:"packageSources>add"`
	}
	files.XML(name, &config)
	var found []Registry
	for _, source := range config.Sources {
		if !strings.Contains(source.URL, "://api.nuget.org/") { // The ecosystem's name stands for that one.
			found = append(found, Registry{URL: source.URL, Source: name})
		}
	}
	return found
}

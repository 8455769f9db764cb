package project

import (
	"path"
	"regexp"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
	"github.com/glovebox/glovebox/internal/repo/toolchain/version"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

const (
	mavenKind  = "Maven"
	gradleKind = "Gradle"
)

var (
	gradleBuilds    = []string{"build.gradle.kts", "build.gradle"}
	gradleToolchain = regexp.MustCompile(`(?:JavaLanguageVersion\.of|jvmToolchain)\(\s*["']?(\d+)`)
	gradleLevel     = regexp.MustCompile(`(?:VERSION_(?:1_)?|sourceCompatibility\s*=\s*["']?(?:1\.)?)(\d+)`)
	gradleRegistry  = regexp.MustCompile(`\bmaven\s*[({]\s*(?:url\s*=?\s*)?(?:uri\()?["']((?i:https?)://[^"'\s]+)`)
	mavenLevel      = regexp.MustCompile(`<(?:maven\.compiler\.(?:release|source)|java\.version|release|source)>\s*(\d[\d.]*)`)
	wrapperRelease  = regexp.MustCompile(`(?m)^\s*distributionUrl\s*=.*/(?:gradle|apache-maven)-(\d+(?:\.\d+)+)`)
)

type pom struct {
	Repositories       []string `xml:"repositories>repository>url"`
	PluginRepositories []string `xml:"pluginRepositories>pluginRepository>url"`
}

func java() ecosystem {
	return ecosystem{
		name:      "maven",
		manifests: named("pom.xml", "settings.gradle.kts", "settings.gradle", "build.gradle.kts", "build.gradle"),
		read: func(files *index.Index, name string) (Project, bool) {
			if path.Base(name) == "pom.xml" {
				return Project{Kind: mavenKind, Tools: []string{tools.Java, tools.Maven}}, files.XML(name, &pom{})
			}
			return Project{Kind: gradleKind, Tools: []string{tools.Java, tools.Gradle}}, true
		},
		includes: func(files *index.Index, root Project, _ string) bool {
			return root.Kind == gradleKind || strings.Contains(files.Code(root.Manifest), "<module>")
		},
		recipe:     javaRecipe,
		claims:     javaClaims,
		registries: javaRegistries,
	}
}

// javaRecipe does without the wrappers, which download from hosts that are no package registries.
func javaRecipe(c Context) Recipe {
	if c.Kind == gradleKind {
		return Recipe{Verify: []string{"gradle --no-daemon test"}, Test: []string{"gradle --no-daemon --no-build-cache cleanTest test"}}
	}
	var r Recipe
	r.testWith("mvn --batch-mode test")
	return r
}

func javaClaims(files *index.Index, p Project) []Claim {
	if p.Kind == mavenKind {
		wrapper := path.Join(p.Dir(), ".mvn/wrapper/maven-wrapper.properties")
		return []Claim{
			pin(wrapper, tools.Maven, firstGroup(wrapperRelease, files.Text(wrapper))),
			minimum(p.Manifest, tools.Java, firstGroup(mavenLevel, files.Code(p.Manifest))),
		}
	}
	wrapper := path.Join(p.Dir(), "gradle/wrapper/gradle-wrapper.properties")
	gradle := firstGroup(wrapperRelease, files.Text(wrapper))
	claims := []Claim{pin(wrapper, tools.Gradle, gradle)}
	for _, build := range files.Glob(p.Dir(), append([]string{"app/build.gradle*", "lib/build.gradle*"}, gradleBuilds...)...) {
		// Gradle 9 needs Java 17 to start, whatever it compiles for.
		toolchain := firstGroup(gradleToolchain, files.Code(build))
		if !version.Before(toolchain, "17") || version.Before(gradle, "9") {
			claims = append(claims, pin(build, tools.Java, toolchain))
		}
		claims = append(claims, minimum(build, tools.Java, firstGroup(gradleLevel, files.Code(build))))
	}
	return append(claims, bound(wrapper, tools.Java, version.NewestJavaFor(gradle)))
}

func javaRegistries(files *index.Index, p Project) []Registry {
	var found []Registry
	if p.Kind == mavenKind {
		var manifest pom
		files.XML(p.Manifest, &manifest)
		for _, address := range append(manifest.Repositories, manifest.PluginRepositories...) {
			found = append(found, Registry{URL: address, Source: p.Manifest})
		}
		return found
	}
	for _, name := range files.Glob(p.Dir(), "build.gradle*", "settings.gradle*") {
		for _, match := range gradleRegistry.FindAllStringSubmatch(files.Code(name), -1) {
			found = append(found, Registry{URL: match[1], Source: name})
		}
	}
	return found
}

package image

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"path"
	"regexp"
)

// toolchain is one that the runner image lacks, and how to tell that a project needs it.
type toolchain struct {
	name      string
	manifests []string
	versions  []versionSource // the first that matches wins
	fallback  string          // the version when none is stated
	prefix    string          // the image, up to its version
}

// versionSource is a file and a pattern whose group is a version that the official image has a tag for.
type versionSource struct{ file, pattern string }

func toolchains() []toolchain {
	const minor = `(\d+\.\d+)`
	java := []versionSource{
		{".java-version", `^\s*(?:[a-z]+-)?(?:1\.)?(\d+)`},
		{".tool-versions", `(?m)^java\s+(?:[a-z]+-)*(\d+)`},
		{"pom.xml", `<(?:maven\.compiler\.release|java\.version|maven\.compiler\.source|release)>\s*(?:1\.)?(\d+)`},
		{"build.gradle.kts", `(?:JavaLanguageVersion\.of\(|jvmToolchain\(|VERSION_(?:1_)?)(\d+)`},
		{"build.gradle", `(?:JavaLanguageVersion\.of\(|jvmToolchain\(|VERSION_(?:1_)?)(\d+)`},
	}
	return []toolchain{
		{name: "go", manifests: []string{"go.work", "go.mod"}, fallback: "1", prefix: "golang:", versions: []versionSource{
			{".go-version", minor}, {".tool-versions", `(?m)^go(?:lang)?\s+` + minor},
			{"go.work", `(?m)^\s*toolchain\s+go` + minor}, {"go.work", `(?m)^\s*go\s+` + minor},
			{"go.mod", `(?m)^\s*toolchain\s+go` + minor}, {"go.mod", `(?m)^\s*go\s+` + minor},
		}},
		{name: "rust", manifests: []string{"Cargo.toml"}, fallback: "1", prefix: "rust:", versions: []versionSource{
			{"rust-toolchain.toml", `channel\s*=\s*["'](\d+\.\d+(?:\.\d+)?)`}, {"rust-toolchain", `(\d+\.\d+(?:\.\d+)?)`},
			{".tool-versions", `(?m)^rust\s+(\d+\.\d+(?:\.\d+)?)`},
		}},
		{name: "maven", manifests: []string{"pom.xml"}, fallback: "21", prefix: "maven:3-eclipse-temurin-", versions: java},
		{name: "gradle", manifests: []string{"build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle"}, fallback: "21", prefix: "gradle:jdk", versions: java},
		{name: "ruby", manifests: []string{"Gemfile"}, fallback: "3", prefix: "ruby:", versions: []versionSource{
			{".ruby-version", `(\d+\.\d+(?:\.\d+)?)`}, {".tool-versions", `(?m)^ruby\s+(\d+\.\d+(?:\.\d+)?)`},
			{"Gemfile", `(?m)^\s*ruby\s+["'](\d+\.\d+\.\d+)["']`},
		}},
	}
}

// Choice is what `image: auto` picked. The zero value is the plain runner.
type Choice struct {
	Image     string
	Manifest  string // the file that called for it
	toolchain string
}

// Detect picks the official image for the project in the first of dirs that
// has a manifest of a toolchain that the runner lacks.
func Detect(repo fs.FS, dirs ...string) Choice {
	for _, dir := range dirs {
		for _, t := range toolchains() {
			for _, manifest := range t.manifests {
				if _, err := fs.Stat(repo, path.Join(dir, manifest)); err == nil {
					version := cmp.Or(t.version(repo, dirs), t.fallback)
					return Choice{Image: t.prefix + version, Manifest: path.Join(dir, manifest), toolchain: t.name}
				}
			}
		}
	}
	return Choice{}
}

func (t toolchain) version(repo fs.FS, dirs []string) string {
	for _, dir := range dirs {
		for _, source := range t.versions {
			content, _ := fs.ReadFile(repo, path.Join(dir, source.file)) // most are absent
			content = bytes.TrimPrefix(content, []byte("\uFEFF"))
			if match := regexp.MustCompile(source.pattern).FindSubmatch(content); match != nil {
				return string(match[1])
			}
		}
	}
	return ""
}

// Prefer returns the image to use for a choice. That is the official one, unless the
// engine lacks it and another is configured for the toolchain.
func (s Store) Prefer(ctx context.Context, choice Choice) (string, error) {
	bases, err := configuredBases()
	if err != nil {
		return "", err
	}
	if _, found, err := s.find(ctx, choice.Image); found || err != nil {
		return choice.Image, err
	}
	return cmp.Or(bases[choice.toolchain], choice.Image), nil
}

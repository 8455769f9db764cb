package image

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestDetect(t *testing.T) {
	t.Parallel()
	type files = map[string]string
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"the runner will do": {files{"package.json": "{}", "pyproject.toml": "", "elsewhere/go.mod": ""}, ""},
		"go":                 {files{"go.mod": "module a\n\ngo 1.24.3\n"}, "golang:1.24"},
		"go toolchain":       {files{"go.mod": "module a\ngo 1.22\ntoolchain go1.25.1\n"}, "golang:1.25"},
		"go.work":            {files{"go.work": "go 1.25\n", "go.mod": "go 1.22\n"}, "golang:1.25"},
		"go unstated":        {files{"go.mod": "module a\n"}, "golang:1"},
		"asdf":               {files{"go.mod": "go 1.22\n", ".tool-versions": "golang 1.26.0\nnodejs 22\n"}, "golang:1.26"},
		"rust":               {files{"Cargo.toml": "", "rust-toolchain.toml": "[toolchain]\nchannel = \"1.85.1\"\n"}, "rust:1.85.1"},
		"rust stable":        {files{"Cargo.toml": "", "rust-toolchain.toml": "channel = \"stable\"\n"}, "rust:1"},
		"maven":              {files{"pom.xml": "<java.version>\n17</java.version>"}, "maven:3-eclipse-temurin-17"},
		"java 1.8":           {files{"pom.xml": "", ".java-version": "1.8\n"}, "maven:3-eclipse-temurin-8"},
		"gradle":             {files{"build.gradle.kts": "kotlin { jvmToolchain(17) }\n"}, "gradle:jdk17"},
		"ruby":               {files{"Gemfile": "", ".ruby-version": "ruby-3.3.5\n"}, "ruby:3.3.5"},
		"Gemfile":            {files{"Gemfile": "ruby '3.2.1'\n"}, "ruby:3.2.1"},
		"dir before the top": {files{"go.mod": "", "api/Gemfile": "", ".ruby-version": "3.4\n"}, "ruby:3.4"},
	} {
		for saved, save := range map[string]func(string) string{
			"clean": func(text string) string { return text },
			"CRLF":  strings.NewReplacer("\n", "\r\n").Replace,
			"BOM":   func(text string) string { return "\uFEFF" + text },
		} {
			repo := fstest.MapFS{}
			for path, text := range c.files {
				repo[path] = &fstest.MapFile{Data: []byte(save(text))}
			}
			got := Detect(repo, "api", ".")
			if got.Image != c.want || (repo[got.Manifest] == nil) != (c.want == "") {
				t.Errorf("%s, %s: got %+v, want %q", name, saved, got, c.want)
			}
		}
	}
}

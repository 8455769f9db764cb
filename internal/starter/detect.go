package starter

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// commands is how to install and test a project. Each is plain YAML that needs no quotes.
type commands struct {
	Setup, Verify []string
	Hosts         []string // what they download from, besides the package registries
}

// detect gathers the commands of every toolchain that has a manifest at the root.
func detect(repo fs.FS) (commands, error) {
	p := &project{files: repo}
	var all commands
	for _, toolchain := range []func(*project) commands{node, python, compiled} {
		found := toolchain(p)
		all.Setup = append(all.Setup, found.Setup...)
		all.Verify = append(all.Verify, found.Verify...)
		all.Hosts = append(all.Hosts, found.Hosts...)
	}
	// A test target may need tools or services that the sandbox lacks, so it is the last resort.
	if len(all.Verify) == 0 && p.mentions(makeTest, "GNUmakefile", "Makefile", "makefile") {
		all.Verify = []string{"make test"}
	}
	return all, p.err
}

var (
	makeTest = regexp.MustCompile(`(?m)^([\w.-]+ +)*test( +[\w.-]+)* *::?([^:=]|$)`)
	rakeTest = regexp.MustCompile(`TestTask|task\W+test\b|load_tasks`)
)

// compiled covers the toolchains that the runner lacks. A sandbox has one image,
// so only the first that is found counts.
func compiled(p *project) commands {
	switch {
	case p.has("go.mod"):
		return commands{Setup: []string{"go mod download"}, Verify: []string{"go vet ./...", "go test ./..."}}
	case p.has("Cargo.toml"):
		return commands{Setup: []string{"cargo fetch"}, Verify: []string{"cargo test"}}
	case p.has("pom.xml"):
		return commands{Verify: []string{"mvn --batch-mode test"}}
	case p.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
		return gradle(p)
	case p.has("Gemfile"):
		return ruby(p)
	}
	return commands{}
}

func gradle(p *project) commands {
	if !p.has("gradlew") {
		return commands{Verify: []string{"gradle --no-daemon test"}, Hosts: []string{"gradle.org"}}
	}
	// The wrapper's download is redirected to a GitHub release.
	return commands{
		Verify: []string{"sh ./gradlew --no-daemon test"},
		Hosts:  []string{"gradle.org", "github.com", "githubusercontent.com"},
	}
}

func ruby(p *project) commands {
	c := commands{Setup: []string{"bundle install"}}
	switch {
	case p.has(".rspec", "spec/spec_helper.rb"):
		c.Verify = []string{"bundle exec rspec"}
	case p.mentions(rakeTest, "Rakefile"):
		c.Verify = []string{"bundle exec rake test"}
	}
	return c
}

// project reads a repository, and keeps the first error other than a missing file.
type project struct {
	files fs.FS
	err   error
}

// has reports whether any of the globs matches.
func (p *project) has(globs ...string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matches, _ := fs.Glob(p.files, glob) // it fails only for a malformed glob
		return len(matches) > 0
	})
}

// mentions reports whether any of the files matches pattern.
func (p *project) mentions(pattern *regexp.Regexp, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return pattern.Match(p.read(name)) })
}

// read returns a file's text, or nothing if there is no such file.
func (p *project) read(name string) []byte {
	const limit = 8 << 20
	file, err := p.files.Open(name)
	if err != nil {
		p.fail(name, err)
		return nil
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit+1))
	if len(text) > limit {
		err = fmt.Errorf("it is larger than %d MiB: write the settings by hand", limit>>20)
	}
	p.fail(name, err)
	return text
}

func (p *project) fail(name string, err error) {
	if p.err == nil && err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.err = fmt.Errorf("reading %s: %w", name, err)
	}
}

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

	// For the ready tasks.
	Update []string // they move dependencies on, within the ranges that the project allows
	Lint   []string // they change nothing, and fail on a finding
	Test   []string // they run the tests again even if nothing has changed
}

func (c *commands) add(more commands) {
	c.Setup = append(c.Setup, more.Setup...)
	c.Verify = append(c.Verify, more.Verify...)
	c.Hosts = append(c.Hosts, more.Hosts...)
	c.Update = append(c.Update, more.Update...)
	c.Lint = append(c.Lint, more.Lint...)
	c.Test = append(c.Test, more.Test...)
}

// tested makes a command that caches no results both the check and the test.
func (c commands) tested(command string) commands {
	c.Verify, c.Test = append(c.Verify, command), append(c.Test, command)
	return c
}

// detect gathers the commands of every toolchain that has a manifest at the root.
func detect(repo fs.FS) (commands, error) {
	p := &project{files: repo}
	var all commands
	for _, toolchain := range []func(*project) commands{node, python, compiled} {
		all.add(toolchain(p))
	}
	// A test target may need tools or services that the sandbox lacks, so it is the last resort.
	if len(all.Verify) == 0 && p.mentions(makeTest, "GNUmakefile", "Makefile", "makefile") {
		all = all.tested("make test")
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
		return commands{
			Setup: []string{"go mod download"}, Verify: []string{"go vet ./...", "go test ./..."},
			Update: []string{"go get -u -t ./...", "go mod tidy"}, Lint: []string{"go vet ./..."}, Test: []string{"go test -count=1 -shuffle=on ./..."},
		}
	case p.has("Cargo.toml"):
		return commands{
			Setup: []string{"cargo fetch"}, Update: p.ifHas("Cargo.lock", "cargo update"),
			Lint: []string{"RUSTFLAGS=-Dwarnings cargo check --all-targets"}, // the official image has no clippy
		}.tested("cargo test")
	case p.has("pom.xml"):
		return commands{}.tested("mvn --batch-mode test")
	case p.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
		return gradle(p)
	case p.has("Gemfile"):
		return ruby(p)
	}
	return commands{}
}

func gradle(p *project) commands {
	program, hosts := "gradle", []string{"gradle.org"}
	if p.has("gradlew") { // its download is redirected to a GitHub release
		program, hosts = "sh ./gradlew", append(hosts, "github.com", "githubusercontent.com")
	}
	return commands{
		Verify: []string{program + " --no-daemon test"}, Hosts: hosts,
		Test: []string{program + " --no-daemon --no-build-cache cleanTest test"},
	}
}

func ruby(p *project) commands {
	c := commands{
		Setup:  []string{"bundle install"},
		Update: p.ifHas("Gemfile.lock", "bundle update --all --minor --strict"), Lint: p.ifHas(".rubocop.yml", "bundle exec rubocop"),
	}
	switch {
	case p.has(".rspec", "spec/spec_helper.rb"):
		return c.tested("bundle exec rspec")
	case p.mentions(rakeTest, "Rakefile"):
		return c.tested("bundle exec rake test")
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

// ifHas returns the command if the repository has the file.
func (p *project) ifHas(file, command string) []string {
	if !p.has(file) {
		return nil
	}
	return []string{command}
}

// mentions reports whether any of the files matches pattern.
func (p *project) mentions(pattern *regexp.Regexp, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return pattern.Match(p.read(name)) })
}

// read returns a file's text, or nothing if there is no such file.
func (p *project) read(name string) []byte {
	const limit = 32 << 20 // a large project's lock file has a few MiB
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

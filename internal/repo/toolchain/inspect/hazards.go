package inspect

import (
	"regexp"
	"slices"
	"strings"
)

const (
	needsBrowser = "it needs a browser"
	downloads    = "it downloads from outside the package registries"
	audits       = "it is an audit, which asks a service and can fail with no change"
	rewrites     = "it rewrites the files that it checks"
	neverEnds    = "it watches or serves, and never ends"
)

var (
	// obstacles has the reason why each of these programs cannot pass in a sandbox.
	obstacles = table(map[string]string{
		"it needs Docker":                           "docker docker-compose podman kind minikube act",
		"it needs root":                             "sudo su systemctl service",
		"it reports to a coverage service":          "codecov coveralls goveralls codacy-coverage cc-test-reporter sonar-scanner php-coveralls",
		"it installs toolchains of its own":         "tox nox hatch rustup nvm conda mise asdf",
		"it needs a runtime that the sandbox lacks": "deno",
		needsBrowser:                                "playwright cypress karma wdio testcafe web-test-runner wtr xvfb-run nightwatch protractor testem airtap zuul playwright-test test-storybook",
		downloads:                                   "curl wget pre-commit",
		audits:                                      "govulncheck snyk pip-audit audit-ci bundler-audit bundle-audit osv-scanner",
		neverEnds:                                   "nodemon webpack-dev-server",
	})
	publishers = strings.Fields(`semantic-release release-it np goreleaser twine gh gh-pages vercel netlify firebase surge aws gcloud az kubectl
		helm terraform pulumi serverless sls flyctl heroku ssh scp rsync chromatic bumpp changelogen standard-version vsce ovsx pkg-pr-new`)

	// publishingWord is an argument such as deploy, release:perform or publishToSonatype.
	publishingWord = regexp.MustCompile(`^(?:[\w.-]*:)*(?:publish|unpublish|deploy|release|push|login|adduser|upload|jib)(?:$|[:A-Z])`)
	nameWord       = regexp.MustCompile(`[A-Z]?[a-z0-9]+|[A-Z]+`)

	nameRoles = table(map[Role]string{
		Test:  "test tests spec specs unit unittest unittests coverage cover cov jest vitest mocha pytest phpunit rspec",
		Lint:  "lint eslint prettier format fmt style typecheck types type typings tsc typescript tsd vet",
		Build: "build compile bundle codegen generate prepack prepare bootstrap",
	})
	nameObstacles = table(map[string]string{
		"it is a benchmark or a fuzzer":                       "bench benchmark benchmarks perf fuzz",
		"end-to-end tests mostly need a browser or a service": "e2e",
		needsBrowser: "browser browsers sauce saucelabs browserstack",
		audits:       "audit vulncheck",
		neverEnds:    "watch",
	})
	publishingNames = strings.Fields("publish prepublish postpublish deploy predeploy release prerelease push login upload ship")
)

// Words splits a name such as test:unit or buildDocs into words in lower case.
func Words(name string) []string {
	words := nameWord.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// NamesPublishing reports whether the name of a step, script or target says that it publishes.
func NamesPublishing(name string) bool {
	return slices.ContainsFunc(Words(name), func(word string) bool { return slices.Contains(publishingNames, word) })
}

// roleOfName returns what the name of a script or target says that it is for. test:lint is a linter, and build:test a build.
func roleOfName(name string) Role {
	role := Nothing
	for _, word := range Words(name) {
		if role == Nothing || role == Test && nameRoles[word] != Nothing {
			role = nameRoles[word]
		}
	}
	if role == Nothing && strings.HasPrefix(name, "check") {
		return Lint
	}
	return role
}

func (w *walk) judgeName(name string, s scope) {
	if NamesPublishing(name) {
		w.refusePublishing(name)
	}
	for _, word := range Words(name) {
		w.object(s, nameObstacles[word])
	}
}

func (w *walk) judgeProgram(program string, args []string, s scope) {
	if slices.Contains(publishers, program) {
		w.refusePublishing(program)
	}
	// A test runner's or linter's arguments are names of tests and files.
	if programRoles[program] == Nothing {
		words := operands(args, "-c", "--configuration", "--profile", "-run")
		if i := slices.IndexFunc(words, publishingWord.MatchString); i >= 0 {
			w.refusePublishing(program + " " + words[i])
		}
		if hasFlag(args, "--push", "--publish", "--deploy") && program != "pipenv" {
			w.refusePublishing(program)
		}
	}
	w.object(s, obstacles[program])
	w.object(s, obstacleInArguments(program, args))
}

func obstacleInArguments(program string, args []string) string {
	command := first(operands(args))
	switch {
	case hasFlag(args, "--watch", "--watchAll"), command == "watch", program == "tsc" && hasFlag(args, "-w"):
		return neverEnds
	case hasFlag(args, "--fix", "--write", "--apply", "--autocorrect", "--auto-correct", "--updateSnapshot"),
		slices.Contains([]string{"gofmt", "prettier"}, program) && hasFlag(args, "-w"),
		slices.Contains([]string{"jest", "vitest"}, program) && hasFlag(args, "-u", "--update"),
		program == "go" && command == "fmt",
		isFormatter(program, command) && !hasFlag(args, "--check", "--check-only", "--diff", "--verify-no-changes"):
		return rewrites
	case command == "audit":
		return audits
	case hasFlag(args, "--browser", "--browsers", "--browser.enabled"), program == "ng" && command == "test",
		(program == "rails" || program == "rake") && slices.Contains(args, "test:system"),
		strings.Contains(flagValue(args, "--project"), "browser"):
		return needsBrowser
	case program == "git" && slices.Contains([]string{"clone", "fetch", "pull", "submodule"}, command),
		program == "pip" && slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "://") }):
		return downloads
	case program == "git" && (command == "diff" || command == "diff-index") && hasFlag(args, "--exit-code", "--quiet"),
		program == "git" && command == "status" && hasFlag(args, "-s", "--short", "--porcelain"):
		return "it fails on any change that is not committed"
	case slices.Contains([]string{"php", "phpunit", "simple-phpunit", "pest", "paratest"}, program) && slices.ContainsFunc(args, isCoverageOption):
		return "it measures coverage, which needs Xdebug or PCOV"
	case program == "go" && hasFlag(args, "-fuzz", "-bench"):
		return nameObstacles["bench"]
	case program == "cargo" && (strings.HasPrefix(command, "+") || hasFlag(args, "--target", "-Z")):
		return "it needs another Rust toolchain or target"
	}
	return ""
}

func isCoverageOption(arg string) bool { return strings.HasPrefix(arg, "--coverage") }

func isFormatter(program, command string) bool {
	return slices.Contains([]string{"black", "isort", "oxfmt"}, program) || slices.Contains([]string{"cargo fmt", "ruff format", "dotnet format"}, program+" "+command)
}

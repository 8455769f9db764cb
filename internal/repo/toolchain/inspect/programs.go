package inspect

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/shell"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

var pythonName = regexp.MustCompile(`^(python|pip)[\d.]+$`)

// table turns lists of words into a map from each word to its list's key.
func table[V comparable](lists map[V]string) map[string]V {
	byWord := map[string]V{}
	for value, list := range lists {
		for word := range strings.FieldsSeq(list) {
			byWord[word] = value
		}
	}
	return byWord
}

var (
	// basicPrograms are in every sandbox, and start no other program.
	basicPrograms = table(map[Role]string{
		Nothing: `echo printf ls cat pwd which type true false : set unset shift exit return read test [ sleep date uname id whoami printenv
			nproc df du head tail wc sort uniq tr cut grep egrep basename dirname realpath readlink tee diff cmp wait ulimit umask shopt
			break continue getopts seq expr tput mktemp stat md5sum sha1sum sha256sum sha512sum`,
		Prepare: "mkdir cp touch chmod ln",
		Other:   "rm rmdir mv sed awk tar gzip gunzip install",
	})
	// systemPrograms are in every sandbox too.
	systemPrograms = strings.Fields("sh bash source . eval make git gcc g++ cc c++ ar find xargs env time timeout nice exec command trap kill")

	// binstubs are the files with which a Ruby project starts the programs of its gems.
	binstubs = strings.Fields("bin/rails bin/rspec bin/rubocop")

	// toolOf has the tool that brings each program.
	toolOf = table(map[string]string{
		tools.Node: "node npm npx corepack", tools.PNPM: "pnpm pnpx", tools.Yarn: "yarn", tools.Bun: "bun bunx",
		tools.Python: "python pip pipenv pytest py.test coverage mypy ruff flake8 black isort pylint", tools.UV: "uv uvx", tools.Poetry: "poetry",
		tools.Go: "go gofmt", tools.Rust: "cargo rustc", tools.Java: "java javac", tools.Maven: "mvn mvnw", tools.Gradle: "gradle gradlew",
		tools.Ruby: "ruby bundle gem rake", tools.PHP: "php", tools.Composer: "composer", tools.DotNet: "dotnet",
	})

	// programRoles has the programs that do the same whatever their arguments.
	programRoles = table(map[Role]string{
		Test: `jest vitest mocha _mocha ava tap tape uvu jasmine borp lab qunit pytest py.test unittest rspec phpunit pest paratest simple-phpunit
			tox nox karma`,
		Lint: `eslint prettier biome oxlint oxfmt standard xo stylelint tsd tstyche publint attw knip mypy ruff flake8 black isort pylint
			gofmt rubocop standardrb phpstan psalm phpcs`,
		Build: "tsc tsup tsdown rollup webpack esbuild unbuild babel node-gyp",
	})

	// commandRoles has the subcommands of the toolchains. One that is not here is a plug-in, which the sandbox lacks.
	commandRoles = map[string]map[string]Role{
		"go":       table(map[Role]string{Test: "test", Lint: "vet", Build: "build", Install: "mod get install work", Nothing: "env list clean", Other: "run tool generate fmt"}),
		"cargo":    table(map[Role]string{Test: "test t", Lint: "clippy fmt check", Build: "build b", Install: "fetch", Nothing: "tree clean metadata", Other: "run doc update bench package"}),
		"dotnet":   table(map[Role]string{Test: "test", Lint: "format", Build: "build", Install: "restore tool", Nothing: "clean", Other: "run pack"}),
		"pip":      table(map[Role]string{Install: "install", Nothing: "list freeze show check config cache", Other: "uninstall"}),
		"uv":       table(map[Role]string{Install: "sync", Nothing: "python venv cache tree", Other: "pip lock build tool add"}),
		"poetry":   table(map[Role]string{Install: "install sync", Nothing: "config env show self", Other: "check lock build add"}),
		"pipenv":   table(map[Role]string{Install: "install sync"}),
		"bundle":   table(map[Role]string{Install: "install update", Nothing: "config list"}),
		"composer": table(map[Role]string{Install: "install update", Nothing: "config validate show", Other: "require remove dump-autoload"}),
		"corepack": table(map[Role]string{Nothing: "enable prepare install use"}),
	}
	javaTest = regexp.MustCompile(`(^|:)(test|check|build|verify|package|install|\w+Tests?)$`)
)

// languageOf returns the toolchain that a program belongs to, or "".
func languageOf(program string) string {
	tool, _ := tools.Find(toolOf[program])
	return cmp.Or(tool.RunsOn, tool.Name)
}

// languageOfFolder returns the toolchain whose dependencies install programs at such a path.
func languageOfFolder(word string) string {
	switch {
	case strings.Contains(word, "node_modules/"):
		return tools.Node
	case strings.Contains(word, "vendor/bin/"):
		return tools.PHP
	}
	return ""
}

// checkPresence objects to a program that the sandbox will not have.
func (w *walk) checkPresence(program string, call shell.Call, s scope) {
	word := call.Args[0]
	switch tool := toolOf[program]; {
	case strings.Contains(word, shell.Unknown):
		w.object(scope{}, "it runs a program whose name is worked out as it runs")
	case (program == "mvnw" || program == "gradlew") && s.depth > 0:
		w.object(s, program+" downloads from a host that is not a package registry")
	case tool == tools.Python && s.language == "" && strings.Contains(word, "/"):
		w.object(s, "it uses a virtual environment of its own")
	case slices.Contains(w.tools, tool) || slices.Contains(systemPrograms, program):
	case tool == "" && (s.language != "" || languageOfFolder(word) != ""):
	case tool == "" && strings.Contains(word, "/") && w.files.Has(shell.Join(call.Dir, word)):
	case s.inMakefile && strings.HasPrefix(word, "./") && len(w.tools) == 0: // A C project runs what it has just built.
	case tool != "" && s.language == tools.Node && w.nodePackage(call.Dir).DependsOn(program):
	default: // The image, a package or the set-up could still bring it.
		w.object(s, cmp.Or(obstacles[program], "it needs "+program+", which the sandbox may lack"))
	}
}

// classify records the role of a program that runs no script that can be followed.
func (w *walk) classify(program string, call shell.Call, s scope) {
	args := call.Args[1:]
	words := operands(args, "-C", "--manifest-path")
	language := cmp.Or(languageOf(program), languageOfFolder(call.Args[0]), s.language)
	dir := call.Dir
	role := Other
	switch {
	case program == "command": // It only looks for a program, or it would have been unwrapped.
		role = Nothing
	case program == "tsc" && hasFlag(args, "--noEmit"):
		role = Lint
	case programRoles[program] != Nothing:
		role = programRoles[program]
	case program == "git" && first(words) == "config" && len(words) == 3 && strings.HasPrefix(words[1], "user."):
		role = Prepare // Tests that commit need a name and an address.
	case program == "git" && slices.Contains([]string{"config", "log", "status", "rev-parse", "describe", "ls-files"}, first(words)):
		role = Nothing
	case (program == "pip" || program == "pipx") && onlyInstallsTools(words):
		role = Nothing
	case commandRoles[program] != nil && len(words) > 0:
		var known bool
		if role, known = commandRoles[program][words[0]]; !known {
			role = Other
			w.object(s, "it needs `"+program+" "+words[0]+"`, which the sandbox lacks")
		}
		dir = shell.Join(dir, cmp.Or(flagValue(args, "-C"), path.Dir(flagValue(args, "--manifest-path"))))
	case language == tools.Java && program != "java":
		role = javaRole(args)
		dir = shell.Join(dir, cmp.Or(flagValue(args, "-p", "--project-dir"), strings.TrimSuffix(flagValue(args, "-f", "--file"), "pom.xml")))
	case program == "rake" && len(words) == 0, program == "node" && hasFlag(args, "--test"):
		role = Test
	case program == "rake" || program == "rails":
		for _, task := range words {
			role = max(role, roleOfName(task))
		}
	case slices.Contains([]string{"node", "tsx", "ts-node", "zx", "python", "ruby", "php"}, program) && len(words) > 0:
		role = w.sourceFile(dir, words, s)
		if args[0] == "-c" && program == "python" { // The words of its code are no name.
			role = Other
		}
	}
	w.act(language, dir, role)
}

// onlyInstallsTools reports whether pip is only asked for package managers, which the sandbox has.
func onlyInstallsTools(words []string) bool {
	return len(words) > 1 && words[0] == "install" && !slices.ContainsFunc(words[1:], func(word string) bool {
		name, _, _ := strings.Cut(word, "=")
		return name != "pip" && name != "uv" && name != "poetry"
	})
}

func javaRole(args []string) Role {
	skipsTests := hasFlag(args, "-DskipTests", "-Dmaven.test.skip") || flagValue(args, "-x") == "test"
	if !skipsTests && slices.ContainsFunc(operands(args, "-x"), javaTest.MatchString) {
		return Test
	}
	return Other
}

// wrappers start the program that follows their own options. Each has the options that take a value.
var wrappers = map[string][]string{
	"env": {"-u"}, "time": nil, "nice": {"-n"}, "exec": nil, "xargs": {"-n", "-I", "-P", "-L"}, "timeout": {"-s", "-k"},
	"cross-env": nil, "dotenv": {"-e", "-c", "-v"}, "npx": {"-p", "--package"}, "pnpx": nil, "bunx": nil,
	"uvx": {"--from", "--with", "--python", "-p"},
	"nyc": {"--reporter", "-r", "--require", "-x", "--exclude"}, "c8": {"--reporter", "-r", "-x", "--exclude", "--lines"},
	"bundle exec": nil, "poetry run": nil, "pipenv run": nil, "composer exec": nil, "coverage run": {"--source", "--rcfile"}, "python -m": nil,
	"uv run": {"--with", "--group", "--extra", "--python", "-p", "--only-group", "--package", "--directory", "--project", "--env-file"},
}

var assignment = regexp.MustCompile(`^(\w+=|\d+[smh]?$)`)

// unwrap returns the command that a program such as npx or `bundle exec` starts, and the toolchain whose programs it finds.
func unwrap(program string, args []string) (inner []string, language string, found bool) {
	if (program == "corepack" && toolOf[first(args)] != "") || (program == "command" && !hasFlag(args, "-v", "-V")) {
		return args, "", true
	}
	withValue, found := wrappers[program]
	if !found && len(args) > 0 {
		withValue, found = wrappers[program+" "+args[0]]
		args = args[1:]
	}
	if !found {
		return nil, "", false
	}
	return afterOptions(args, withValue...), languageOf(program), true
}

// afterOptions returns the arguments from the first one on that is no option, assignment or duration.
func afterOptions(args []string, withValue ...string) []string {
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || assignment.MatchString(args[0])) {
		if slices.Contains(withValue, args[0]) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// systemPackages reports whether a call is one of a system package manager, and records what apt installs.
func (w *walk) systemPackages(program string, call shell.Call, s scope) bool {
	args := call.Args[1:]
	if program == "sudo" {
		args = afterOptions(args, "-u")
		program = first(args)
		args = args[min(1, len(args)):]
	}
	if !slices.Contains([]string{"apt-get", "apt", "apk", "yum", "dnf"}, program) {
		return false
	}
	if s.depth > 0 {
		w.object(s, obstacles["sudo"])
	}
	if words := operands(args, "-o", "-t"); strings.HasPrefix(program, "apt") && first(words) == "install" {
		w.Packages = append(w.Packages, words[1:]...)
	}
	return true
}

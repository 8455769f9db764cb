package inspect

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
	"github.com/glovebox/glovebox/internal/repo/toolchain/packagejson"
	"github.com/glovebox/glovebox/internal/repo/toolchain/shell"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

// maxSampledTests is how many of a package's test files are read to see whether they drive a browser.
const maxSampledTests = 30

var (
	browserDrivers = []string{"puppeteer", "puppeteer-core", "playwright", "selenium-webdriver"}
	driverImport   = regexp.MustCompile(`(from |require\()["'](` + strings.Join(browserDrivers, "|") + `)["']`)
	testFile       = regexp.MustCompile(`\.(test|spec)\.[cm]?[jt]sx?$`)
	separateTests  = regexp.MustCompile(`e2e|integration|browser`)

	// scriptRunners run package scripts that their arguments name.
	scriptRunners = strings.Fields("npm-run-all npm-run-all2 run-s run-p concurrently turbo lerna nx")

	folderOptions = []string{"--prefix", "--cwd", "-C", "--dir"}
	filterOptions = []string{"--filter", "-F", "--workspace", "--scope", "--include", "--exclude", "--from"}
	// managerRoles has the package managers' own commands that matter here.
	managerRoles = table(map[Role]string{
		Install: "install i ci clean-install",
		Nothing: "config set get cache ls list why info view store bin root",
		Other:   "add remove uninstall update up upgrade link pack dedupe prune rebuild version audit publish",
	})
)

// nodePackage is a package with what has been read about it.
type nodePackage struct {
	packagejson.Manifest
	file    string
	members []string
}

// nodePackage returns the package that holds dir. It is empty if there is none.
func (in *Inspector) nodePackage(dir string) *nodePackage {
	file := in.files.Nearest(dir, packagejson.Name)
	if in.packages[file] == nil {
		manifest, _ := packagejson.Read(in.files, path.Dir(file))
		in.packages[file] = &nodePackage{Manifest: manifest, file: file, members: packagejson.Members(in.files, path.Dir(file))}
	}
	return in.packages[file]
}

// packageManager follows a call of npm, pnpm, Yarn or Bun.
func (w *walk) packageManager(manager string, call shell.Call, s scope) {
	args := call.Args[1:]
	own := args
	if end := slices.Index(args, "--"); end >= 0 {
		own = args[:end]
	}
	withValue := slices.Concat(folderOptions, filterOptions, []string{"--loglevel", "--network-timeout", "--registry", "--cache", "--cache-folder", "--jobs", "-j"})
	filtered := hasFlag(own, filterOptions...)
	selectors := flagValues(own, "--filter", "-F", "--workspace")
	if manager == "npm" {
		withValue = append(withValue, "-w")
		filtered = filtered || hasFlag(own, "-w")
		selectors = append(selectors, flagValues(own, "-w")...)
	}
	dir := shell.Join(call.Dir, flagValue(own, folderOptions...))
	rest := afterOptions(args, withValue...)
	everyMember := filtered || hasFlag(own, "-r", "--recursive", "--workspaces", "-ws")
	switch first(rest) {
	case "workspace":
		everyMember = true
		filtered = true
		selectors = []string{first(rest[1:])}
		rest = rest[min(2, len(rest)):]
	case "workspaces", "recursive":
		everyMember = true
		rest = afterOptions(slices.DeleteFunc(slices.Clone(rest[1:]), func(arg string) bool { return arg == "foreach" }), withValue...)
	}
	command := first(rest)
	if command == "run" || command == "run-script" {
		rest = afterOptions(rest[1:], withValue...)
	}
	s.language = tools.Node
	s.depth++
	role, isBuiltIn := managerRoles[command]
	switch {
	case command == "global" || hasFlag(own, "-g", "--global", "-fg", "-gf"):
	case command == "" || role == Install && len(operands(rest, withValue...)) == 1:
		w.act(tools.Node, dir, Install)
	case role == Install || command == "add":
		w.object(s, "it changes the project's dependencies")
		w.act(tools.Node, dir, Other)
	case isBuiltIn:
		w.act(tools.Node, dir, role)
	case command == "exec" || command == "dlx" || command == "x":
		w.call(shell.Call{Dir: dir, Args: afterOptions(rest[1:], "-p", "--package")}, s)
	case manager == "bun" && command == "test":
		w.act(tools.Node, dir, Test)
	case everyMember:
		for _, member := range w.selectedMembers(dir, selectors) {
			w.packageScript(member, first(rest), s)
		}
		s.uncertain = s.uncertain || filtered
		w.memberScripts(dir, first(rest), s)
	case manager == "npm" && (command == "t" || command == "it" || command == "cit"):
		w.packageScript(dir, "test", s)
	case len(w.scriptsMatching(dir, first(rest))) > 0:
		for _, name := range w.scriptsMatching(dir, first(rest)) {
			w.packageScript(dir, name, s)
		}
	case hasFlag(own, "--if-present"):
	case manager == "npm":
		w.object(s, "package.json has no such script")
	case manager == "bun" && path.Ext(first(rest)) != "":
		w.act(tools.Node, dir, w.sourceFile(dir, rest, s))
	default: // The other managers also start the programs of the dependencies.
		w.call(shell.Call{Dir: dir, Args: rest}, s)
	}
}

func (w *walk) packageScript(dir, name string, s scope) {
	pkg := w.nodePackage(dir)
	if pkg.Scripts[name] == "" || !w.enter(pkg.file, name, tools.Node, &s) {
		return
	}
	if strings.Contains(pkg.Scripts[name], "no test specified") {
		w.object(s, "it is npm's placeholder")
	}
	if roleOfName(name) == Test && w.testsDriveBrowser(pkg) {
		w.object(s, needsBrowser)
	}
	s.language = tools.Node
	w.script(pkg.Wireit[name].Command, path.Dir(pkg.file), s)
	for _, dependency := range pkg.Wireit[name].Dependencies {
		w.packageScript(dir, dependency, s)
	}
	for _, name := range []string{"pre" + name, name, "post" + name} {
		w.script(pkg.Scripts[name], path.Dir(pkg.file), s)
	}
}

// testsDriveBrowser reports whether a package's ordinary tests load a library that drives a browser.
func (w *walk) testsDriveBrowser(pkg *nodePackage) bool {
	if !slices.ContainsFunc(browserDrivers, pkg.DependsOn) {
		return false
	}
	dir := path.Dir(pkg.file)
	sampled := 0
	driving := 0
	for _, file := range w.files.Under(dir) {
		if sampled < maxSampledTests && testFile.MatchString(file) && !separateTests.MatchString(index.Relative(dir, file)) {
			sampled++
			if driverImport.MatchString(w.files.Text(file)) {
				driving++
			}
		}
	}
	// A few such files among many are mostly run by a script of their own.
	return driving > 0 && driving*4 >= sampled
}

func (w *walk) memberScripts(dir, name string, s scope) {
	w.judgeName(name, s)
	w.act(tools.Node, dir, max(roleOfName(name), Other))
	for _, member := range w.nodePackage(dir).members {
		w.packageScript(member, name, s)
	}
}

// selectedMembers lists the members of a workspace that filters are certain to select, by their names or their folders.
func (w *walk) selectedMembers(dir string, selectors []string) []string {
	if slices.ContainsFunc(selectors, func(selector string) bool { return strings.HasPrefix(selector, "!") }) {
		return nil // Such a filter takes members out again.
	}
	var selected []string
	for _, member := range w.nodePackage(dir).members {
		selects := func(selector string) bool {
			byName, _ := path.Match(selector, w.nodePackage(member).Name) // A malformed glob matches nothing.
			return byName || shell.Join(dir, selector) == member
		}
		if slices.ContainsFunc(selectors, selects) {
			selected = append(selected, member)
		}
	}
	return selected
}

// scriptsMatching lists the scripts that a name, a glob such as test:* or one of pnpm's /patterns/ stands for.
func (w *walk) scriptsMatching(dir, pattern string) []string {
	matches := func(name string) bool {
		matched, _ := path.Match(pattern, name) // A malformed glob matches nothing.
		return matched || name == pattern
	}
	if expression := slashedPattern(pattern); expression != nil {
		matches = expression.MatchString
	}
	names := slices.Sorted(maps.Keys(w.nodePackage(dir).Scripts))
	return slices.DeleteFunc(names, func(name string) bool { return !matches(name) })
}

func slashedPattern(text string) *regexp.Regexp {
	if len(text) < 3 || text[0] != '/' || text[len(text)-1] != '/' {
		return nil
	}
	expression, _ := regexp.Compile(text[1 : len(text)-1]) // One that Go cannot read matches no script.
	return expression
}

func (w *walk) scriptRunner(program string, call shell.Call, s scope) {
	s.language = tools.Node
	s.depth++
	args := call.Args[1:]
	for _, word := range operands(args, slices.Concat(filterOptions, []string{"-n", "--names", "-c"})...) {
		name, isScript := strings.CutPrefix(word, "npm:")
		switch {
		case program == "turbo" || program == "lerna" || program == "nx":
			s.uncertain = s.uncertain || hasFlag(args, filterOptions...)
			w.memberScripts(call.Dir, word, s)
		case program == "concurrently" && !isScript:
			w.script(word, call.Dir, s)
		default:
			for _, name := range w.scriptsMatching(call.Dir, first(strings.Fields(name))) {
				w.packageScript(call.Dir, name, s)
			}
		}
	}
}

// Package inspect works out what a command does, and whether it can and may run in a sandbox. It follows package
// scripts, make targets and the repository's shell scripts to the programs that they start.
package inspect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
	"github.com/glovebox/glovebox/internal/repo/toolchain/shell"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

const (
	// maxDepth is how many scripts and targets may lie between a command and a program.
	maxDepth = 12
	// maxCalls is how many calls one Inspector looks at in all. Past it, every command is refused.
	maxCalls = 50000
)

// Role is what a command is for.
type Role int

// The roles, from the least to the most important. A command that does several things has the most important of their roles.
const (
	// Nothing is a command that only prints, or prepares CI's own machine.
	Nothing Role = iota
	// Other does something that is not recognised.
	Other
	// Prepare makes or copies files.
	Prepare
	Install
	Build
	Lint
	Test
)

// Action is a toolchain's work in a folder.
type Action struct {
	// Language is the toolchain's name in the catalogue.
	Language string
	Dir      string
	Role     Role
}

// Verdict says what a statement does.
type Verdict struct {
	Role    Role
	Actions []Action
	// Packages are what it installs with apt.
	Packages []string
	// Objection is why it must not or cannot run, as a clause that can follow "because". It is empty if it can.
	Objection string
	// Publishes is true if it deploys, publishes, pushes or logs in, or may do so.
	Publishes bool
}

// Inspector judges commands by the files of one repository.
type Inspector struct {
	files *index.Index
	// tools has the catalogue's names of the tools that the sandbox gets.
	tools     []string
	calls     int
	packages  map[string]*nodePackage
	makefiles map[string]*makefile
}

// New returns an inspector for a sandbox that has the named tools.
func New(files *index.Index, tools []string) *Inspector {
	return &Inspector{files: files, tools: tools, packages: map[string]*nodePackage{}, makefiles: map[string]*makefile{}}
}

// Command judges shell text that starts in dir.
func (in *Inspector) Command(dir, text string) Verdict {
	return in.judge(func(w *walk) { w.script(text, dir, scope{}) })
}

// Statement judges one statement.
func (in *Inspector) Statement(statement shell.Statement) Verdict {
	return in.judge(func(w *walk) {
		for _, call := range statement.Calls {
			w.call(call, scope{})
		}
	})
}

func (in *Inspector) judge(start func(*walk)) Verdict {
	w := walk{Inspector: in, followed: map[string]bool{}}
	start(&w)
	// A script called "build" is a build even if it also lints.
	if w.Role != Test && w.namedRole > Other {
		w.Role = w.namedRole
	}
	return w.Verdict
}

// walk is the inspection of one statement.
type walk struct {
	*Inspector
	Verdict
	// namedRole is what the name of the outermost script or target says.
	namedRole Role
	followed  map[string]bool
}

// scope says how a call was reached.
type scope struct {
	depth int
	// language is set where a package manager puts the programs of the project's dependencies on the PATH.
	language string
	// uncertain is true for a script that a filter may leave out. Only publishing counts against such a one.
	uncertain bool
	// inBuild is true under a script or target that builds, and so may write files.
	inBuild    bool
	inMakefile bool
	// functions are those that the script around the call defines.
	functions []string
}

// object records why the statement cannot run, unless it has an objection already. An empty reason is none.
// The zero scope makes an objection count however the call was reached.
func (w *walk) object(s scope, why string) {
	isAllowedInBuild := why == rewrites && s.inBuild
	if !s.uncertain && !isAllowedInBuild {
		w.Objection = cmp.Or(w.Objection, why)
	}
}

func (w *walk) refusePublishing(what string) {
	if !w.Publishes {
		w.Objection = "it may publish, deploy or log in (" + what + ")"
		w.Publishes = true
	}
}

// act records that the statement does some work in dir. Language is "" if no toolchain does that work.
func (w *walk) act(language, dir string, role Role) {
	w.Role = max(w.Role, role)
	if language != "" && role != Nothing {
		w.Actions = append(w.Actions, Action{Language: language, Dir: dir, Role: role})
	}
}

// enter reports whether a script or target has not been followed yet.
// If so, it judges the name, and records in s whether the name is that of a build.
func (w *walk) enter(file, name, language string, s *scope) bool {
	key := file + "\x00" + name
	if w.followed[key] {
		return false
	}
	w.followed[key] = true
	w.judgeName(name, *s)
	role := roleOfName(name)
	s.inBuild = s.inBuild || role == Build
	if w.namedRole == Nothing {
		w.namedRole = role
	}
	w.act(language, path.Dir(file), role)
	return true
}

// script follows each call of a shell script that starts in dir.
func (w *walk) script(text, dir string, s scope) {
	statements, err := shell.Parse(text, dir, nil)
	if err != nil {
		w.object(scope{}, "a script that it runs cannot be read: "+err.Error())
	}
	s.depth++
	s.functions = slices.Clone(s.functions)
	for _, match := range functionDefinition.FindAllStringSubmatch(text, -1) {
		s.functions = append(s.functions, match[1])
	}
	for _, statement := range statements {
		for _, call := range statement.Calls {
			w.call(call, s)
		}
	}
}

// call judges one program with its arguments, and follows whatever it starts.
func (w *walk) call(call shell.Call, s scope) {
	w.calls++
	if s.depth > maxDepth || w.calls > maxCalls {
		w.object(scope{}, "it runs too many scripts to follow")
		return
	}
	if len(call.Args) == 0 || slices.Contains(s.functions, call.Args[0]) {
		return
	}
	program := programOf(call.Args[0])
	if role, found := basicPrograms[program]; found {
		w.act("", call.Dir, role)
		return
	}
	if w.systemPackages(program, call, s) {
		return
	}
	w.checkPresence(program, call, s)
	if inner, language, found := unwrap(program, call.Args[1:]); found {
		s.language = cmp.Or(language, s.language)
		s.depth++
		w.act(language, call.Dir, min(w.Role, Other))
		w.judgeProgram(program, nil, s)
		w.call(shell.Call{Dir: call.Dir, Args: inner}, s)
		return
	}
	w.judgeProgram(program, call.Args[1:], s)
	w.follow(program, call, s)
}

// follow goes on into what a program runs or, if it runs nothing of the repository's, records its role.
func (w *walk) follow(program string, call shell.Call, s scope) {
	args := call.Args[1:]
	switch {
	case onlyPrintsVersion(program, args):
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, program):
		w.packageManager(program, call, s)
	case slices.Contains(scriptRunners, program):
		w.scriptRunner(program, call, s)
	case program == "node" && flagValue(args, "--run") != "":
		w.packageScript(call.Dir, flagValue(args, "--run"), s)
	case program == "make":
		w.make(call, s)
	case program == "composer" && w.composerScript(call, s):
	case slices.Contains([]string{"sh", "bash", "source", ".", "eval"}, program):
		w.shell(program, call, s)
	case slices.Contains(binstubs, path.Clean(call.Args[0])):
		s.language = tools.Ruby
		w.classify(program, call, s)
	case toolOf[program] == "" && strings.Contains(call.Args[0], "/") && w.files.Has(shell.Join(call.Dir, call.Args[0])):
		w.file(call.Dir, call.Args[0], s)
	default:
		w.classify(program, call, s)
	}
}

func onlyPrintsVersion(program string, args []string) bool {
	isKnown := toolOf[program] != "" || program == "git"
	return isKnown && len(args) == 1 && slices.Contains([]string{"--version", "-v", "-V", "-version", "version", "--info"}, args[0])
}

package workflow

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
	"github.com/glovebox/glovebox/internal/repo/toolchain/shell"
)

var workspace = regexp.MustCompile(`(?i)\$\{\{\s*github\.workspace\s*\}\}`)

// Step is a step whose `if` is not known to be false. In its texts, shell.Unknown stands for what cannot be worked out.
type Step struct {
	// File is the workflow or the local action that holds the step.
	File string
	Name string

	// Action is the name in `uses`, in lower case, and Ref is what follows its @.
	Action string
	Ref    string
	With   map[string]string

	Run   string
	Shell string
	// Dir is where it runs, from the repository's root.
	Dir string
	Env shell.Env

	// UsesSecrets is true if the step, or a variable that it gets, refers to a secret.
	UsesSecrets bool
	MayFail     bool
}

// surroundings are what a step gets from its workflow, its job and the steps that call its action.
type surroundings struct {
	file       string
	values     values
	env        shell.Env
	hasSecrets bool
	dir        string
	shell      string
	nesting    int
}

func (s surroundings) withEnv(env map[string]string) surroundings {
	if len(env) == 0 {
		return s
	}
	expanded := s.values.expandAll(env)
	s.values = s.values.with("env", expanded)
	joined := shell.Env{}
	maps.Copy(joined, s.env)
	maps.Copy(joined, expanded)
	s.env = joined
	s.hasSecrets = s.hasSecrets || mentionsSecrets(env)
	return s
}

func mentionsSecrets(texts map[string]string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(texts)), secret.MatchString)
}

func (r *reader) resolveSteps(steps []stepSyntax, outer surroundings) []Step {
	var resolved []Step
	for _, syntax := range steps {
		// A long step, or one with very many variables, counts as several.
		r.steps += 1 + len(syntax.Run)>>10 + (len(outer.values)+len(syntax.Env)+len(syntax.With))/50
		if r.steps > maxSteps {
			break
		}
		if syntax.Run == "" && syntax.Uses == "" {
			r.files.Skip("a step in "+outer.file, "it has neither `run` nor `uses`")
			continue
		}
		s := outer.withEnv(syntax.Env)
		if s.values.rulesOut(syntax.If) {
			continue
		}
		s.hasSecrets = s.hasSecrets || mentionsSecrets(syntax.With) || secret.MatchString(syntax.Run)
		if localPath(syntax.Uses) != "" && s.nesting < maxNesting {
			resolved = append(resolved, r.localAction(syntax, s)...)
			continue
		}
		action, ref, _ := strings.Cut(keyword(syntax.Uses), "@")
		resolved = append(resolved, Step{
			File:        s.file,
			Name:        syntax.Name,
			Action:      action,
			Ref:         ref,
			With:        s.values.expandInputs(syntax.With),
			Run:         s.values.expand(syntax.Run),
			Shell:       s.values.expand(cmp.Or(syntax.Shell, s.shell)),
			Dir:         shell.Join(".", s.values.expand(withoutWorkspace(cmp.Or(syntax.Dir, s.dir)))),
			Env:         s.env,
			UsesSecrets: s.hasSecrets,
			MayFail:     r.mayFail(s.file, s.values.expand(syntax.ContinueOnError)),
		})
	}
	return resolved
}

// mayFail reads a `continue-on-error` whose expressions are expanded. It lists a value that is no boolean as skipped.
func (r *reader) mayFail(file, text string) bool {
	value := keyword(text)
	if value != "true" && !isFalse(value) && !strings.Contains(text, unknown) {
		r.files.Skip("`continue-on-error` in "+file, fmt.Sprintf("%.60q is neither true nor false", text))
	}
	return value == "true"
}

func withoutWorkspace(dir string) string { return workspace.ReplaceAllString(dir, ".") }

// localPath returns the path in the repository that a `uses` names, or "" if it names another repository.
func localPath(uses string) string {
	uses = strings.TrimSpace(uses)
	if !strings.HasPrefix(uses, "./") && !strings.HasPrefix(uses, "$/") {
		return ""
	}
	return path.Clean(uses[len("./"):])
}

// localAction returns the steps of a composite action in the repository.
func (r *reader) localAction(caller stepSyntax, s surroundings) []Step {
	file := r.files.First(localPath(caller.Uses), "action.yml", "action.yaml")
	if file == "" {
		r.files.Skip(fmt.Sprintf("the action %.100q in %s", caller.Uses, s.file), "the repository has no action.yml there")
		return nil
	}
	s.file = file
	if r.actions[s.file] == nil {
		r.actions[s.file] = &actionFile{}
		r.files.YAML(s.file, r.actions[s.file])
	}
	action := r.actions[s.file]
	s.values = s.values.with("inputs", action.Inputs.values(s.values.expandInputs(caller.With)))
	s.dir = "" // A job's defaults do not reach into an action.
	s.nesting++
	return r.resolveSteps(action.Runs.Steps, s)
}

// fromRepositoryRoot corrects the steps' folders for a job that checks the repository out into a folder.
func fromRepositoryRoot(steps []Step) []Step {
	i := slices.IndexFunc(steps, func(step Step) bool { return step.Action == "actions/checkout" && step.With["repository"] == "" })
	if i < 0 || steps[i].With["path"] == "" {
		return steps
	}
	root := shell.Join(".", steps[i].With["path"])
	for i, step := range steps {
		steps[i].Dir = unknown
		if root != unknown && index.Holds(root, step.Dir) {
			steps[i].Dir = index.Relative(root, step.Dir)
		}
	}
	return steps
}

package toolchain

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
	"github.com/glovebox/glovebox/internal/repo/toolchain/inspect"
	"github.com/glovebox/glovebox/internal/repo/toolchain/project"
	"github.com/glovebox/glovebox/internal/repo/toolchain/shell"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

// maxTests is how many test commands are taken from CI for one project.
const maxTests = 4

// installOptions are those of CI's Node installation that decide whether it succeeds.
var installOptions = []string{"--legacy-peer-deps", "--force", "--ignore-scripts", "--ignore-engines"}

var (
	pipInstall = regexp.MustCompile(`\bpip[\d.]* install `)
	// copiedProject is the current folder, with any extras, where it is not the value of an option such as -e.
	copiedProject = regexp.MustCompile(`( [^-\s]\S*| -[Uqv]+| --(?:upgrade|quiet|verbose|no-[\w-]+)) (["']?\.(?:\[[\w, -]*\])?["']?(?:$|[ )]))`)
)

// plan has one project's commands.
type plan struct {
	install []Command
	build   []Command
	verify  []Command
}

// addCommands fills in the set-up, the checks and the chores. Every project is installed before any is built.
func (r *repository) addCommands(d *Description) {
	var all plan
	for _, p := range r.projects {
		recipe := p.Recipe(r.files, r.inspector)
		own := r.planFor(p, recipe)
		all.install = append(all.install, own.install...)
		all.build = slices.Concat(all.build, r.customary(p, recipe.Configure, nil), own.build)
		all.verify = append(all.verify, own.verify...)
		d.Chores.Update = append(d.Chores.Update, Texts(r.customary(p, recipe.Update, recipe.InstallEnv))...)
		d.Chores.Lint = append(d.Chores.Lint, Texts(r.customary(p, recipe.Lint, nil))...)
		d.Chores.Test = append(d.Chores.Test, Texts(r.customary(p, recipe.Test, nil))...)
	}
	d.Setup = withoutRepeats(slices.Concat(all.install, r.preparations(), all.build))
	d.Verify = withoutRepeats(all.verify)
	if len(d.Setup) == 0 {
		d.Setup = r.devcontainerSetup()
	}
	// A test target may need tools or services that the sandbox lacks, so it is the last resort.
	if len(d.Verify) == 0 {
		d.Verify = r.makeTest()
		d.Chores.Test = Texts(d.Verify)
	}
	r.listUnusedCommands(slices.Concat(d.Setup, d.Verify))
}

// Texts returns the commands' shell texts.
func Texts(commands []Command) []string {
	var texts []string
	for _, command := range commands {
		texts = append(texts, command.Text)
	}
	return texts
}

func withoutRepeats(commands []Command) []Command {
	var kept []Command
	for _, command := range commands {
		if !slices.ContainsFunc(kept, func(earlier Command) bool { return earlier.Text == command.Text }) {
			kept = append(kept, command)
		}
	}
	return kept
}

// customary turns commands of a project's recipe into ones that start where the run works.
func (r *repository) customary(p project.Project, texts []string, env shell.Env) []Command {
	var commands []Command
	for _, text := range texts {
		statement := shell.Plain(p.Dir(), text)
		statement.Env = env
		commands = append(commands, Command{Text: statement.From(r.dir), Source: p.Manifest})
	}
	return commands
}

// adopt turns a command of CI into one that starts where the run works, with more variables.
func (r *repository) adopt(c ciCommand, env shell.Env) Command {
	c.Env = maps.Clone(c.Env)
	maps.Copy(c.Env, env)
	return Command{Text: c.From(r.dir), Source: c.source}
}

// planFor takes a project's commands from CI, and from its recipe where CI has none that can be used.
func (r *repository) planFor(p project.Project, recipe project.Recipe) plan {
	job := r.jobFor(p)
	fromCI := r.planFromCI(job, p, recipe)
	result := plan{install: r.customary(p, recipe.Prepare, nil), build: fromCI.build, verify: fromCI.verify}
	isTested := r.hasUsableTest(job, p)
	// Only Python has no one way to install a project, so elsewhere the recipe's way serves.
	if p.Language() == tools.Python && isTested && len(fromCI.install) > 0 {
		result.install = append(result.install, fromCI.install...)
	} else {
		result.install = append(result.install, r.customary(p, r.withInstallOptions(job, p, recipe.Install), recipe.InstallEnv)...)
	}
	if len(result.build) == 0 && (!isTested || job.usesAction("download-artifact")) {
		result.build = r.customary(p, recipe.Build, nil)
	}
	// If the job that tests the other projects only builds this one, that is all the checking it gets.
	isOnlyBuilt := job != nil && r.testJobs[p.Manifest] == nil && len(fromCI.build) > 0
	if !isTested && !isOnlyBuilt {
		result.verify = r.customary(p, recipe.Verify, nil)
	}
	return result
}

// jobFor returns the job that tests a project or else a chosen job that works on it, or nil.
func (r *repository) jobFor(p project.Project) *ciJob {
	if job := r.testJobs[p.Manifest]; job != nil {
		return job
	}
	for _, job := range r.chosenJobs() {
		if len(r.usableCommands(job, p)) > 0 {
			return job
		}
	}
	return nil
}

// usableCommands lists the commands of a job that are for a project and can be taken over.
func (r *repository) usableCommands(job *ciJob, p project.Project) []ciCommand {
	if job == nil || job.objection() != "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(job.commands), func(c ciCommand) bool { return c.Objection != "" || r.ownerOf(c) != p.Manifest })
}

func (r *repository) hasUsableTest(job *ciJob, p project.Project) bool {
	if job == nil || job.objection() != "" {
		return false
	}
	return slices.ContainsFunc(job.commands, func(c ciCommand) bool { return c.Objection == "" && r.tests(c, p) })
}

func (r *repository) planFromCI(job *ciJob, p project.Project, recipe project.Recipe) plan {
	var result plan
	tests := 0
	for _, c := range r.usableCommands(job, p) {
		command := r.adopt(c, recipe.RunEnv)
		switch {
		case c.Role == inspect.Install:
			result.install = append(result.install, fitInstallation(command)...)
		case c.Role == inspect.Build && tests == 0:
			result.build = append(result.build, command)
		case c.Role == inspect.Test && tests > 0 && (tests == maxTests || strings.Contains(c.Text, "cov")):
			// The tests are not run again to measure their coverage.
		case c.Role == inspect.Test:
			tests++
			result.verify = append(result.verify, command)
		case c.Role == inspect.Lint || c.Role == inspect.Build:
			result.verify = append(result.verify, command)
		}
	}
	return result
}

// fitInstallation returns the commands that do in a sandbox what one of CI's installations does.
func fitInstallation(command Command) []Command {
	if !strings.Contains(command.Text, "--inexact") { // Otherwise uv would remove the other projects' packages.
		command.Text = strings.Replace(command.Text, "uv sync", "uv sync --inexact", 1)
	}
	if !pipInstall.MatchString(command.Text) {
		return []Command{command}
	}
	// Tests would import an installed copy of the project, which lacks the agent's changes.
	command.Text = copiedProject.ReplaceAllString(command.Text, "$1 -e $2")
	if strings.Contains(command.Text, " --group") {
		return []Command{{Text: project.UpgradePip, Source: command.Source}, command}
	}
	return []Command{command}
}

// withInstallOptions adds to a Node project's installation the options that CI needs for it.
func (r *repository) withInstallOptions(job *ciJob, p project.Project, install []string) []string {
	if p.Language() != tools.Node {
		return install
	}
	command := install[0]
	manager, _, _ := strings.Cut(command, " ")
	for _, c := range r.usableCommands(job, p) {
		words := strings.Fields(c.Text)
		for _, option := range installOptions {
			if c.Role == inspect.Install && words[0] == manager && slices.Contains(words, option) && !strings.Contains(command, option) {
				command += " " + option
			}
		}
	}
	return []string{command}
}

// preparations returns the commands with which the chosen jobs make folders, copy files and name git's user before their tests.
func (r *repository) preparations() []Command {
	var commands []Command
	for _, job := range r.chosenJobs() {
		for _, c := range job.commands[:job.firstTest()] {
			if c.Role == inspect.Prepare && c.Objection == "" && job.objection() == "" && r.isSelfContained(c) {
				c.Env = shell.Env{}
				if folders, makesFolders := strings.CutPrefix(c.Text, "mkdir "); makesFolders && !slices.Contains(c.Calls[0].Args, "-p") {
					c.Text = "mkdir -p " + folders // The folder may be there already.
				}
				commands = append(commands, r.adopt(c, nil))
			}
		}
	}
	return commands
}

// isSelfContained reports whether a command that makes files can be repeated, and needs nothing that a build makes.
func (r *repository) isSelfContained(c ciCommand) bool {
	if c.Compound || len(c.Reads) > 0 || len(c.Calls) != 1 || strings.Contains(c.Text, " /") {
		return false
	}
	args := c.Calls[0].Args
	switch args[0] {
	case "cp":
		return len(args) == 3 && r.files.Has(shell.Join(c.Dir, args[1]))
	case "mkdir":
		return true
	}
	return args[0] == "git"
}

// makeTest returns the test target of the nearest makefile, if it can run.
func (r *repository) makeTest() []Command {
	for _, dir := range index.Upward(r.dir) {
		if !r.inspector.HasTarget(dir, "test") {
			continue
		}
		source := inspect.Makefile(r.files, dir)
		if verdict := r.inspector.Command(dir, "make test"); verdict.Objection != "" {
			r.files.Skip("`make test` in "+source, verdict.Objection)
			return nil
		}
		return []Command{{Text: shell.Plain(dir, "make test").From(r.dir), Source: source}}
	}
	return nil
}

// listUnusedCommands says why each command of the chosen jobs that does something was not taken over.
func (r *repository) listUnusedCommands(used []Command) {
	for _, job := range r.jobs {
		if job.Deploys {
			r.files.Skip(job.Label(), job.objection())
		}
	}
	for _, job := range r.chosenJobs() {
		if job.objection() != "" {
			r.files.Skip(job.Label(), job.objection())
			continue
		}
		lastTest := job.lastTest()
		for i, c := range job.commands {
			switch {
			case c.Role == inspect.Nothing && !c.Publishes:
			case i > lastTest && c.Role <= inspect.Prepare && len(c.Actions) == 0 && !c.Publishes: // It only packs or reports.
			case c.Objection != "":
				r.files.Skip(c.label(), c.Objection)
			case c.Role == inspect.Prepare && i < job.firstTest() && r.isSelfContained(c):
			case c.Role == inspect.Install || slices.ContainsFunc(used, func(command Command) bool { return strings.Contains(command.Text, c.Text) }):
			case c.Role <= inspect.Prepare:
				r.files.Skip(c.label(), "it is not known to install, build or test")
			default:
				r.files.Skip(c.label(), "it is not needed to check the projects")
			}
		}
	}
}

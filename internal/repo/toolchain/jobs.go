package toolchain

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
	"github.com/glovebox/glovebox/internal/repo/toolchain/inspect"
	"github.com/glovebox/glovebox/internal/repo/toolchain/project"
	"github.com/glovebox/glovebox/internal/repo/toolchain/workflow"
	"github.com/glovebox/glovebox/internal/wire/tools"
)

var (
	// usualJobWords name a job that runs the ordinary tests, and specialJobWords one that runs them in an unusual way.
	usualJobWords   = strings.Fields("test tests unit ci main linux")
	specialJobWords = strings.Fields(`e2e integration acceptance browser browsers nightly canary next beta compat compatibility old legacy minimal min
		msrv lowest wasm miri cross bench benchmark benchmarks fuzz smoke docs examples coverage alpine musl docker deno bun dist downstream
		multiple types typescript lint autofix release publish deploy pack`)
	// continuousIntegration is a name that says nothing of integration tests.
	continuousIntegration = regexp.MustCompile(`(?i)continuous.?integration`)
	// usualTest runs the script or target that a person would.
	usualTest = regexp.MustCompile(`^(npm|pnpm|yarn|bun run|make|composer)( run)? test($| )`)
	// narrowingOption makes a command run only a part of the tests, or run them in an unusual way.
	narrowingOption = regexp.MustCompile(` (--ignored|--test|--no-default-features|--projects|-pl|--activate-profiles|-run|-tags|--filter)\b`)
)

// ciJob is a job with the commands of its steps.
type ciJob struct {
	workflow.Job
	commands []ciCommand
}

// usesAction reports whether one of the job's steps is an action whose name has the text in it.
func (j *ciJob) usesAction(text string) bool {
	return slices.ContainsFunc(j.Steps, func(step workflow.Step) bool { return strings.Contains(step.Action, text) })
}

// objection returns why none of the job's commands may be taken over, or "".
func (j *ciJob) objection() string {
	switch {
	case j.Deploys:
		return "it has an `environment`, so it may deploy"
	case j.HasServices:
		return "it needs service containers; start their servers with `services`, after adding them " + whereToAddPackages
	case j.isSpecial() && j.stepsLeftOut() > 0:
		return "it is no ordinary test job, and needs steps that cannot be taken over"
	}
	return ""
}

// isSpecial reports whether the job's name or its toolchain says that it runs the tests in an unusual way.
func (j *ciJob) isSpecial() bool { return j.isNamed(specialJobWords) || j.usesNightlyRust() }

func (j *ciJob) usesNightlyRust() bool {
	isNightly := func(word string) bool { return strings.HasPrefix(word, "nightly") }
	for _, c := range j.commands {
		for _, call := range c.Calls {
			// A nightly that is only installed, as for the formatter, does not run the tests.
			switches := slices.Contains(call.Args, "default") || slices.Contains(call.Args, "override")
			if switches && call.Args[0] == "rustup" && slices.ContainsFunc(call.Args, isNightly) {
				return true
			}
		}
	}
	toolchain := ""
	for _, setup := range j.Setups() {
		if setup.Tool == tools.Rust {
			toolchain = setup.Version
		}
	}
	return isNightly(toolchain)
}

// isNamed reports whether the job's ID or its file's name has one of the words.
func (j *ciJob) isNamed(words []string) bool {
	name := continuousIntegration.ReplaceAllString(j.ID+" "+path.Base(j.File), "ci")
	return slices.ContainsFunc(inspect.Words(name), func(word string) bool { return slices.Contains(words, word) })
}

// stepsLeftOut counts the commands before the job's first test that it may depend on, and that are not taken over.
func (j *ciJob) stepsLeftOut() int {
	count := 0
	for _, c := range j.commands {
		if c.Role == inspect.Test {
			break
		}
		mayBeNeeded := c.Role != inspect.Nothing && c.Role != inspect.Lint
		if c.Role == inspect.Other || (mayBeNeeded && c.Objection != "") {
			count++
		}
	}
	return count
}

// firstTest returns the index of the job's first command that runs tests, or -1.
func (j *ciJob) firstTest() int {
	return slices.IndexFunc(j.commands, func(c ciCommand) bool { return c.Role == inspect.Test })
}

// lastTest returns the index of the job's last command that runs tests, or -1.
func (j *ciJob) lastTest() int {
	for i, c := range slices.Backward(j.commands) {
		if c.Role == inspect.Test {
			return i
		}
	}
	return -1
}

func (r *repository) readJobs() {
	for _, job := range workflow.Read(r.files) {
		j := &ciJob{Job: job}
		for _, step := range job.Steps {
			if step.Run != "" {
				j.commands = append(j.commands, r.commandsOf(step)...)
			}
		}
		r.jobs = append(r.jobs, j)
	}
}

// projectOf returns the manifest of the project in which an action works, or "" if that project is not described.
func (r *repository) projectOf(action inspect.Action) string {
	if !r.files.HasFolder(action.Dir) {
		return ""
	}
	manifest := ""
	for _, p := range r.projects { // Those of one language are in order of depth, so the last match is the nearest.
		if p.Language() == action.Language && index.Holds(p.Dir(), action.Dir) && !r.isInOtherProject(p, action.Dir) {
			manifest = p.Manifest
		}
	}
	return manifest
}

// isInOtherProject reports whether dir belongs to a project under p, such as an example, that is no member of it.
func (r *repository) isInOtherProject(p project.Project, dir string) bool {
	name := path.Base(p.Manifest)
	nearest := r.files.Nearest(dir, name)
	return (name == "package.json" || name == "go.mod") && nearest != p.Manifest && !slices.Contains(p.Members, path.Dir(nearest))
}

// ownerOf returns the manifest of the project that a command is for. That is the last one in which it does its main work.
func (r *repository) ownerOf(command ciCommand) string {
	actions := command.Actions
	if command.Role == inspect.Prepare || len(actions) == 0 {
		return ""
	}
	for _, action := range slices.Backward(actions) {
		if action.Role == command.Role && r.projectOf(action) != "" {
			return r.projectOf(action)
		}
	}
	if slices.ContainsFunc(actions, func(action inspect.Action) bool { return action.Role == command.Role }) {
		return ""
	}
	return r.projectOf(actions[len(actions)-1])
}

// tests reports whether a command runs a project's tests.
func (r *repository) tests(command ciCommand, p project.Project) bool {
	if command.Role != inspect.Test {
		return false
	}
	testsProject := func(action inspect.Action) bool {
		return action.Role == inspect.Test && r.projectOf(action) == p.Manifest
	}
	return r.ownerOf(command) == p.Manifest || slices.ContainsFunc(command.Actions, testsProject)
}

// chooseJobs finds for each project the job that is likeliest to run its ordinary tests.
func (r *repository) chooseJobs() {
	r.testJobs = map[string]*ciJob{}
	for _, p := range r.projects {
		var best []int
		for _, job := range r.jobs {
			if rank := r.rankJob(job, p); rank != nil && slices.Compare(rank, best) > 0 {
				best = rank
				r.testJobs[p.Manifest] = job
			}
		}
	}
}

// rankJob ranks a job for slices.Compare. It returns nil if the job does not test the project.
func (r *repository) rankJob(job *ciJob, p project.Project) []int {
	if job.Deploys || !slices.ContainsFunc(job.commands, func(c ciCommand) bool { return r.tests(c, p) }) {
		return nil
	}
	isUsable := func(c ciCommand) bool { return r.tests(c, p) && c.Objection == "" && job.objection() == "" }
	firstTest := slices.IndexFunc(job.commands, isUsable)
	return []int{
		point(!job.isSpecial() && !job.MayFail),
		point(firstTest >= 0),
		point(firstTest >= 0 && !narrowingOption.MatchString(job.commands[firstTest].Text)),
		point(firstTest >= 0 && usualTest.MatchString(job.commands[firstTest].Text)),
		point(job.Container == ""),
		point(!job.usesAction("download-artifact")),
		-job.stepsLeftOut(),
		point(job.isNamed(usualJobWords)),
	}
}

func point(earned bool) int {
	if earned {
		return 1
	}
	return 0
}

// chosenJobs lists the jobs that test a project, once each and in the projects' order.
func (r *repository) chosenJobs() []*ciJob {
	var jobs []*ciJob
	for _, p := range r.projects {
		if job := r.testJobs[p.Manifest]; job != nil && !slices.Contains(jobs, job) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// Package workflow reads a repository's GitHub Actions workflows, and returns the jobs that run on Linux for a push
// or a pull request. Matrices, expressions, local actions and local reusable workflows are resolved.
package workflow

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/glovebox/glovebox/internal/repo/toolchain/index"
)

const (
	maxWorkflows = 100
	// maxSteps bounds the steps that are resolved in all, since each entry of a matrix resolves its job's again.
	maxSteps = 50000
	// maxNesting is how deep local actions and reusable workflows are followed.
	maxNesting = 4
)

var (
	otherSystem = regexp.MustCompile(`(?i)windows|macos|\bwin\b|\bmac\b|osx|darwin|\barm|s390|ppc`)
	glovebox    = regexp.MustCompile(`(?i)\buses:\s*["']?(docker://\S+|[\w.-]+)/glovebox\b|\bglovebox run\b`)
)

// Job is one job, for the best entry of its matrix.
type Job struct {
	// File is the workflow that holds the job.
	File string
	ID   string
	// Container is the image that it runs in, if any.
	Container string
	// Deploys is true if it has an `environment`.
	Deploys     bool
	HasServices bool
	MayFail     bool
	Steps       []Step
}

// Label names the job for a person.
func (j Job) Label() string { return "the job " + j.ID + " in " + j.File }

type reader struct {
	files     *index.Index
	actions   map[string]*actionFile
	workflows map[string]*workflowFile
	steps     int
}

// Read returns the jobs in the order of their files.
func Read(files *index.Index) []Job {
	r := reader{files: files, actions: map[string]*actionFile{}, workflows: map[string]*workflowFile{}}
	names := files.Glob(".github/workflows", "*.yml", "*.yaml")
	if len(names) > maxWorkflows {
		files.Skip(fmt.Sprintf("%d workflows", len(names)-maxWorkflows), fmt.Sprintf("only the first %d are read", maxWorkflows))
		names = names[:maxWorkflows]
	}
	var jobs []Job
	for _, name := range names {
		if events := r.eventsOf(name); len(events) > 0 {
			jobs = append(jobs, r.jobs(name, events, nil, 0)...)
		}
	}
	if r.steps > maxSteps {
		files.Skip("further jobs of the workflows", fmt.Sprintf("at most %d steps are read, with each entry of a matrix counted", maxSteps))
	}
	return jobs
}

func (r *reader) workflow(name string) *workflowFile {
	if r.workflows[name] == nil {
		file := &workflowFile{}
		file.isWellFormed = r.files.YAML(name, file)
		file.runsGlovebox = glovebox.MatchString(r.files.Text(name))
		r.workflows[name] = file
	}
	return r.workflows[name]
}

// jobs resolves a workflow's jobs. Given has the inputs from the job that calls it, if any.
func (r *reader) jobs(name string, events []values, given map[string]string, nesting int) []Job {
	file := r.workflow(name)
	switch {
	case !file.isWellFormed:
		return nil
	case file.runsGlovebox:
		r.files.Skip(name, "it runs Glovebox")
		return nil
	case len(entries(&file.Jobs)) == 0:
		r.files.Skip(name, "it has no job under `jobs`")
	}
	var declared inputs
	r.files.YAMLNode(name, field(field(&file.On, "workflow_call"), "inputs"), &declared)
	var jobs []Job
	for _, e := range entries(&file.Jobs) {
		if r.steps++; r.steps > maxSteps { // A job counts as a step, since a called workflow is read again for each caller.
			break
		}
		var syntax jobSyntax
		r.files.YAMLNode(name, e.value, &syntax)
		job := Job{File: name, ID: e.key}
		if why := r.obstacleTo(&syntax, nesting); why != "" {
			r.files.Skip(job.Label(), why)
			continue
		}
		for _, event := range events {
			if v := event.with("inputs", declared.values(given)); !v.rulesOut(syntax.If) {
				jobs = append(jobs, r.bestOfMatrix(job, &syntax, v, nesting)...)
				break
			}
		}
	}
	return jobs
}

// obstacleTo returns why a job's steps cannot be read, or "".
func (r *reader) obstacleTo(job *jobSyntax, nesting int) string {
	called := localPath(job.Uses)
	switch {
	case job.Uses == "" && len(job.Steps) == 0:
		return "it has neither `steps` nor `uses`"
	case job.Uses == "":
		return ""
	case called == "":
		return "it calls a workflow in another repository"
	case !r.files.Has(called):
		return fmt.Sprintf("it calls %.100q, which is not in the repository", called)
	case nesting >= maxNesting:
		return fmt.Sprintf("reusable workflows are followed only %d deep", maxNesting)
	}
	return ""
}

// values returns the inputs that a caller gave, and the defaults of the others.
func (declared inputs) values(given map[string]string) map[string]string {
	all := map[string]string{}
	for name, input := range declared {
		all[strings.ToLower(name)] = values{}.expand(input.Default)
	}
	maps.Copy(all, given)
	return all
}

// bestOfMatrix returns the job for the best entry of its matrix or, if it calls a workflow, that workflow's jobs.
func (r *reader) bestOfMatrix(job Job, syntax *jobSyntax, event values, nesting int) []Job {
	var best []Job
	var bestRank []int
	for _, entry := range combinations(&syntax.Strategy.Matrix) {
		if r.steps++; r.steps > maxSteps {
			break
		}
		v := event.with("matrix", entry)
		if matrix := &syntax.Strategy.Matrix; matrix.Kind == yaml.ScalarNode || field(matrix, "include").Kind == yaml.ScalarNode {
			v = maps.Clone(v)
			v["matrix"] = unknown
		}
		var jobs []Job
		if called := localPath(syntax.Uses); called != "" {
			jobs = r.jobs(called, []values{event}, v.expandInputs(syntax.With), nesting+1)
		} else if runsOnLinux(&syntax.RunsOn, v) {
			jobs = []Job{r.resolve(job, syntax, v)}
		}
		if len(jobs) == 0 {
			continue
		}
		if rank := jobs[0].preference(entry); best == nil || slices.Compare(rank, bestRank) > 0 {
			best = jobs
			bestRank = rank
		}
	}
	return best
}

func runsOnLinux(runsOn *yaml.Node, v values) bool {
	return !slices.ContainsFunc(append(items(runsOn), items(field(runsOn, "labels"))...), func(label *yaml.Node) bool {
		return otherSystem.MatchString(v.expand(label.Value))
	})
}

func (r *reader) resolve(job Job, syntax *jobSyntax, v values) Job {
	file := r.workflow(job.File)
	outer := surroundings{
		file:   job.File,
		values: v,
		dir:    cmp.Or(syntax.Defaults.Run.Dir, file.Defaults.Run.Dir),
		shell:  cmp.Or(syntax.Defaults.Run.Shell, file.Defaults.Run.Shell),
	}.withEnv(file.Env).withEnv(syntax.Env)
	job.Container = strings.TrimSpace(v.expand(cmp.Or(syntax.Container.Value, field(&syntax.Container, "image").Value)))
	job.Deploys = syntax.Environment.Kind != 0
	job.HasServices = len(entries(&syntax.Services)) > 0
	job.MayFail = r.mayFail(job.File, v.expand(syntax.ContinueOnError))
	job.Steps = fromRepositoryRoot(r.resolveSteps(syntax.Steps, outer))
	return job
}

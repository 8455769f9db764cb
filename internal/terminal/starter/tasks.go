package starter

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/shellword"
)

const (
	tasksWorkflowPath = ".github/workflows/glovebox-tasks.yml"
	// AllTasks stands for every ready task.
	AllTasks = "all"
)

// Task is one that comes ready to use.
type Task struct{ Name, Cron, Purpose string }

// Tasks lists them. Each has a day of its own, by which the workflow tells them apart, and none is on
// the hour, when GitHub is likeliest to delay or drop a scheduled workflow.
func Tasks() []Task {
	return []Task{
		{"dependencies", "17 5 * * 1", "Update dependencies, and mend what that breaks"},
		{"lint", "17 5 * * 2", "Fix what the linters report"},
		{"docs", "17 5 * * 3", "Correct docs that the code has outgrown"},
		{"flaky-test", "17 5 * * 4", "Find a test that fails now and then, and remove the cause"},
	}
}

// ChooseTasks returns the ready tasks of these names, in any letter case.
func ChooseTasks(names []string) ([]Task, error) {
	known, chosen := []string{}, map[string]bool{}
	for _, t := range Tasks() {
		known = append(known, t.Name)
	}
	for _, given := range names {
		name := strings.ToLower(strings.TrimSpace(given))
		if name != AllTasks && !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no ready task %q: choose from %s, or %s", given, strings.Join(known, ", "), AllTasks)
		}
		chosen[name] = true
	}
	return slices.DeleteFunc(Tasks(), func(t Task) bool { return !chosen[t.Name] && !chosen[AllTasks] }), nil
}

// Addition is what some ready tasks add to a repository.
type Addition struct {
	Added    []string // the names of those that the settings lack
	Entries  []byte   // their YAML, for under "tasks:"
	Settings []byte   // the whole file with them; nil if they cannot just be put at its end
	Workflow contract.File
}

// AddTasks fits tasks to a repository and to the text of its settings, and writes nothing.
func AddTasks(detected toolchain.Description, current contract.File, tasks []Task) (Addition, error) {
	file, err := settings.ParseFile(current.Path, current.Content)
	if err != nil {
		return Addition{}, err
	}
	p, err := tasksPage(detected, file)
	if err != nil {
		return Addition{}, err
	}
	var a Addition
	for _, t := range tasks {
		if slices.ContainsFunc(file.Tasks(), func(name string) bool { return strings.EqualFold(name, t.Name) }) {
			continue
		}
		body, err := render(t.Name, p)
		if err != nil {
			return Addition{}, err
		}
		a.Added = append(a.Added, t.Name)
		a.Entries = fmt.Appendf(a.Entries, "\n  # %s.\n  %s:\n    schedule: %q%s\n", t.Purpose, t.Name, t.Cron, body)
	}
	a.Settings = appendTasks(current.Content, a.Entries, append(file.Tasks(), a.Added...))
	p.Tasks = tasksToSchedule(file, tasks)
	a.Workflow.Path = tasksWorkflowPath
	a.Workflow.Content, err = render("tasks-workflow.tmpl", p)
	return a, err
}

// tasksToSchedule returns the chosen tasks, and the ready ones that the file already has on their usual schedules.
func tasksToSchedule(file *settings.File, chosen []Task) []Task {
	return slices.DeleteFunc(Tasks(), func(t Task) bool {
		inFile := slices.ContainsFunc(file.Plans(), func(plan settings.Plan) bool { return plan.Task == t.Name && plan.Schedule.Cron() == t.Cron })
		return !inFile && !slices.Contains(chosen, t)
	})
}

func tasksPage(detected toolchain.Description, file *settings.File) (page, error) {
	s, err := settings.Resolve(file)
	if err != nil {
		return page{}, err
	}
	p, err := agentPage(s)
	if err != nil {
		return page{}, err
	}
	if p.Input == "" {
		return page{}, errors.New("the ready tasks are briefs for a model, and the agent " + s.Agent + " has none: choose another agent")
	}
	p.Chores = detected.Chores
	p.Verify = toolchain.Texts(detected.Environment(s).Verify) // The file may have checks of its own.
	return p, nil
}

// appendTasks leaves every byte of the file as it is. Reading the result shows whether the entries
// have landed under "tasks:"; if not, it returns nil.
func appendTasks(file, entries []byte, want []string) []byte {
	for _, heading := range []string{"", "\ntasks:"} {
		end := append([]byte(heading), entries...)
		if bytes.Contains(file, []byte("\r\n")) {
			end = bytes.ReplaceAll(end, []byte("\n"), []byte("\r\n"))
		}
		joined := slices.Concat(file, end)
		if parsed, err := settings.ParseFile("", joined); err == nil && slices.Equal(parsed.Tasks(), want) {
			return joined
		}
	}
	return nil
}

// Checks names the verify commands in a brief.
func (p page) Checks() string {
	if !p.hasShortChecks() {
		return "the build and the tests"
	}
	return code(p.Verify)
}

// HoldsBack reports whether the dependencies task can try each update by itself. That takes npm, and checks that fit on a line.
func (p page) HoldsBack() bool { return slices.Contains(p.Update, "npm update") && p.hasShortChecks() }

func (p page) hasShortChecks() bool {
	return len(p.Verify) > 0 && !slices.ContainsFunc(p.Verify, isScript)
}

// Subshells are the verify commands, each in a shell of its own if it could disturb the next, as `cd` does.
func (p page) Subshells() []string {
	commands := slices.Clone(p.Verify)
	for i, command := range commands {
		if strings.ContainsAny(command, ";&|#") {
			commands[i] = "bash -eo pipefail -c " + shellword.Quote(command)
		}
	}
	return commands
}

// LintAndVerify is the lint task's verify, which takes the place of the defaults' list.
func (p page) LintAndVerify() []string {
	return append(slices.DeleteFunc(slices.Clone(p.Lint), func(c string) bool { return slices.Contains(p.Verify, c) }), p.Verify...)
}

func isScript(command string) bool { return strings.Contains(command, "\n") }

func code(commands []string) string { return "`" + strings.Join(commands, " && ") + "`" }

package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/gateway/model"

	"github.com/glovebox/glovebox/internal/brief"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/sandbox/workspace"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/providers"
)

// errNothingToDo is the precheck's verdict.
var errNothingToDo = skip("the `precheck` command found nothing to do")

// step is one agent's share of a run. Only a task with `steps` has more than one.
type step struct {
	name       string
	settings   settings.Settings
	credential providers.Credential
	brief      *brief.Brief
	model      *model.Route // nil for a script
}

// planSteps finds each step's key, and picks the step that answers for the whole change and
// mends it if a check fails: the last that has a model, or else the last.
func (j *job) planSteps() (err error) {
	for _, s := range j.settings.Steps {
		j.plan = append(j.plan, &step{name: s.Name, settings: j.settings.For(s)})
	}
	if j.plan == nil {
		j.plan = []*step{{settings: j.settings}}
	}
	for _, s := range j.plan {
		if s.credential, err = workspace.CredentialFor(s.settings, j.keys()); err != nil {
			return err
		}
		if j.lead == nil || j.lead.scripted() || !s.scripted() {
			j.lead = s
		}
	}
	return nil
}

func (s *step) scripted() bool { return s.credential.Provider == contract.NoProvider }

// agents lists what the steps need installed.
func (j *job) agents() (releases []contract.AgentRelease) {
	for _, s := range j.plan {
		if !slices.Contains(releases, s.brief.Task.Agent) {
			releases = append(releases, s.brief.Task.Agent)
		}
	}
	return releases
}

// openModels gives each step its route. They share one account, and so the run's budgets.
func (j *job) openModels() (err error) {
	for _, s := range j.plan {
		if s.model, err = workspace.NewModel(s.settings, s.credential); err != nil {
			return err
		}
		if s.model != nil && j.model != nil {
			s.model.Join(j.model)
		}
		j.model = cmp.Or(j.model, s.model)
	}
	return nil
}

// runSteps runs the steps in order, each told what the earlier ones did.
func (j *job) runSteps(ctx context.Context, w *workspace.Workspace) error {
	var earlier []brief.Done
	for _, s := range j.plan {
		answer, err := j.runAgent(ctx, w, s, s.brief.After(earlier))
		if s == j.lead || err != nil {
			j.report.Answer = answer
		}
		if err != nil && s.name != "" {
			return fmt.Errorf("in the step %q, %w", s.name, err)
		} else if err != nil {
			return err
		}
		earlier = append(earlier, brief.Done{Name: s.name, Answer: answer})
	}
	return nil
}

func (j *job) runAgent(ctx context.Context, w *workspace.Workspace, s *step, task contract.Task) (report.Answer, error) {
	if s.name == "" {
		j.Log.Step("Running %s", report.AgentName(task.Agent))
	} else {
		j.Log.Step("%s: running %s", s.name, report.AgentName(task.Agent))
	}
	words, err := w.Agent(ctx, task, s.model, s.brief.Files...)
	return s.brief.ReadAnswer(words.Answer, words.Final), err
}

// describeSteps is the request of a task that has several, for the report.
func (j *job) describeSteps() string {
	lines := []string{fmt.Sprintf("Run the task %s.\n", j.settings.Task)}
	for i, s := range j.plan {
		lines = append(lines, fmt.Sprintf("%d. %s (%s)", i+1, s.name, report.AgentName(s.brief.Task.Agent)))
	}
	return strings.Join(lines, "\n")
}

// precheck ends the run before any token is spent, unless its command finds work. It gets a sandbox
// of its own, so that it can find out by trying, as with `npm update; ! git diff --quiet`.
func (j *job) precheck(ctx context.Context) error {
	if j.settings.Precheck == "" {
		return nil
	}
	j.Log.Step("Checking whether there is anything to do")
	w, err := j.runner.OpenAside(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	switch exit, err := w.Script(ctx, j.settings.Precheck); {
	case err != nil, exit.Code == 0:
		return err
	case exit.Code == 1:
		return errNothingToDo
	default:
		return contract.Failf(contract.CauseSetup, "the `precheck` command exited with %d, and must exit with 0 if there is work or 1 if there is none. Its output ended:\n%s",
			exit.Code, workspace.LastLines(exit.Message, 15))
	}
}

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

// actionFile is what the tests read of an action.yml.
type actionFile struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{}
	Runs    struct {
		Image string
		Env   map[string]string
	}
}

func parseYAML[T any](t *testing.T, text string) (parsed T) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(text), &parsed))
	return parsed
}

// follow runs the Glovebox step of a workflow in docs/workflows, with its inputs
// and a token that has its permissions and no more.
func (w *world) follow(recipe string, e fakegithub.Event) {
	w.T.Helper()
	text, err := os.ReadFile(filepath.Join("../../../docs/workflows", recipe))
	must(w.T, err)
	workflow := parseYAML[struct {
		On   map[string]yaml.Node
		Jobs map[string]struct {
			Permissions map[string]string
			Steps       []struct{ With inputs }
		}
	}](w.T, string(text))
	if _, listens := workflow.On[e.Name]; !listens || len(workflow.Jobs) != 1 {
		w.T.Fatalf("%s is not one job on %s", recipe, e.Name)
	}
	action := parseYAML[actionFile](w.T, actionDefinition(w.T))
	for _, use := range strings.Split(string(text), "steps.glovebox.outputs.")[1:] {
		if _, ok := action.Outputs[strings.Fields(use)[0]]; !ok {
			w.T.Errorf("action.yml has no output %s", strings.Fields(use)[0])
		}
	}

	var given inputs
	for _, job := range workflow.Jobs {
		level := func(scope string) fakegithub.Level {
			return map[string]fakegithub.Level{"read": fakegithub.Read, "write": fakegithub.Write}[job.Permissions[scope]]
		}
		w.Token = w.Repo.Token(fakegithub.Permissions{
			Contents: level("contents"), PullRequests: level("pull-requests"), Issues: level("issues"), Actions: level("actions"),
		})
		given = job.Steps[1].With
	}
	for name, value := range given {
		if _, ok := action.Inputs[name]; !ok {
			w.T.Errorf("action.yml has no input %s", name)
		}
		given[name] = strings.ReplaceAll(value, "${{ secrets.ANTHROPIC_API_KEY }}", modelKey)
	}
	p := w.action(w.On(e, given)).Succeeds()
	equal(w.T, "status", p.Outputs()["status"], "success")
	lacks(w.T, "the log", p.Text(), "lacks a permission")
	if file := p.Outputs()["patch-file"]; file != "" {
		uploaded, err := p.Step.Upload(file)
		must(w.T, err)
		contains(w.T, "the artifact", uploaded, "diff --git")
	}
}

func TestRecipes(t *testing.T) {
	t.Parallel()
	t.Run("commands", func(t *testing.T) {
		w := newWorld(t, files{"a": "2025\n"})
		issue := w.OpenIssue("It is 2026.")
		w.Answers("echo 2026 > a", `{}`)

		w.follow("commands.yml", w.Repo.Comment(issue, owner, "/agent fix this"))

		w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"a": "2026\n"}})
		contains(t, "the reply", w.LastReply(issue), w.OnlyPull().URL)
	})
	t.Run("review", func(t *testing.T) {
		w := newWorld(t, files{"a": "a\n"})
		pull := w.OpenPull(change{Write: files{"a": "b\n"}})
		w.Answers("touch left-by-agent", `{"description": "One thing.", "comments": [{"path": "a", "line": 1, "body": "Why b?", "severity": "Major",
			"test": {"command": "sh t/a.sh", "files": {"t/a.sh": "test ! -e left-by-agent || exit 0; echo a has $(cat a); grep -q a a"}}}]}`)

		w.follow("review.yml", w.Repo.PullEvent(pull.Number, "opened", owner))

		contains(t, "the finding", w.Repo.ReviewComments(pull.Number)[0].Body, "<kbd>Reproduced</kbd> **High**", "a has b", "passes without this pull request")

		w.Repo.Commit("topic", change{Write: files{"a": "a and b\n"}})
		w.Answers("true", `{"description": "Nothing new."}`)

		w.follow("review.yml", w.Repo.PullEvent(pull.Number, "synchronize", owner))

		contains(t, "the second review", w.Repo.Reviews(pull.Number)[1].Body, "<kbd>Fixed</kbd>", "covers only what is new")
		equal(t, "resolved", w.Repo.ReviewComments(pull.Number)[0].Resolved, true)
	})
	t.Run("triage", func(t *testing.T) {
		w := newWorld(t, files{".github/glovebox.yml": "defaults: {setup: [exit 1]}\n"})
		w.Repo.Configure(fakegithub.Settings{Labels: []string{"bug"}})
		w.OpenIssue("It crashes.")
		w.Answers("true", `{"labels": ["bug"], "duplicate_of": 1}`)

		w.follow("triage.yml", w.Repo.OpenIssue(fakegithub.Issue{Author: "stranger", Title: "It crashes"}))

		equal(t, "labels", w.Repo.Issues()[1].Labels, []string{"bug"})
		equal(t, "why it was closed", w.Repo.Issues()[1].Reason, "duplicate")
	})
	t.Run("fix CI", func(t *testing.T) {
		w := newWorld(t, files{"a": "a\n"})
		pull := w.OpenPull(change{Write: files{"a": "broken\n"}})
		job := fakegithub.Job{Name: "test", FailedStep: "Run tests", Log: "2026-01-01T00:00:01.0000000Z ##[error]a is broken\n"}
		w.Answers("echo mended > a", `{}`)

		w.follow("fix-ci.yml", w.Repo.AddRun(fakegithub.Run{Pull: pull.Number, Jobs: []fakegithub.Job{job}}))

		w.WantTree("topic", pull.HeadCommit, change{Write: files{"a": "mended\n"}})
		contains(t, "what the model was told", w.toldModel(), "a is broken")
	})
	t.Run("scheduled", func(t *testing.T) {
		w := newWorld(t, files{".github/glovebox.yml": "tasks:\n  docs: {schedule: 0 6 * * 1, prompt: Update the docs., only: [docs/**]}\n"})
		w.Answers("mkdir docs; echo new > docs/a.md", `{}`)

		w.follow("scheduled.yml", fakegithub.Event{Name: "schedule", Payload: []byte(`{"schedule": "0 6 * * 1"}`)})

		w.WantTree(w.OnlyPull().HeadCommit, "main", change{Write: files{"docs/a.md": "new\n"}})
	})
}

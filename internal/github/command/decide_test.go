package command

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/github/event"
	"github.com/glovebox/glovebox/internal/github/marker"
	"github.com/glovebox/glovebox/internal/settings"
)

// workflow returns the settings of a step with one input, written as name=value, or with none.
func workflow(t *testing.T, input string) settings.Settings {
	t.Helper()
	layer, err := settings.FromInputs([]string{"INPUT_" + input})
	if err != nil {
		t.Fatal(err)
	}
	s, err := settings.Resolve(nil, layer)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFor(t *testing.T) {
	t.Parallel()
	const job = "the workflow's job"
	for _, c := range []struct{ name, action, text, label, input, want string }{
		{"issue_comment", "created", "/agent run docs", "", "", "asked: run"},
		{"issue_comment", "created", "thanks", "", "prompt=x", "no line of the comment starts with /agent"},
		{"issue_comment", "created", "@bot help", "", "trigger=@bot", "asked: help"},
		{"issue_comment", "edited", "/agent fix", "", "", "only when its comment is created"},
		{"issue_comment", "created", marker.Marker{}.String() + "\n/agent fix", "", "", "Glovebox's own"},
		{"pull_request_review_comment", "created", "/agent fix", "", "", "asked: request"},
		{"pull_request_review", "submitted", "/agent fix-ci", "", "", "asked: fix-ci"},
		{"pull_request_review", "dismissed", "/agent fix-ci", "", "", "is submitted"},
		{"issues", "opened", "/agent plan", "", "prompt=x", "asked: plan"},
		{"issues", "opened", "broken", "", "", "gives no prompt"},
		{"issues", "edited", "/agent plan", "", "", "neither opened"},
		{"issues", "labeled", "/agent run docs", "Agent", "", "asked: request"},
		{"issues", "labeled", "/agent fix", "bug", "", `the label "agent"`},
		{"issues", "labeled", "", "agent", "prompt=x", job},
		{"issues", "closed", "", "", "prompt-file=x", job},
		{"pull_request", "opened", "", "", "", "no mode of review or ask"},
		{"pull_request", "opened", "", "", "mode=review", job},
		{"pull_request", "labeled", "", "go", "trigger-label=go", "asked: request"},
		{"pull_request_target", "synchronize", "", "", "mode=ask", job},
		{"pull_request_target", "opened", "", "", "prompt=x", job},
		{"schedule", "", "", "", "", job},
		{"workflow_run", "completed", "", "", "", job},
	} {
		e := event.Event{Name: c.name, Action: c.action, Label: c.label, Source: event.Source{Text: c.text}}
		d, err := For(e, workflow(t, c.input), []string{"docs"})
		got := d.Skip
		if d.Asked {
			got = "asked: " + string(d.Command.Kind) + d.Skip
		} else if d == (Decision{}) {
			got = job
		}
		if err != nil || !strings.Contains(got, c.want) {
			t.Errorf("%+v gave %q, %v", c, got, err)
		}
	}
}

func TestAnIssueOpenedWithACommandAndTheLabelRunsOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		body, labeller, second string
		runs                   bool
	}{
		"both at once":         {"/agent plan", "ann", "01", false},
		"the label alone":      {"It is broken.", "ann", "01", true},
		"the label later":      {"/agent plan", "ann", "30", true},
		"somebody else's word": {"/agent plan", "sam", "01", true},
	} {
		e, err := event.Parse("issues", fmt.Appendf(nil, `{"action": "labeled", "label": {"name": "agent"}, "sender": {"login": %q},
			"issue": {"number": 1, "user": {"login": "ann"}, "body": %q, "created_at": "2026-01-02T03:04:00Z", "updated_at": "2026-01-02T03:04:%sZ"}}`,
			c.labeller, c.body, c.second))
		if err != nil {
			t.Fatal(err)
		}
		if d, err := For(e, workflow(t, ""), nil); err != nil || d.Asked != c.runs || strings.Contains(d.Skip, "both the label and a command") == c.runs {
			t.Errorf("%s gave %+v, %v", name, d, err)
		}
	}
}

func TestAMistakenCommandIsStillAPersons(t *testing.T) {
	t.Parallel()
	e := event.Event{Name: "issue_comment", Action: "created", Source: event.Source{Text: "/agent --model"}}
	if d, err := For(e, workflow(t, ""), nil); !d.Asked || err == nil {
		t.Errorf("decision = %+v, error = %v", d, err)
	}
}

type examples struct {
	Name     string
	Examples []json.RawMessage
}

// githubExamples returns the example payloads of github.com and of each Enterprise Server.
func githubExamples(t *testing.T) []examples {
	t.Helper()
	files, _ := filepath.Glob("../../../.cache/github-webhooks/*/index.json")
	if len(files) == 0 {
		t.Fatal("the checkout has no .cache/github-webhooks; run `make setup` to fetch GitHub's example payloads")
	}
	var all []examples
	for _, file := range files {
		var some []examples
		data, err := os.ReadFile(file)
		if err == nil {
			err = json.Unmarshal(data, &some)
		}
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, some...)
	}
	return all
}

func TestEveryExamplePayloadGivesAJobOrAReason(t *testing.T) {
	t.Parallel()
	plain, prompted := workflow(t, ""), workflow(t, "prompt=x")
	count := 0
	for _, group := range githubExamples(t) {
		isComment := group.Name == "issue_comment" || group.Name == "pull_request_review" || group.Name == "pull_request_review_comment"
		hasThread := isComment || group.Name == "issues" || group.Name == "pull_request"
		for i, payload := range group.Examples {
			count++
			e, err := event.Parse(group.Name, payload)
			if err != nil || hasThread && (e.Thread == nil || e.Actor.Login == "") {
				t.Errorf("%s %d gave %+v, %v", group.Name, i, e, err)
			}
			// No example holds a command or the label.
			if d, err := For(e, plain, nil); err != nil || d.Asked || (d.Skip != "") != hasThread {
				t.Errorf("%s %d gave %+v, %v", group.Name, i, d, err)
			}
			if d, err := For(e, prompted, nil); err != nil || d.Asked || (d.Skip != "") != isComment {
				t.Errorf("%s %d with a prompt gave %+v, %v", group.Name, i, d, err)
			}
		}
	}
	t.Logf("%d payloads", count)
}

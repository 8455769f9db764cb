package schedule_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/glovebox/glovebox/internal/bot/app"
	"github.com/glovebox/glovebox/internal/bot/schedule"
)

func TestParseChangePushes(t *testing.T) {
	t.Parallel()
	const other = `{"modified": ["README.md", "x/.github/glovebox.yml"]}`
	for fields, want := range map[string]bool{
		`"commits": [` + other + `]`:                                                  false,
		`"commits": [` + other + `, {"added": [".github/glovebox.yml"]}]`:             true,
		`"commits": [{"removed": [".github/glovebox.yaml"]}]`:                         true,
		`"commits": [{"added": [".github/glovebox.yml"]}], "ref": "refs/heads/main"`:  false,
		`"commits": [{"added": [".github/glovebox.yml"]}], "ref": "refs/tags/trunk"`:  false,
		`"commits": [{"added": [".github/glovebox.yml"]}], "installation": {"id": 0}`: false,
		`"commits": [` + other + `], "forced": true`:                                  true,
		`"commits": [` + strings.Repeat(other+",", 19) + other + `]`:                  true,
		`"commits": []`: true,
		`"commits": 7`:  false,
	} {
		change, matters := schedule.ParseChange("push", []byte(`{"ref": "refs/heads/trunk", "installation": {"id": 7},
			"repository": {"node_id": "R_1", "default_branch": "trunk", "owner": {"login": "acme"}}, `+fields+`}`))
		same(t, fields, matters, want)
		if want {
			same(t, fields, change, schedule.Change{Installation: app.Installation{ID: 7, Owner: "acme"}, Node: "R_1"})
		}
	}
}

func TestParseChangeGitHubsOwnExamples(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("../../../.cache/github-webhooks/api.github.com/index.json")
	if err != nil {
		t.Fatalf("run `make setup` to fetch GitHub's example payloads: %v", err)
	}
	var events []struct {
		Name     string
		Examples []json.RawMessage
	}
	noError(t, json.Unmarshal(data, &events))
	var found []string
	for _, event := range events {
		for _, example := range event.Examples {
			if change, matters := schedule.ParseChange(event.Name, example); matters && change.Node == "" {
				found = append(found, event.Name+": all")
			} else if matters {
				found = append(found, event.Name+": one")
			}
		}
	}
	// None of the pushes among them touches the settings.
	same(t, "events that matter", slices.Compact(found), []string{"installation: all", "installation_repositories: all", "repository: one"})
}

package starter

import (
	"cmp"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/glovebox/glovebox/internal/repo/toolchain"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// FollowWorkflowPath is where FilesThatFollow puts the workflow that it adds.
const FollowWorkflowPath = ".github/workflows/glovebox-follow.yml"

// following is the part of a page that is about `follow`.
type following struct {
	Follow []string
	// Workflows are the patterns for the names of the workflows that check a pull request.
	Workflows []string
}

func (f following) FollowsCI() bool { return slices.Contains(f.Follow, string(settings.FollowCI)) }

func (f following) FollowsReviews() bool {
	return slices.Contains(f.Follow, string(settings.FollowReviews))
}

func (f following) FollowsConflicts() bool {
	return slices.Contains(f.Follow, string(settings.FollowConflicts))
}

// FilesThatFollow is Files for settings that give `follow`. It adds the workflow for that.
func FilesThatFollow(repository fs.FS, detected toolchain.Description, s settings.Settings) ([]contract.File, error) {
	p, err := detectedPage(detected, s)
	if err != nil {
		return nil, err
	}
	if p.Input == "" {
		return nil, contract.Failf(contract.CauseSettings, "a follow-up needs a model, and the agent %s has none: choose another with --agent", s.Agent)
	}
	for _, what := range s.Follow {
		p.Follow = append(p.Follow, string(what))
	}
	p.Workflows = checkingWorkflows(repository)
	files, filesErr := p.files()
	workflow, workflowErr := render("follow-workflow.tmpl", p)
	return append(files, contract.File{Path: FollowWorkflowPath, Content: workflow}), errors.Join(filesErr, workflowErr)
}

// patternCharacter matches what has a meaning in the `workflows` of a workflow_run trigger.
var patternCharacter = regexp.MustCompile(`[*?+\[\]!\\]`)

// checkingWorkflows returns a pattern for each workflow that a push or a pull request starts, except for Glovebox's own.
func checkingWorkflows(repository fs.FS) (patterns []string) {
	paths, _ := fs.Glob(repository, ".github/workflows/*.y*ml") // The pattern is valid.
	for _, path := range paths {
		var workflow struct {
			Name string
			On   yaml.Node
		}
		data, err := fs.ReadFile(repository, path)
		if err != nil || yaml.Unmarshal(data, &workflow) != nil {
			continue // GitHub does not run it either.
		}
		// The triggers are one word, a list of words, or the keys of a mapping.
		checks := slices.ContainsFunc(append(workflow.On.Content, &workflow.On), func(trigger *yaml.Node) bool {
			return trigger.Value == "push" || trigger.Value == "pull_request"
		})
		if checks && !strings.HasPrefix(strings.ToLower(workflow.Name), "glovebox") {
			patterns = append(patterns, patternCharacter.ReplaceAllString(cmp.Or(workflow.Name, path), `\$0`))
		}
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

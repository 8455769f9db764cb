package workflow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// knownEvents are the events that can start a workflow. The list serves only to point out a misspelt one.
var knownEvents = strings.Fields(`branch_protection_rule check_run check_suite create delete deployment deployment_status discussion
	discussion_comment fork gollum image_version issue_comment issues label merge_group milestone page_build project project_card
	project_column public pull_request pull_request_review pull_request_review_comment pull_request_target push registry_package
	release repository_dispatch schedule status watch workflow_call workflow_dispatch workflow_run`)

// eventsOf returns the values of each event on which a workflow checks a change. It lists an unknown event as skipped.
func (r *reader) eventsOf(name string) []values {
	file := r.workflow(name)
	filters := filtersByEvent(&file.On)
	if len(filters) == 0 && file.isWellFormed {
		r.files.Skip(name, "it names no event under `on`")
	}
	for _, event := range slices.Sorted(maps.Keys(filters)) {
		if !slices.Contains(knownEvents, event) {
			r.files.Skip(fmt.Sprintf("the event %.60q in %s", event, name), "Glovebox knows no such event, and looks for `push` and `pull_request`")
		}
	}
	var events []values
	if filters["pull_request"] != nil {
		events = append(events, eventValues("pull_request", "refs/pull/1/merge"))
	}
	if push := filters["push"]; push != nil && !isOnlyForTags(push) {
		events = append(events, eventValues("push", "refs/heads/main"))
	}
	return events
}

// filtersByEvent reads `on`, which is one event, a list of events, or a mapping from events to their filters.
func filtersByEvent(on *yaml.Node) map[string]*yaml.Node {
	filters := map[string]*yaml.Node{}
	for _, item := range items(on) {
		filters[keyword(item.Value)] = &yaml.Node{}
	}
	for _, e := range entries(on) {
		filters[keyword(e.key)] = e.value
	}
	delete(filters, "")
	return filters
}

func isOnlyForTags(push *yaml.Node) bool {
	has := func(filter string) bool { return !field(push, filter).IsZero() }
	return has("tags") && !has("branches") && !has("branches-ignore")
}

func eventValues(event, ref string) values {
	return values{"runner.os": "Linux", "github.event_name": event, "github.ref": ref, "github.ref_type": "branch"}
}

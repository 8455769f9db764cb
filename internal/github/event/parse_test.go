package event

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	t.Parallel()
	const (
		common = `"action": "labeled", "sender": {"login": "sam", "id": 1}, "repository": {"id": 9, "default_branch": "main"}`
		when   = `"2026-01-02T03:04:05Z"`
		byAnn  = `"id": 5, "node_id": "N", "html_url": "u", "body": "text", "user": {"login": "ann", "id": 2, "type": "Bot"}`
		pull   = `"pull_request": {"number": 3, "body": null, "base": {"repo": {"id": 9}}, "head": {"sha": "abc", "repo": `
		run    = `"workflow_run": {"id": 4, "head_sha": "def", "triggering_actor": {"login": "x[bot]"}, "actor": {"login": "y"}, `
	)
	at := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	sam, ann, bot := Actor{Login: "sam", ID: 1}, Actor{Login: "ann", ID: 2, Bot: true}, Actor{Login: "x[bot]", Bot: true}
	source := func(kind SourceKind) Source { return Source{Kind: kind, ID: 5, NodeID: "N", Text: "text", URL: "u"} }
	inline := func(root int64) Source {
		s := source(SourceReviewComment)
		s.ReplyTo, s.Path, s.Line = root, "a.go", 8
		return s
	}
	own, forked := &Thread{Number: 3, IsPull: true, HeadSHA: "abc"}, &Thread{Number: 3, IsPull: true, HeadSHA: "abc", FromFork: true}

	for _, c := range []struct {
		name, fields string
		want         Event
	}{
		{"schedule", `"schedule": "0 6 * * 1"`, Event{}},
		{"discussion_comment", `"comment": {"id": "other"}, "label": 1`, Event{Actor: sam}},
		{"issues", `"issue": null`, Event{Actor: sam}},
		{"issues", `"label": {"name": "agent"}, "issue": {"number": 3, "title": "T", "author_association": "NONE", "updated_at": ` + when + `,` + byAnn + `}`,
			Event{Actor: sam, At: at, Label: "agent", Source: source(SourceIssue), Thread: &Thread{Number: 3, Title: "T", Body: "text", Author: ann, Association: "NONE"}}},
		{"issue_comment", `"issue": {"number": 3, "pull_request": {"url": "p"}}, "comment": {"created_at": ` + when + `,` + byAnn + `}`,
			Event{Actor: ann, At: at, Source: source(SourceComment), Thread: &Thread{Number: 3, IsPull: true}}},
		{"pull_request", pull + `{"id": 10}}}`, Event{Actor: sam, Thread: forked, FromFork: true}},
		{"pull_request_target", pull + `null}}`, Event{Actor: sam, Thread: forked, FromFork: true}},
		{"pull_request_review", pull + `{"id": 9}}}, "review": {"submitted_at": ` + when + `,` + byAnn + `}`,
			Event{Actor: ann, At: at, Thread: own, Source: source(SourceReview)}},
		{"pull_request_review_comment", pull + `{"id": 9}}}, "comment": {"path": "a.go", "line": 8, ` + byAnn + `}`,
			Event{Actor: ann, Thread: own, Source: inline(5)}},
		{"pull_request_review_comment", pull + `{"id": 9}}}, "comment": {"path": "a.go", "line": null, "original_line": 8, "in_reply_to_id": 2, ` + byAnn + `}`,
			Event{Actor: ann, Thread: own, Source: inline(2)}},
		{"workflow_run", run + `"head_repository": {"id": 10}, "pull_requests": []}`, Event{Actor: bot, WorkflowRun: 4, FromFork: true}},
		{"workflow_run", run + `"head_repository": {"id": 9}, "pull_requests": [{"number": 1, "base": {"repo": {"id": 10}}}, {"number": 3, "base": {"repo": {"id": 9}}}]}`,
			Event{Actor: bot, WorkflowRun: 4, Thread: &Thread{Number: 3, IsPull: true, HeadSHA: "def"}}},
	} {
		got, err := Parse(c.name, []byte("{"+common+","+c.fields+"}"))
		c.want.Name, c.want.Action, c.want.DefaultBranch = c.name, "labeled", "main"
		if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
			t.Errorf("%s %s: %v (-want +got):\n%s", c.name, c.fields, err, diff)
		}
	}
}

func TestAPayloadMayBeEmptyButNotBroken(t *testing.T) {
	t.Parallel()
	for _, payload := range []string{"", "\n", "{}", "null"} {
		if got, err := Parse("workflow_run", []byte(payload)); err != nil || got != (Event{Name: "workflow_run"}) {
			t.Errorf("%q gave %+v, %v", payload, got, err)
		}
	}
	if _, err := Parse("issues", []byte("{")); err == nil || !strings.Contains(err.Error(), "payload of the issues event") {
		t.Errorf("error = %v", err)
	}
}

package e2e

import (
	"flag"
	"strings"
	"testing"
	"time"

	fakemodel "github.com/glovebox/glovebox/internal/dev/fake/model"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

var overloadTime = flag.Duration("overload", time.Minute, "how long the provider is busy in TestAgentsOutlastAnOverload")

// overloaded is a run whose provider is busy for a time.
type overloaded struct {
	name, agent string
	modelName   string
	outage      fakemodel.Outage

	model *fakemodel.Server
	run   *process
}

// The runs go on side by side, so that together they take little longer than one outage.
func TestAgentsOutlastAnOverload(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	const ask = 45 * time.Second
	cases := []*overloaded{
		{name: "529", agent: "claude-code", outage: fakemodel.Outage{Status: 529}},
		{name: "subagents", agent: "claude-code", outage: fakemodel.Outage{Status: 529, Place: fakemodel.AtStreamStart, WithSubagents: true}},
		{name: "in mid-stream", agent: "claude-code", outage: fakemodel.Outage{Status: 529, Place: fakemodel.InMidStream}},
		{name: "a pause in the body", agent: "codex", outage: fakemodel.Outage{Status: 429, AskInBody: ask}},
		{name: "in mid-stream", agent: "codex", outage: fakemodel.Outage{Status: 503, Place: fakemodel.InMidStream}},
		{name: "a pause in the body", agent: "gemini", outage: fakemodel.Outage{Status: 429, AskInBody: ask}},
		{name: "in mid-stream", agent: "gemini", outage: fakemodel.Outage{Status: 503, Place: fakemodel.InMidStream}},
		{name: "a pause in a header", agent: "opencode", outage: fakemodel.Outage{Status: 429, AskInHeader: ask}},
		{name: "in mid-stream", agent: "opencode", outage: fakemodel.Outage{Status: 529, Place: fakemodel.InMidStream}},
		{name: "in Gemini's stream", agent: "opencode", modelName: "google/gemini-2.5-pro", outage: fakemodel.Outage{Status: 503, Place: fakemodel.InMidStream}},
	}
	for _, c := range cases {
		c.start(w)
	}
	for _, c := range cases {
		t.Run(c.agent+"/"+c.name, func(t *testing.T) {
			<-c.run.Done // An outage may be longer than the usual patience. The run's `timeout` bounds the wait.
			if code := c.run.cmd.ProcessState.ExitCode(); code != 0 {
				t.Fatalf("exit code = %d: %s", code, c.run.Result().Error)
			}
			c.check(t, ask)
		})
	}
}

func (c *overloaded) start(w *world) {
	first := step{Shell: "echo made > made.txt"}
	if c.outage.WithSubagents {
		first = step{Subagents: 3}
	}
	w.Script(first, step{Say: "Done."})
	c.outage.For = *overloadTime
	c.model = w.Model
	c.model.Overload(c.outage)
	timeout := *overloadTime + 4*time.Minute
	c.run = w.run("--agent", c.agent, "--model", c.modelName, "--no-activity-timeout", "40s", "--timeout", timeout.String(), "Make a file.")
}

func (c *overloaded) check(t *testing.T, ask time.Duration) {
	result := c.run.Result()
	equal(t, "summary", result.ChangesSummary, "Done.")
	contains(t, "the log", c.run.Text(), "» Waiting for ", "answers again")
	if c.outage.WithSubagents {
		requests := c.model.Requests()
		equal(t, "the subagents' answers", strings.Count(string(requests[len(requests)-1].Body), fakemodel.SubagentAnswer), 3)
	} else {
		equal(t, "files changed", result.FilesChanged, []string{"/work/made.txt"})
		equal(t, "turns", result.Turns, 2)
	}
	asked := c.outage.AskInBody+c.outage.AskInHeader > 0
	if most := int(*overloadTime/ask) + 1; asked && c.model.TurnedAway() > most {
		t.Errorf("%d requests were turned away, and %d would have been with the pauses that were asked for", c.model.TurnedAway(), most)
	}
}

func TestProvidersThatWillNeverAnswerEndTheRunAtOnce(t *testing.T) {
	t.Parallel()
	const noQuota = "Quota exceeded for metric: generate_content_free_tier_requests, limit: 0, model: gemini-3.1-pro. Please retry in 45s."
	for name, c := range map[string]struct {
		flags []string
		step  step
		cause contract.Cause
		cure  string
	}{
		"no credit": {[]string{"--agent=codex"}, step{Status: 429, Code: "insufficient_quota"}, contract.CauseRateLimit, "add credit"},
		"limit 0": {
			[]string{"--agent=opencode", "--model=google/gemini-3.1-pro-preview"}, step{Status: 429, Message: noQuota},
			contract.CauseModelAccess, "set model to another",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"a": ""})
			w.Script(c.step)
			w.run(append(c.flags, "Work.")...).Fails(c.cause, c.cure)
			if requests := len(w.Model.Requests()); requests > 2 {
				t.Errorf("%d requests were made", requests)
			}
		})
	}
}

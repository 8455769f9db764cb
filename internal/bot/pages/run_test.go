package pages_test

import (
	"bufio"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/glovebox/glovebox/internal/bot/journal"
	"github.com/glovebox/glovebox/internal/bot/store"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/event"
	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/report"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/text/progress"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const yearPatch = "diff --git a/year.txt b/year.txt\n--- a/year.txt\n+++ b/year.txt\n@@ -1 +1 @@\n-2025\n+2026\n"

// conclude ends a run as the bot does.
func (w *world) conclude(run store.Run, r report.Run) {
	w.check(w.store.End(w.t.Context(), run, store.Outcome{Status: r.Result.Status, Title: report.Conclusion(r), Result: must(r.Result.Encode())}))
}

// logStep starts a phase at a time.
func (w *world) logStep(run store.Run, name string, at time.Time) {
	start := must(w.store.LogSize(w.t.Context(), run))
	w.check(w.store.AppendLog(w.t.Context(), run, store.LogPart{Start: start, Step: name, At: at, Data: []byte("s" + name + "\n")}))
}

func TestTheVerdictSaysWhatBecameOfTheChange(t *testing.T) {
	w := newWorld(t)
	const before, now = "https://github.test/acme/old-name", `href="https://github.test/acme/App-0`
	pull := github.PullRequest{Number: 7, URL: before + "/pull/7"}
	seePull := now + `/pull/7">See pull request #7`
	w.check(w.store.SetPullState(t.Context(), store.Delivery{Origin: store.Origin{Repo: w.repos[0], Thread: 7}}, store.PullMerged))
	for _, c := range []struct {
		published report.Published
		want      []string
	}{
		{report.Published{PullRequest: pull}, []string{"<h2>Glovebox opened pull request #7</h2>", seePull, "has been merged."}},
		{report.Published{Action: report.Unchanged, PullRequest: pull}, []string{"the same change as pull request #7, and pushed nothing</h2>", seePull}},
		{report.Published{Action: report.Declined, About: pull}, []string{"declined in pull request #7, and did not propose it again</h2>", seePull}},
		{report.Published{Action: report.Withdrawn, About: pull}, []string{"and closed pull request #7</h2>", seePull}},
		{
			report.Published{Branch: "topic", Commit: "1234567890", CommitURL: before + "/commit/123", CompareURL: before + "/compare/topic"},
			[]string{"pushed 1234567 to topic</h2>", now + `/commit/123">See the commit`, now + `/compare/topic">Open a pull request`},
		},
		{report.Published{}, []string{"proposes changes to 1 file</h2>", "because <code>publish</code> is <code>summary</code>"}},
	} {
		run := w.begin(w.repos[0])
		w.check(journal.SavePatch(t.Context(), w.store, run, []byte(yearPatch), nil))
		w.check(journal.SaveRecord(t.Context(), w.store, run, journal.Record{Policy: []settings.Entry{{Name: "publish", Value: "summary"}}}))
		w.conclude(run, report.Run{
			Published: c.published, Changes: &changes.Set{Files: make([]changes.File, 1)},
			Result: contract.Result{Status: contract.StatusSuccess, PullRequestNumber: c.published.PullRequest.Number},
		})
		w.lacks(w.get(list+"/"+run.ID, c.want...), "old-name")
	}
}

func TestAnApprovedRunHasOneStateAndCountsOnlyItsWork(t *testing.T) {
	w := newWorld(t)
	run := w.begin(w.repos[0])
	began := time.Now().Add(-3 * time.Hour).Truncate(time.Second)
	must(w.db.Exec(t.Context(), `UPDATE runs SET created_at = $1, started_at = $1`, began.UnixMilli()))
	w.logStep(run, "Running the agent", began)
	w.logStep(run, "Waiting for approval", began.Add(90*time.Second))
	w.check(journal.SavePatch(t.Context(), w.store, run, []byte(yearPatch), nil))
	w.hold(run)
	const current = `aria-current="step"><span>`
	w.get(list+"/run-1", current+"Waiting for approval")

	queued := w.post(list+"/run-1/approve", "attempt=1", `queued">Queued`, "<h2>Queued</h2>", current+"Queued", "<strong>1m 30s</strong>")
	w.lacks(queued, "Publishing", "Live", current+"Waiting")
	w.get(list, "<span>1m 30s</span>")

	run = must(w.store.Begin(t.Context(), 1))
	resumed := time.Now().Add(time.Hour).Truncate(time.Second)
	w.logStep(run, "Pushing", resumed)
	w.lacks(w.get(list+"/run-1", `running">Publishing`, "<h2>Publishing</h2>", current+"Pushing", "year.txt"), ">Running<")
	w.end(run, contract.StatusSuccess)
	must(w.db.Exec(t.Context(), `UPDATE runs SET ended_at = $1`, resumed.Add(5*time.Second).UnixMilli()))
	w.get(list, "<span>1m 35s</span>")
}

func TestARunShowsItsToolsAttemptsAndDoubts(t *testing.T) {
	w := newWorld(t)
	run := w.begin(w.repos[0])
	w.check(journal.SaveRecord(t.Context(), w.store, run, journal.Record{Evidence: &report.Evidence{
		Checks: []report.Check{{Command: "npm test", Source: "package.json", ExitCode: 1, FailedBefore: true}},
	}}))
	w.conclude(run, report.Run{Result: contract.Result{
		Status: contract.StatusSuccess, Tools: map[string]string{"python": "3.13.1", "node": "24.1.0"},
		Attempts: []contract.Attempt{
			{Number: 1, AgentType: "codex", Model: "one", Result: contract.AttemptUnfinished, Cause: contract.CauseTimeout, Error: "it took <too> long"},
			{Number: 2, AgentType: "codex", Model: "two", Result: contract.AttemptUnverified, Chosen: true, Reason: "it alone finished", Files: 1},
		},
	}})

	w.get(list+"/run-1", "<div>Node 24.1.0</div><div>Python 3.13.1</div>", "Out of time", "It took &lt;too&gt; long.",
		`two</strong> <span class="badge success">Chosen`, "It alone finished.", "1 file",
		"Not verified", `The check <code class="code">npm test</code>`, "detected in package.json")
}

func TestAttemptsSideBySideAreNotTakenForEachOther(t *testing.T) {
	w := newWorld(t)
	run := w.begin(w.repos[0])
	began := time.Now().Add(-time.Hour).Truncate(time.Second)
	w.logStep(run, "Making 2 attempts, because of `attempts`", began)
	w.logStep(run, "[1 codex] Running npm test", began)
	w.logStep(run, "[2 claude-code] Running npm test", began.Add(time.Second))
	log := must(journal.Open(t.Context(), w.store, run))
	log.Write(progress.Folded, "[1 codex] ok")
	log.Write(progress.Folded, "[2 claude-code] ok")
	w.check(log.Close(t.Context()))
	w.logStep(run, "Taking attempt 1", began.Add(5*time.Minute))

	page := w.get(list+"/run-1", `attempts</code></span><span class="quiet">5m 0s`,
		"<summary>[1 codex] It passed.", "<summary>[2 claude-code] It passed.", `"step">[1 codex] Running npm test`)
	w.lacks(page, "<span>[1 codex]")
}

func TestAFollowUpSaysThatNobodyAsked(t *testing.T) {
	w := newWorld(t)
	origin := store.Origin{Repo: w.repos[0], Thread: 7, Event: event.FollowName, Payload: event.FollowPayload(7, "Mend the year")}
	must(w.store.Start(t.Context(), origin, "follow", event.Actor{}))
	w.end(must(w.store.Begin(t.Context(), 1)), contract.StatusFailure)

	w.get(list, "Follow-up: Mend the year", "acme/App-0#7 · by itself")
	w.lacks(w.get(list+"/follow", "Started as a follow-up", "/acme/App-0/pull/7"), ">Retry<", "log.txt")
}

// listen opens a run's stream, and returns a function that waits for an event and gives all that came before it.
func (w *world) listen(run store.Run) (await func(event string) string) {
	resp, err := w.client.Do(must(http.NewRequestWithContext(w.t.Context(), http.MethodGet, w.url+list+"/"+run.ID+"/events?at=0&stage="+string(run.State), nil)))
	w.check(err)
	w.t.Cleanup(func() { resp.Body.Close() })
	lines := bufio.NewReader(resp.Body)
	return func(event string) (text string) {
		if resp.StatusCode != http.StatusOK {
			return "" // A browser would get the same refusal for its page.
		}
		for !strings.HasSuffix(text, "event: "+event+"\n") {
			line, err := lines.ReadString('\n')
			if text += line; err != nil { // The stream's time is up, and a browser would connect again.
				return text + w.listen(run)(event)
			}
		}
		return text
	}
}

func TestAQuietStreamShowsThatItIsAlive(t *testing.T) {
	w := newWorld(t)
	run := w.begin(w.repos[0])
	w.logStep(run, "Waiting for approval", time.Now().Add(-2*time.Hour)) // So its timeline changes only once a minute.
	must(w.db.Exec(t.Context(), `UPDATE runs SET created_at = 1`))
	w.hold(run)
	run.State = store.Held

	if got := w.listen(run)("alive"); !strings.HasSuffix(got, "event: alive\n") {
		t.Errorf("the stream has sent %q", got)
	}
}

func TestARunIsHiddenFromThoseWhoCannotReadItsSubmodules(t *testing.T) {
	w := newWorld(t)
	w.github[1].SetPerson("writer", fakegithub.Person{})
	writer := w.as("writer")
	run := w.begin(w.repos[0])
	w.check(w.store.AddPrivateSource(t.Context(), run, w.repos[2]))
	writer.get(list+"/run-1", "Task: run-1")

	await := writer.listen(run)
	w.check(w.store.AddPrivateSource(t.Context(), run, w.repos[1]))
	log := must(journal.Open(t.Context(), w.store, run))
	log.Write(progress.Output, "the plans")
	w.check(log.Close(t.Context()))

	w.lacks(await("changed"), "the plans")
	for _, path := range []string{"", "/log.txt", "/log?before=99", "/events?at=0&stage=running", "/changes.patch", "/result.json"} {
		w.lacks(writer.get(list+"/run-1"+path, "has read another private repository"), "the plans")
	}
	w.get(list+"/run-1", "the plans")
}

package scenarios

import (
	"fmt"
	"net/http"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github/marker"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

const followAll = "version: 1\ndefaults: {follow: [ci, reviews, conflicts], max-follow-ups: 2}\n"

// followed is a world with a pull request that Glovebox has opened.
type followed struct {
	*world
	pull  int
	given inputs
}

func newFollowed(t *testing.T, config, request string) *followed {
	t.Helper()
	w := &followed{world: newWorld(t, files{configFile: config, "date.txt": "2025\n"})}
	w.Token = w.Repo.Token(fakegithub.Permissions{
		Contents: fakegithub.Write, PullRequests: fakegithub.Write, Issues: fakegithub.Write, Actions: fakegithub.Write, Checks: fakegithub.Read,
	})
	fixDate(w.world)
	w.Says(w.OpenIssue("It is 2026."), request).Succeeds()
	w.pull = w.OnlyPull().Number
	return w
}

func (w *followed) hears(e fakegithub.Event) *run {
	w.CheckOut(fakegithub.CheckoutOptions{})
	return w.action(w.On(e, w.given))
}

// runs checks that an event leads to one run, whose agent runs a command.
func (w *followed) runs(e fakegithub.Event, shell string) {
	w.T.Helper()
	w.Answers(shell, `{"title":"Follow up"}`)
	w.hears(e).Succeeds()
	equal(w.T, "runs of the agent", len(w.agent.briefings()), 1)
}

// ignores checks that an event starts no agent and writes no comment, for this reason.
func (w *followed) ignores(e fakegithub.Event, reason string) {
	w.T.Helper()
	before := len(w.GitHub.Calls(fakegithub.CreateComment))
	outputs := w.hears(e).Succeeds().Outputs()
	equal(w.T, "status", outputs["status"], "skipped")
	contains(w.T, "the reason", outputs["summary"], reason)
	equal(w.T, "comments", len(w.GitHub.Calls(fakegithub.CreateComment)), before)
}

func failedJob(name string) fakegithub.Job {
	return fakegithub.Job{Name: name, FailedStep: "Run", Log: "the log of " + name + "\n"}
}

func (w *followed) ciFails() fakegithub.Event {
	return w.Repo.AddRun(fakegithub.Run{Pull: w.pull, Actor: fakegithub.ActionsBot, Jobs: []fakegithub.Job{failedJob("test")}})
}

func (w *followed) baseConflicts() fakegithub.Event {
	w.Repo.Commit("main", change{Write: files{"date.txt": "the year 2025\n"}})
	return w.Repo.PushEvent("main")
}

func dispatchFor(pull int) fakegithub.Event {
	return fakegithub.Event{Name: "workflow_dispatch", Payload: fmt.Appendf(nil, `{"inputs": {"follow-pull-request": "%d"}}`, pull)}
}

func TestFollowWaitsForEveryCheckAndLeavesThoseOfTheBase(t *testing.T) {
	w := newFollowed(t, followAll, "/agent")
	scanner := w.GitHub.CreateApp("scanner", fakegithub.Permissions{Checks: fakegithub.Write})
	w.Repo.AddRun(fakegithub.Run{Workflow: "Lint", Jobs: []fakegithub.Job{failedJob("old")}})
	w.ignores(w.Repo.AddRun(fakegithub.Run{Pull: w.pull, Workflow: "Lint", Jobs: []fakegithub.Job{failedJob("old")}}), "also fail on the base")
	w.Repo.AddRun(fakegithub.Run{Pull: w.pull, Workflow: "Glovebox review", Jobs: []fakegithub.Job{failedJob("own")}})
	w.Repo.AddRun(fakegithub.Run{Pull: w.pull, Workflow: "Commands", Event: "pull_request_review", Running: true})
	w.Repo.AddCheck(scanner, w.pull, fakegithub.CheckRun{Name: "Glovebox", Conclusion: "failure", Summary: "the bot's own"})
	slow := w.Repo.AddRun(fakegithub.Run{Pull: w.pull, Workflow: "Slow", Running: true})
	failed := w.ciFails()
	w.ignores(failed, "still running")
	w.ignores(w.Repo.AddCheck(scanner, w.pull, fakegithub.CheckRun{Name: "Scan", Conclusion: "failure", Summary: "a weak cipher"}), "still running")
	w.Repo.Comment(w.pull, "eve", "a stranger's advice")

	w.runs(w.Repo.Rerun(slow.ID, fakegithub.Job{Name: "slow"}), "true")

	contains(t, "the prompt", w.prompted(), "Make the failed checks pass", "the log of test", "a weak cipher")
	lacks(t, "the prompt", w.toldModel(), "the log of old", "the log of own", "the bot's own", "a stranger's advice")
	w.ignores(failed, "nothing is due")
	w.ignores(w.ciFails(), "nothing is due")
}

func TestFollowLeavesWhatIsNotOurs(t *testing.T) {
	w := newFollowed(t, followAll, "/agent")
	old := w.ciFails()
	w.Repo.Commit(w.OnlyPull().Head, change{Write: files{"mine.txt": "a person's\n"}})
	w.ignores(old, "no check has failed")
	w.ignores(w.ciFails(), "not Glovebox's")

	w.Repo.Commit("forged", change{Write: files{"b": "b\n"}})
	forged := w.Repo.OpenPull(fakegithub.Pull{Head: "forged", Body: marker.Marker{Run: "1"}.String()})
	w.ignores(w.Repo.RequestChanges(forged.Number, owner, "More."), "no pull request that Glovebox opened")
}

func TestFollowAnswersEachRequestForChangesOnce(t *testing.T) {
	w := newFollowed(t, "version: 1\ndefaults: {follow: [reviews]}\n", "/agent")
	w.Repo.SetPerson("ann", fakegithub.Person{Role: "write"})
	w.ignores(w.ciFails(), "nothing is due")
	w.ignores(w.Repo.RequestChanges(w.pull, "eve", "A stranger's wish."), "nothing is due")
	withdrawn := w.Repo.RequestChanges(w.pull, "ann", "Or perhaps not.")
	w.Repo.Approve(w.pull, "ann")
	w.ignores(withdrawn, "nothing is due")

	commanded := w.Repo.RequestChanges(w.pull, owner, "/agent add a")
	w.ignores(dispatchFor(w.pull), "nothing is due")
	w.runs(commanded, "echo a > a")
	w.ignores(w.Repo.RequestChanges(w.pull, owner, "", fakegithub.Inline{Path: "a", Line: 1, Body: "/agent mend this"}), "nothing is due")

	review := w.Repo.RequestChanges(w.pull, "ann", "Add b.")
	w.Repo.Comment(w.pull, "eve", marker.Marker{Run: "1", FollowUp: &marker.FollowUp{Reviews: []int64{review.ID}}, Halt: marker.HaltCancelled}.String())
	w.Script(step{Status: http.StatusBadRequest, Message: "refused"})
	w.hears(review).Exits(contract.CauseAgent.ExitCode())
	contains(t, "the prompt", w.prompted(), "Add b.")
	w.ignores(review, "nothing is due")

	w.Repo.RequestChanges(w.pull, "ann", "Add c.")
	w.Repo.ClosePull(w.pull)
	w.ignores(review, "closed")
}

func TestFollowDealsWithAllThatIsDueInOneRun(t *testing.T) {
	w := newFollowed(t, followAll, "/agent")
	w.Repo.Commit("main", change{Write: files{"other.txt": "no conflict\n"}})
	w.ignores(w.Repo.PushEvent("main"), "nothing else is due")
	events := []fakegithub.Event{w.ciFails(), w.Repo.RequestChanges(w.pull, owner, "Say which year."), w.baseConflicts()}
	w.Repo.DelayMergeable(2)

	w.runs(events[2], "echo the year 2026 > date.txt")

	contains(t, "the prompt", w.prompted(), "Resolve the conflicts", "Say which year.", "the log of test")
	equal(t, "the second parent", w.Repo.Show(w.OnlyPull().HeadCommit).Parents[1], w.Repo.Head("main"))
	for _, e := range events {
		w.ignores(e, "nothing else is due")
	}
}

func TestFollowStopsAtItsLimitUntilSomeoneSpeaks(t *testing.T) {
	w := newFollowed(t, "version: 1\ndefaults: {allow-bots: ['helper[bot]']}\n", "/agent")
	w.ignores(w.ciFails(), "`follow` is not set")
	w.given = inputs{"follow": "ci", "max-follow-ups": "1"}
	w.runs(w.ciFails(), "echo 1 >> tries")
	w.hears(w.ciFails()).Succeeds()
	contains(t, "the comment", w.LastReply(w.pull), "stopped after 1 follow-up in a row")
	equal(t, "runs of the agent", len(w.agent.briefings()), 1)

	w.Repo.Comment(w.pull, "eve", "Go on.")
	w.Repo.Comment(w.pull, "helper[bot]", "Go on.")
	w.ignores(w.ciFails(), "max-follow-ups")
	w.Repo.Comment(w.pull, owner, "Go on.")
	w.runs(dispatchFor(w.pull), "echo 2 >> tries")
}

func TestCancelEndsTheFollowingUntilTheNextCommand(t *testing.T) {
	w := newFollowed(t, followAll, "/agent")
	w.Says(w.pull, "/agent cancel").Succeeds()
	contains(t, "the reply", w.LastReply(w.pull), "no longer follows", "To resume")
	w.Repo.Comment(w.pull, owner, "A remark.")
	w.ignores(w.ciFails(), "`cancel` has ended")

	w.runs(w.Repo.Comment(w.pull, owner, "/agent add a"), "echo a > a")
	w.runs(w.ciFails(), "echo b > b")
}

func TestFollowUpSpendsNothingUnlessItIsTheFirstOnRecord(t *testing.T) {
	w := newFollowed(t, followAll, "/agent")
	failed := w.ciFails()
	w.Answers("echo b > b", `{}`)
	w.GitHub.Inject(fakegithub.CreateComment, fakegithub.Fault{Times: 2, Status: http.StatusForbidden, Message: "Resource not accessible by integration"})
	contains(t, "the error", w.hears(failed).Exits(1).Result().Error, "recording the follow-up")

	rival := marker.Marker{Run: "rival", FollowUp: &marker.FollowUp{Head: w.OnlyPull().HeadCommit, Checks: true}}
	w.GitHub.Before(fakegithub.CreateComment, func() { w.Repo.Comment(w.pull, fakegithub.ActionsBot, rival.String()) })
	w.hears(failed).Succeeds()

	contains(t, "the comment", w.LastReply(w.pull), "already taken this on")
	lacks(t, "the comment", w.LastReply(w.pull), "follow_up")
	equal(t, "runs of the agent", len(w.agent.briefings()), 0)
}

const followingTask = `version: 1
tasks:
  year: {prompt: Update the year., follow: [ci, conflicts], only: [date.txt]}
`

func TestFollowUpKeepsItsTasksLimitsButNotItsPrompt(t *testing.T) {
	w := newFollowed(t, followingTask, "/agent run year")
	w.Answers("echo b > b", `{}`)

	w.hears(w.ciFails()).Fails(contract.CauseGuard, "`only`")

	contains(t, "the prompt", w.prompted(), "the log of test")
	lacks(t, "the prompt", w.prompted(), "leave it alone.\n\nUpdate the year.")
}

func TestFollowUpKeepsTheLimitsOfATaskThatWasRetried(t *testing.T) {
	w := &followed{world: newWorld(t, files{configFile: followingTask, "date.txt": "2025\n"})}
	w.Token = w.Repo.Token(fakegithub.Permissions{
		Contents: fakegithub.Write, PullRequests: fakegithub.Write, Issues: fakegithub.Write, Actions: fakegithub.Write,
	})
	issue := w.OpenIssue("It is 2026.")
	w.Answers("echo b > b", `{}`)
	w.Says(issue, "/agent run year").Fails(contract.CauseGuard, "`only`")
	fixDate(w.world)
	w.Says(issue, "/agent retry").Succeeds()
	w.pull = w.OnlyPull().Number
	w.Answers("echo b > b", `{}`)

	w.hears(w.ciFails()).Fails(contract.CauseGuard, "`only`")
}

func TestTasksPullRequestIsLeftToItsTaskUntilItHasASecondCommit(t *testing.T) {
	w := &followed{world: newWorld(t, files{configFile: followingTask, "date.txt": "2025\n"})}
	fixDate(w.world)
	w.action(w.Step(inputs{"task": "year"})).Succeeds()
	w.pull = w.OnlyPull().Number
	push := w.baseConflicts()
	w.ignores(push, "nothing else is due")

	w.runs(w.ciFails(), "echo 2027 > date.txt")
	w.runs(push, "echo the year 2027 > date.txt")
	equal(t, "the file", w.Repo.Files(w.OnlyPull().Head)["date.txt"], "the year 2027\n")
}

package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/github/marker"
)

// followAgent is the model's one script, since a bot keeps its model. It tells from the files which chapter
// it is in, and finds the review threads of its prompt in Claude Code's transcript.
const followAgent = `grep -rho 'code of review thread [0-9]*' ~/.claude/projects | tr -dc '0-9\n' | sort -u | jq -s '{
  title: "Fix the year", description: "## Why\n\nThe year was wrong.", replies: map({thread: ., body: "I have mended that.", resolved: true})
}' > ~/.glovebox/answer.json
if grep -q '^<<<<<<<' date.txt; then printf 'Year 2026\nJanuary\nFirst\n' > date.txt
elif grep -q 2025 date.txt; then printf '2026\njanuary\nfirst\n' > date.txt
elif [ ! -e fixed.txt ]; then echo fixed > fixed.txt
elif grep -q january date.txt; then printf '2026.\nJanuary\nFirst\n' > date.txt
else echo again >> fixed.txt
fi`

// story is a repository that follows its pull requests, behind one of the doors.
type story struct {
	*botWorld
	// handles gives events to the door, and returns once it has done all that they call for.
	handles func(events ...fakegithub.Event)
}

// inBothDoors tells a story to the Action and to the bot. Each acts as the App.
func inBothDoors(t *testing.T, tell func(*story)) {
	t.Parallel()
	for name, open := range map[string]func(*botWorld) func(...fakegithub.Event){"action": actionDoor, "bot": botDoor} {
		t.Run(name, func(t *testing.T) {
			w := newBotWorld(t, "")
			w.Repo.Commit("main", change{Write: files{
				".github/glovebox.yml":             "version: 1\ndefaults: {follow: [ci, reviews, conflicts], max-follow-ups: 2}\n",
				".github/pull_request_template.md": "## Why\n\n<!-- Give the reason. -->\n",
			}})
			w.Script(step{Shell: followAgent}, step{Say: "Done."})
			tell(&story{botWorld: w, handles: open(w)})
		})
	}
}

func actionDoor(w *botWorld) func(...fakegithub.Event) {
	given := inputs{"app-id": strconv.FormatInt(w.app.ID, 10), "app-private-key": string(w.app.PrivateKey)}
	return func(events ...fakegithub.Event) {
		for _, e := range events {
			w.CheckOut(fakegithub.CheckoutOptions{})
			w.action(w.On(e, given)).Succeeds()
		}
	}
}

func botDoor(w *botWorld) func(...fakegithub.Event) {
	b := w.serve()
	delivered := map[string]bool{}
	return func(events ...fakegithub.Event) {
		for _, e := range events {
			b.deliver(e)
			delivered[string(e.Payload)] = true // The bot drops a payload that it has seen.
		}
		pollUntil(w.T, "the bot has dealt with every event", func() bool {
			settled := len(linesOf(b.process, "run queued", "nothing to follow up", "answered"))
			return settled == len(delivered) && len(linesOf(b.process, "run reported")) == len(linesOf(b.process, "run queued"))
		})
		equal(w.T, "warnings and errors", b.troubles(), nil)
	}
}

func (s *story) opensPullRequest() int {
	s.handles(s.Repo.Comment(s.OpenIssue("It is 2026."), owner, "/agent"))
	return s.OnlyPull().Number
}

func (s *story) ciEnds(workflow string, job fakegithub.Job) fakegithub.Event {
	return s.Repo.AddRun(fakegithub.Run{Pull: s.OnlyPull().Number, Workflow: workflow, Actor: s.app.Login, Jobs: []fakegithub.Job{job}})
}

func (s *story) ciFails(workflow string) fakegithub.Event {
	return s.ciEnds(workflow, fakegithub.Job{Name: "test", FailedStep: "Test", Log: workflow + " misses fixed.txt\n"})
}

// wantFollowUps checks how many runs nobody has asked for, and that each has pushed one commit.
func (s *story) wantFollowUps(want int) {
	s.T.Helper()
	pull := s.OnlyPull()
	var got int
	for _, text := range s.outcomes(pull.Number) {
		if m, _ := marker.Read(text); m.FollowUp != nil {
			got++
		}
	}
	equal(s.T, "follow-ups", got, want)
	equal(s.T, "the commit before the first run's", s.Repo.Show(fmt.Sprintf("%s~%d", pull.HeadCommit, want+1)).Message, "Update main")
}

// wantAnsweredThreads checks that there are so many review threads, each resolved with one reply.
func (s *story) wantAnsweredThreads(want int) {
	s.T.Helper()
	comments := s.Repo.ReviewComments(s.OnlyPull().Number)
	equal(s.T, "review comments", len(comments), 2*want)
	for i, first := range comments[:want] {
		equal(s.T, "the thread of a reply", comments[want+i].ReplyTo, first.ID)
		contains(s.T, "the reply", comments[want+i].Body, "I have mended that.")
		equal(s.T, "resolved", first.Resolved, true)
	}
}

func TestAPullRequestIsFollowedUntilItIsMerged(t *testing.T) {
	inBothDoors(t, func(s *story) {
		pull := s.opensPullRequest()
		contains(s.T, "what the model was told", s.toldModel(), "Give the reason.")
		_, belowTemplate, _ := strings.Cut(s.OnlyPull().Body, "## Why\n\nThe year was wrong.")
		contains(s.T, "the description below the template", belowTemplate, "date.txt", "Not verified")

		s.handles(s.ciFails("CI"), s.ciFails("Lint"))
		s.wantFollowUps(1)
		contains(s.T, "what the model was told", s.toldModel(), "CI misses fixed.txt", "Lint misses fixed.txt")

		review := s.Repo.RequestChanges(pull, owner, "Nearly there.",
			fakegithub.Inline{Path: "date.txt", Line: 1, Body: "End with a full stop."},
			fakegithub.Inline{Path: "date.txt", Line: 2, Body: "A month has a capital."},
			fakegithub.Inline{Path: "date.txt", Line: 3, Body: "So has this."})
		s.handles(review, review)
		s.wantFollowUps(2)
		contains(s.T, "what the model was told", s.toldModel(), "End with a full stop.", "A month has a capital.", "So has this.")
		s.wantAnsweredThreads(3)

		s.Repo.Commit("main", change{Message: "Name the year", Write: files{"date.txt": "Year 2025\n"}})
		s.handles(s.Repo.PushEvent("main"))
		s.handles(s.ciEnds("CI", fakegithub.Job{Name: "test"}))
		s.wantFollowUps(3)

		s.Repo.MergePull(pull)
		s.handles(s.Repo.PushEvent("main"))
		merged := s.Repo.Files("main")
		equal(s.T, "the files", []string{merged["date.txt"], merged["fixed.txt"]}, []string{"Year 2026\nJanuary\nFirst\n", "fixed\n"})
		equal(s.T, "comments", len(s.outcomes(pull)), 3)
	})
}

func TestACheckThatNeverPassesCostsExactlyMaxFollowUps(t *testing.T) {
	inBothDoors(t, func(s *story) {
		pull := s.opensPullRequest()
		s.handles(s.ciFails("CI"))
		s.handles(s.ciFails("CI"))
		asked := len(s.Model.Requests())

		for range 3 {
			s.handles(s.ciFails("CI"))
		}

		s.wantFollowUps(2)
		equal(s.T, "requests to the model", len(s.Model.Requests()), asked)
		equal(s.T, "comments that say so", strings.Count(strings.Join(s.outcomes(pull), "\n"), "stopped after 2 follow-ups"), 1)
	})
}

func TestOnePushStartsAFollowUpForEachConflictAndApprovalHoldsThem(t *testing.T) {
	const config = "version: 1\ndefaults: {%s}\ntasks: {year: {agent: command, prompt: 'echo 2026 > date.txt', follow: [conflicts]}}\n"
	w := newBotWorld(t, "")
	w.Repo.Commit("main", change{Write: files{".github/glovebox.yml": fmt.Sprintf(config, "")}})
	w.Script(step{Shell: followAgent}, step{Say: "Done."})
	b := w.serve()
	b.hears(w.newIssue(), "/agent run year")
	b.hears(w.newIssue(), "/agent run year")
	b.await("run reported", 2)
	before := w.Repo.Pulls()

	base := w.Repo.Commit("main", change{Write: files{"date.txt": "Year 2025\n", ".github/glovebox.yml": fmt.Sprintf(config, "approval: required")}})
	b.deliver(w.Repo.PushEvent("main"))
	b.await("run held for approval", 2)
	equal(t, "the branch of a held run", w.Repo.Head(before[0].Head), before[0].HeadCommit)
	b.hears(before[0].Number, "/agent approve")
	b.hears(before[1].Number, "/agent cancel")
	b.await("run reported", 4)
	b.await("answered", 2)

	equal(t, "the approved merge's parents", w.Repo.Show(before[0].Head).Parents, []string{before[0].HeadCommit, base})
	equal(t, "the branch of the cancelled run", w.Repo.Head(before[1].Head), before[1].HeadCommit)
	w.wantOutcomes(before[1].Number, "discarded", "no longer follows")
	w.Repo.Commit("main", change{Write: files{"other.txt": "more\n"}})
	b.deliver(w.Repo.PushEvent("main"))
	contains(t, "the reason", b.await("nothing to follow up", 1)[0].Reason, "nothing is due")
}

func TestPostStepEndsTheCommentOfAKilledFollowUpAfterAPush(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	w.action(w.Scripted("echo 2026 > date.txt", nil)).Succeeds()
	w.Repo.Commit("main", change{Write: files{"date.txt": "Year 2025\n"}})
	w.CheckOut(fakegithub.CheckoutOptions{})
	s := w.On(w.Repo.PushEvent("main"), inputs{"follow": "conflicts"})
	held := w.GitHub.HoldRequest(fakegithub.GitListForPush)
	p := w.action(s)
	select {
	case <-held.Reached:
	case <-p.Done:
		t.Fatal("the step ended before it could be killed")
	}
	<-p.signal(os.Kill).Done

	w.postStep(s).Succeeds()

	contains(t, "the comment", w.LastReply(w.OnlyPull().Number), "stopped before it could finish")
}

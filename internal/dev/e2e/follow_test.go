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
			w.repo.Commit("main", change{Write: files{
				".github/glovebox.yml":             "version: 1\ndefaults: {follow: [ci, reviews, conflicts], max-follow-ups: 2}\n",
				".github/pull_request_template.md": "## Why\n\n<!-- Give the reason. -->\n",
			}})
			w.script(step{Shell: followAgent}, step{Say: "Done."})
			tell(&story{botWorld: w, handles: open(w)})
		})
	}
}

func actionDoor(w *botWorld) func(...fakegithub.Event) {
	given := inputs{"app-id": strconv.FormatInt(w.app.ID, 10), "app-private-key": string(w.app.PrivateKey)}
	return func(events ...fakegithub.Event) {
		for _, e := range events {
			w.checkOut(fakegithub.CheckoutOptions{})
			w.action(w.on(e, given)).succeeds()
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
		pollUntil(w.t, "the bot has dealt with every event", func() bool {
			settled := len(linesOf(b.process, "run queued", "nothing to follow up", "answered"))
			return settled == len(delivered) && len(linesOf(b.process, "run reported")) == len(linesOf(b.process, "run queued"))
		})
		equal(w.t, "warnings and errors", b.troubles(), nil)
	}
}

func (s *story) opensPullRequest() int {
	s.handles(s.repo.Comment(s.openIssue("It is 2026."), owner, "/agent"))
	return s.onlyPull().Number
}

func (s *story) ciEnds(workflow string, job fakegithub.Job) fakegithub.Event {
	return s.repo.AddRun(fakegithub.Run{Pull: s.onlyPull().Number, Workflow: workflow, Actor: s.app.Login, Jobs: []fakegithub.Job{job}})
}

func (s *story) ciFails(workflow string) fakegithub.Event {
	return s.ciEnds(workflow, fakegithub.Job{Name: "test", FailedStep: "Test", Log: workflow + " misses fixed.txt\n"})
}

// wantFollowUps checks how many runs nobody has asked for, and that each has pushed one commit.
func (s *story) wantFollowUps(want int) {
	s.t.Helper()
	pull := s.onlyPull()
	var got int
	for _, text := range s.outcomes(pull.Number) {
		if m, _ := marker.Read(text); m.FollowUp != nil {
			got++
		}
	}
	equal(s.t, "follow-ups", got, want)
	equal(s.t, "the commit before the first run's", s.repo.Show(fmt.Sprintf("%s~%d", pull.HeadCommit, want+1)).Message, "Update main")
}

// wantAnsweredThreads checks that there are so many review threads, each resolved with one reply.
func (s *story) wantAnsweredThreads(want int) {
	s.t.Helper()
	comments := s.repo.ReviewComments(s.onlyPull().Number)
	equal(s.t, "review comments", len(comments), 2*want)
	for i, first := range comments[:want] {
		equal(s.t, "the thread of a reply", comments[want+i].ReplyTo, first.ID)
		contains(s.t, "the reply", comments[want+i].Body, "I have mended that.")
		equal(s.t, "resolved", first.Resolved, true)
	}
}

func TestAPullRequestIsFollowedUntilItIsMerged(t *testing.T) {
	inBothDoors(t, func(s *story) {
		pull := s.opensPullRequest()
		contains(s.t, "what the model was told", s.toldModel(), "Give the reason.")
		_, belowTemplate, _ := strings.Cut(s.onlyPull().Body, "## Why\n\nThe year was wrong.")
		contains(s.t, "the description below the template", belowTemplate, "date.txt", "Not verified")

		s.handles(s.ciFails("CI"), s.ciFails("Lint"))
		s.wantFollowUps(1)
		contains(s.t, "what the model was told", s.toldModel(), "CI misses fixed.txt", "Lint misses fixed.txt")

		review := s.repo.RequestChanges(pull, owner, "Nearly there.",
			fakegithub.Inline{Path: "date.txt", Line: 1, Body: "End with a full stop."},
			fakegithub.Inline{Path: "date.txt", Line: 2, Body: "A month has a capital."},
			fakegithub.Inline{Path: "date.txt", Line: 3, Body: "So has this."})
		s.handles(review, review)
		s.wantFollowUps(2)
		contains(s.t, "what the model was told", s.toldModel(), "End with a full stop.", "A month has a capital.", "So has this.")
		s.wantAnsweredThreads(3)

		s.repo.Commit("main", change{Message: "Name the year", Write: files{"date.txt": "Year 2025\n"}})
		s.handles(s.repo.PushEvent("main"))
		s.handles(s.ciEnds("CI", fakegithub.Job{Name: "test"}))
		s.wantFollowUps(3)

		s.repo.MergePull(pull)
		s.handles(s.repo.PushEvent("main"))
		merged := s.repo.Files("main")
		equal(s.t, "the files", []string{merged["date.txt"], merged["fixed.txt"]}, []string{"Year 2026\nJanuary\nFirst\n", "fixed\n"})
		equal(s.t, "comments", len(s.outcomes(pull)), 3)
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
		equal(s.t, "requests to the model", len(s.Model.Requests()), asked)
		equal(s.t, "comments that say so", strings.Count(strings.Join(s.outcomes(pull), "\n"), "stopped after 2 follow-ups"), 1)
	})
}

func TestOnePushStartsAFollowUpForEachConflictAndApprovalHoldsThem(t *testing.T) {
	const config = "version: 1\ndefaults: {%s}\ntasks: {year: {agent: command, prompt: 'echo 2026 > date.txt', follow: [conflicts]}}\n"
	w := newBotWorld(t, "")
	w.repo.Commit("main", change{Write: files{".github/glovebox.yml": fmt.Sprintf(config, "")}})
	w.script(step{Shell: followAgent}, step{Say: "Done."})
	b := w.serve()
	b.hears(w.newIssue(), "/agent run year")
	b.hears(w.newIssue(), "/agent run year")
	b.await("run reported", 2)
	before := w.repo.Pulls()

	base := w.repo.Commit("main", change{Write: files{"date.txt": "Year 2025\n", ".github/glovebox.yml": fmt.Sprintf(config, "approval: required")}})
	b.deliver(w.repo.PushEvent("main"))
	b.await("run held for approval", 2)
	equal(t, "the branch of a held run", w.repo.Head(before[0].Head), before[0].HeadCommit)
	b.hears(before[0].Number, "/agent approve")
	b.hears(before[1].Number, "/agent cancel")
	b.await("run reported", 4)
	b.await("answered", 2)

	equal(t, "the approved merge's parents", w.repo.Show(before[0].Head).Parents, []string{before[0].HeadCommit, base})
	equal(t, "the branch of the cancelled run", w.repo.Head(before[1].Head), before[1].HeadCommit)
	w.wantOutcomes(before[1].Number, "discarded", "no longer follows")
	w.repo.Commit("main", change{Write: files{"other.txt": "more\n"}})
	b.deliver(w.repo.PushEvent("main"))
	contains(t, "the reason", b.await("nothing to follow up", 1)[0].Reason, "nothing is due")
}

func TestPostStepEndsTheCommentOfAKilledFollowUpAfterAPush(t *testing.T) {
	w := newWorld(t, files{"date.txt": "2025\n"})
	w.action(w.scripted("echo 2026 > date.txt", nil)).succeeds()
	w.repo.Commit("main", change{Write: files{"date.txt": "Year 2025\n"}})
	w.checkOut(fakegithub.CheckoutOptions{})
	s := w.on(w.repo.PushEvent("main"), inputs{"follow": "conflicts"})
	held := w.github.HoldRequest(fakegithub.GitListForPush)
	p := w.action(s)
	select {
	case <-held.Reached:
	case <-p.done:
		t.Fatal("the step ended before it could be killed")
	}
	<-p.signal(os.Kill).done

	w.postStep(s).succeeds()

	contains(t, "the comment", w.lastReply(w.onlyPull().Number), "stopped before it could finish")
}

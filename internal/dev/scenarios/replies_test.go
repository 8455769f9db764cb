package scenarios

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// reviewed is a pull request with a review of three threads.
type reviewed struct {
	*world
	pull    int
	review  fakegithub.Event
	threads []int64
}

func newReviewed(t *testing.T) reviewed {
	t.Helper()
	w := reviewed{world: newWorld(t, files{"a": "a\n"})}
	w.pull = w.OpenPull(change{Write: files{"a": "1\n2\n3\n"}}).Number
	var inline []fakegithub.Inline
	for line := 1; line <= 3; line++ {
		inline = append(inline, fakegithub.Inline{Path: "a", Line: line, Body: "Change this."})
	}
	w.review = w.Repo.Review(w.pull, owner, "/agent address these", inline...)
	for _, c := range w.Repo.ReviewComments(w.pull) {
		w.threads = append(w.threads, c.ID)
	}
	return w
}

// answersTwo has the agent deal with the first thread, decline the second, and pass over the third.
func (w reviewed) answersTwo(shell string) {
	w.Answers(shell, fmt.Sprintf(`{"replies": [{"thread": %d, "body": "Done for @ann with %s.\n/agent go", "resolved": true},
		{"thread": "%d", "body": "It is right as it is."}, {"thread": 999999, "body": "Unknown.", "resolved": true}]}`, w.threads[0], modelKey, w.threads[1]))
}

// wantThreads checks, for each thread, its number of replies and whether it is resolved. It returns the replies' text.
func (w reviewed) wantThreads(want ...string) string {
	w.T.Helper()
	var states []string
	var text strings.Builder
	comments := w.Repo.ReviewComments(w.pull)
	for i, thread := range w.threads {
		replies := 0
		for _, c := range comments {
			if c.ReplyTo == thread && c.Author != owner {
				replies++
				text.WriteString(c.Body)
			}
		}
		states = append(states, fmt.Sprint(replies, map[bool]string{true: " resolved", false: " open"}[comments[i].Resolved]))
	}
	equal(w.T, "the threads", states, want)
	return text.String()
}

func TestReviewThreadsGetAnswers(t *testing.T) {
	w := newReviewed(t)
	w.answersTwo("echo one > a")
	w.GitHub.Inject(fakegithub.CreateReply, fakegithub.Fault{Status: http.StatusBadGateway, After: true})

	w.action(w.On(w.review, nil)).Succeeds()

	contains(t, "the prompt", w.prompted(), `"replies": [{"thread": ID_OF_FIRST_COMMENT`, fmt.Sprint(w.threads[2], "."))
	replies := w.wantThreads("1 resolved", "1 open", "1 open")
	contains(t, "the replies", replies, "Done for", "right as it is", "did not say", w.Repo.Head("topic"))
	lacks(t, "the replies", replies, "@ann", modelKey)
	contains(t, "the comment", w.LastReply(w.pull), "no answer from the agent: 1 review thread")

	echo := w.Repo.Reply(w.threads[0], owner, w.Repo.ReviewComments(w.pull)[3].Body) // A person's token would post it so.
	contains(t, "the log", w.action(w.On(echo, nil)).Succeeds().Text(), "Skipped: this comment is Glovebox's own")
}

func TestNoThreadIsResolvedWithoutAChange(t *testing.T) {
	w := newReviewed(t)
	w.answersTwo("true")

	w.action(w.On(w.review, nil)).Succeeds()

	contains(t, "the replies", w.wantThreads("1 open", "1 open", "0 open"), "no change was pushed")
}

func TestNoThreadIsAnsweredForAChangeOnAnotherBranch(t *testing.T) {
	w := newReviewed(t)
	w.answersTwo("echo one > b")

	w.action(w.On(w.review, inputs{"verify": "test ! -e b", "repair": "0"})).Fails(contract.CauseVerify)

	w.wantThreads("0 open", "0 open", "0 open")
	contains(t, "the comment", w.LastReply(w.pull), "neither answered nor resolved")
}

func TestThreadsThatMovedOnAfterTheRequest(t *testing.T) {
	w := newReviewed(t)
	w.answersTwo("echo one > a")
	w.Repo.Reply(w.threads[0], owner, "And one more thing.")
	w.GitHub.Before(fakegithub.CreateCommit, func() { w.Repo.Resolve(w.threads[1]) })

	w.action(w.On(w.review, nil)).Succeeds()

	w.wantThreads("1 open", "0 resolved", "1 open")
	contains(t, "the comment", w.LastReply(w.pull), "a comment that the agent did not see")
}

func TestTheCommandsThreadGetsNoSecondComment(t *testing.T) {
	w := newReviewed(t)
	w.Repo.Resolve(w.threads[1]) // The agent is not shown this one, so its reply to it is dropped.
	w.answersTwo("echo one > a")

	w.action(w.On(w.Repo.Reply(w.threads[0], owner, "/agent do this"), nil)).Succeeds()

	contains(t, "the run's comment", w.wantThreads("1 resolved", "0 resolved", "0 open"), "pushed", "Done for")
}

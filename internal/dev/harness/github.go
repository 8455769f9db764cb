package harness

import (
	"strings"

	"github.com/glovebox/glovebox/internal/dev/expect"
	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

// OpenIssue has the owner open an issue, and returns its number.
func (w *World[R]) OpenIssue(body string) int {
	return w.Repo.OpenIssue(fakegithub.Issue{Title: "The year is wrong", Body: body}).Number
}

// OpenPull commits a change to the branch "topic", and opens a pull request from it.
func (w *World[R]) OpenPull(change fakegithub.Change) fakegithub.Pull {
	w.Repo.Commit("topic", change)
	return w.Repo.OpenPull(fakegithub.Pull{Head: "topic", Title: "A topic"})
}

// OnlyPull returns the repository's one pull request, and ends the test if it has any other number.
func (w *World[R]) OnlyPull() fakegithub.Pull {
	w.T.Helper()
	return expect.OnlyPull(w.T, w.Repo)
}

// WantTree checks that a revision has exactly the tree that a change makes of base's.
func (w *World[R]) WantTree(revision, base string, want fakegithub.Change) {
	w.T.Helper()
	expect.Tree(w.T, w.Repo, revision, base, want)
}

// WantNothingPushed checks that the repository has only its first branch, still at Head, and no pull request.
func (w *World[R]) WantNothingPushed() {
	w.T.Helper()
	expect.Equal(w.T, "branches", w.Repo.Branches(), []string{fakegithub.DefaultBranch})
	expect.Equal(w.T, "main", w.Repo.Head(fakegithub.DefaultBranch), w.Head)
	expect.Equal(w.T, "pull requests", len(w.Repo.Pulls()), 0)
}

// LastReply returns the newest of the Action's comments on a thread, and checks that none still says that it is working.
func (w *World[R]) LastReply(number int) (body string) {
	w.T.Helper()
	for _, c := range append(w.Repo.Comments(number), w.Repo.ReviewComments(number)...) {
		if c.Author == fakegithub.ActionsBot && strings.Contains(c.Body, `"run":`) {
			body = c.Body
			expect.Lacks(w.T, "a comment of ours", body, `"working"`, "is working")
		}
	}
	return body
}

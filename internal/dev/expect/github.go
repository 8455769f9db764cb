package expect

import (
	"strings"
	"testing"

	fakegithub "github.com/glovebox/glovebox/internal/dev/fake/github"
)

// OnlyPull returns the repository's one pull request, and ends the test if it has any other number.
func OnlyPull(t *testing.T, repo *fakegithub.Repo) fakegithub.Pull {
	t.Helper()
	pulls := repo.Pulls()
	if len(pulls) != 1 {
		t.Fatalf("pull requests = %d, want 1", len(pulls))
	}
	return pulls[0]
}

// Tree checks that a revision has exactly the tree that a change makes of base's.
func Tree(t *testing.T, repo *fakegithub.Repo, revision, base string, want fakegithub.Change) {
	t.Helper()
	if got := repo.Show(revision).Tree; got != repo.TreeAfter(base, want) {
		t.Errorf("%s has other files than %+v makes of %s:\n%s", revision, want, base, repo.Diff(base, revision))
	}
}

// NothingPushed checks that the repository has only its first branch, still at head, and no pull request.
func NothingPushed(t *testing.T, repo *fakegithub.Repo, head string) {
	t.Helper()
	Equal(t, "branches", repo.Branches(), []string{fakegithub.DefaultBranch})
	Equal(t, "main", repo.Head(fakegithub.DefaultBranch), head)
	Equal(t, "pull requests", len(repo.Pulls()), 0)
}

// LastReply returns the newest of the Action's comments on a thread, and checks that none still says that it is working.
func LastReply(t *testing.T, repo *fakegithub.Repo, number int) (body string) {
	t.Helper()
	for _, c := range append(repo.Comments(number), repo.ReviewComments(number)...) {
		if c.Author == fakegithub.ActionsBot && strings.Contains(c.Body, `"run":`) {
			body = c.Body
			Lacks(t, "a comment of ours", body, `"working"`, "is working")
		}
	}
	return body
}

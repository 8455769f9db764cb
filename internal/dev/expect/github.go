package expect

import (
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

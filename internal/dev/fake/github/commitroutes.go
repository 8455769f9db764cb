package fakegithub

import (
	"strings"

	"github.com/google/go-github/v62/github"
)

// The operations that list commits: those of a pull request, and those of the default branch.
const (
	ListPullCommits   Operation = "pulls/list-commits"
	ListRecentCommits Operation = "repos/list-commits"
)

func listPullCommits(c *call, p *Pull) reply {
	identity := func(text string) *github.CommitAuthor {
		name, email, _ := strings.Cut(strings.TrimSuffix(text, ">"), " <")
		return &github.CommitAuthor{Name: &name, Email: &email}
	}
	var listed []*github.RepositoryCommit
	for id := range strings.FieldsSeq(c.repo.git.run("rev-list", "--reverse", p.BaseCommit+".."+p.HeadCommit)) {
		commit := c.repo.Show(id)
		entry := &github.RepositoryCommit{SHA: &id, Commit: &github.Commit{Author: identity(commit.Author), Committer: identity(commit.Committer)}}
		for _, parent := range commit.Parents {
			entry.Parents = append(entry.Parents, &github.Commit{SHA: &parent})
		}
		listed = append(listed, entry)
	}
	return page(c, listed)
}

func listRecentCommits(c *call) reply {
	var commits []github.RepositoryCommit
	for line := range strings.Lines(c.repo.git.run("log", "--format=%H%x00%P%x00%an%x00%s", "refs/heads/"+DefaultBranch)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\x00")
		commit := github.RepositoryCommit{SHA: &fields[0], Commit: &github.Commit{Author: &github.CommitAuthor{Name: &fields[2]}, Message: &fields[3]}}
		for parent := range strings.FieldsSeq(fields[1]) {
			commit.Parents = append(commit.Parents, &github.Commit{SHA: &parent})
		}
		commits = append(commits, commit)
	}
	return page(c, commits)
}

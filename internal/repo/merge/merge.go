// Package merge prepares `/agent resolve`. Git merges on the trusted side, and
// the agent starts from that result, conflict markers and all. What it then
// changes, and no more, is what the guard sees.
package merge

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/git"
)

// The names of the two sides in conflict markers.
const (
	Ours   = "pull-request"
	Theirs = "base-branch"
)

// Merge is the result of merging the base branch into a pull request, with any conflicts still in it.
type Merge struct {
	Head, Base string // the two parents
	// Commit has both parents and Tree. It exists only for the agent to start from.
	Commit, Tree string
	// Conflicted lists the paths that git could not merge.
	Conflicted []string
	// Messages are git's words on each conflict.
	Messages []string

	git git.Git
}

// Start merges the commit base into the commit head. A conflict is not an error. The git directory must have the
// history of both commits, back to their merge base.
func Start(ctx context.Context, g git.Git, head, base string) (*Merge, error) {
	m := &Merge{Head: head, Base: base, git: g}
	if err := m.merge(ctx); err != nil {
		return nil, fmt.Errorf("merging %.7s: %w", base, err)
	}
	return m, nil
}

// conflictMessage matches git's words on one conflict.
var conflictMessage = regexp.MustCompile(`CONFLICT \([^)\x00]*\): [^\x00]*`)

func (m *Merge) merge(ctx context.Context) error {
	// Git names the sides in conflict markers after the branches that it merges.
	branches := fmt.Sprintf("update refs/heads/%s %s\nupdate refs/heads/%s %s\n", Ours, m.Head, Theirs, m.Base)
	if _, err := m.git.Feed(ctx, branches, "update-ref", "--stdin"); err != nil {
		return err
	}
	out, err := m.git.Run(ctx, "merge-tree", "--write-tree", "--name-only", "-z", Ours, Theirs)
	hasConflicts := git.IsNo(err) && out != ""
	if err != nil && !hasConflicts {
		return err
	}
	// The output is the tree's ID, the conflicted paths, an empty record, and then the messages.
	paths, messages, _ := strings.Cut(strings.TrimSuffix(out, "\x00"), "\x00\x00")
	records := strings.Split(paths, "\x00")
	m.Tree = records[0]
	m.Conflicted = records[1:]
	for _, match := range conflictMessage.FindAllString(messages, -1) {
		m.Messages = append(m.Messages, strings.TrimSpace(match))
	}
	commit := fmt.Sprintf("tree %s\nparent %s\nparent %s\nauthor %[4]s\ncommitter %[4]s\n\nMerge, with conflicts to resolve\n",
		m.Tree, m.Head, m.Base, "Glovebox <glovebox@noreply.invalid> 0 +0000")
	m.Commit, err = m.git.Feed(ctx, commit, "hash-object", "-t", "commit", "-w", "--stdin")
	m.Commit = strings.TrimSpace(m.Commit)
	return err
}

// Unresolved lists the files of tree that still have one of this merge's markers.
func (m *Merge) Unresolved(ctx context.Context, tree string) ([]string, error) {
	pattern := fmt.Sprintf(`^(<{7,} %s|>{7,} %s)`, Ours, Theirs)
	files, err := m.git.List(ctx, nil, "grep", "--files-with-matches", "-z", "--extended-regexp", "-e", pattern, tree)
	if git.IsNo(err) {
		return nil, nil
	}
	for i := range files {
		files[i] = strings.TrimPrefix(files[i], tree+":")
	}
	return files, err
}

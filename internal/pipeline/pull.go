package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/check/guard"
	"github.com/glovebox/glovebox/internal/github"
	"github.com/glovebox/glovebox/internal/github/command"
	"github.com/glovebox/glovebox/internal/repo/changes"
	"github.com/glovebox/glovebox/internal/repo/checkout"
	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/merge"
	"github.com/glovebox/glovebox/internal/sandbox/workspace"
	"github.com/glovebox/glovebox/internal/settings"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

func (j *job) onPull() bool {
	return j.Trigger != nil && j.Trigger.Thread != nil && j.Trigger.Thread.IsPull
}

// skipPowerless passes over a fork's pull request under those events for which
// GitHub gives the workflow no secrets and a token that can only read.
func (j *job) skipPowerless() error {
	t := j.Trigger
	if j.Host != nil || !t.FromFork || !slices.Contains([]string{"pull_request", "pull_request_review", "pull_request_review_comment"}, t.Name) {
		return nil
	}
	credential, err := workspace.CredentialFor(j.settings, j.keys())
	if contract.CauseOf(err) != contract.CauseAuth && (!credential.Key.IsZero() || !pushes(j.publishMode())) {
		return nil
	}
	return skip(fmt.Sprintf("the pull request comes from a fork, so GitHub gives a `%s` workflow no secrets and no right to write; "+
		"a maintainer can comment `%s` in the pull request's conversation instead", t.Name, j.settings.Trigger))
}

// pin reads the pull request, and ties the run to the commit that whoever asked could see.
func (j *job) pin(ctx context.Context) error {
	t := j.Trigger
	pull, err := j.api.Pull(ctx, t.Thread.Number)
	if err != nil {
		return err
	}
	switch {
	case j.checkout.Head == "":
		return contract.Failf(contract.CauseSettings, "working on a pull request needs a git repository in the workspace: put actions/checkout before this step, on a runner that has git")
	case j.saved != nil:
		pull.HeadSHA = j.saved.Start
	case t.Thread.HeadSHA != "":
		pull.HeadSHA = t.Thread.HeadSHA
	case pull.FromFork && !pull.HeadPushedAt.Before(t.At):
		// A commit's own date is its author's to choose; this one is GitHub's.
		return contract.Failf(contract.CauseSettings, "the fork was pushed to after this command was written, so the run could get code that you have not seen: "+
			"look at the pull request, and comment again")
	}
	j.pull = &pull
	return nil
}

// startFromPull fetches the pull request, works out its diff, and has the
// run start from its real head, not from GitHub's test merge.
func (j *job) startFromPull(ctx context.Context, remote git.Remote) error {
	head, ref := j.pull.HeadSHA, "refs/heads/"+j.pull.BaseRef
	if !j.pull.Open {
		ref = j.pull.BaseSHA // by now the branch may hold the whole pull request
	}
	if j.saved != nil {
		ref = cmp.Or(j.saved.MergeWith, ref)
	}
	base, err := j.checkout.Fetch(ctx, remote, ref)
	if err != nil {
		return err
	}
	apart, err := j.api.Compare(ctx, base, head)
	if err == nil {
		err = j.checkout.FetchToMergeBase(ctx, remote, checkout.Divergence{
			BaseBranch: j.pull.BaseRef, Base: base, Head: head, MergeBase: apart.MergeBase, Ahead: apart.Ahead, Behind: apart.Behind,
		})
	}
	if err == nil {
		err = j.writeDiff(ctx, apart.MergeBase)
	}
	if err == nil && j.command.Kind == command.Resolve {
		head, err = j.startMerge(ctx, base, apart.MergeBase)
	}
	if err != nil || j.settings.Publish == settings.PublishWorkspace { // the workspace can only take a change to what it holds
		return err
	}
	return j.checkout.MoveTo(ctx, remote, head, j.pull.HeadRef)
}

func (j *job) writeDiff(ctx context.Context, ancestor string) error {
	j.diff = filepath.Join(j.scratch.Path, "pull.diff")
	f, err := os.Create(j.diff)
	if err != nil {
		return err
	}
	return errors.Join(j.checkout.Git.Stream(ctx, nil, f, "diff-tree", "--patch", "--find-renames", ancestor, j.pull.HeadSHA), f.Close())
}

// startMerge returns the commit for the agent to start from, unless the result could never be pushed.
func (j *job) startMerge(ctx context.Context, base, mergeBase string) (string, error) {
	if base == mergeBase {
		return "", answer("This pull request already has all of its base branch, so there is nothing to resolve.")
	}
	m, err := merge.Start(ctx, j.checkout.Git, j.pull.HeadSHA, base)
	if err != nil {
		return "", err
	}
	differences, err := j.checkout.Git.Differences(ctx, m.Head, m.Tree)
	if err != nil {
		return "", err
	}
	merged := git.Paths(differences)
	isWorkflow := func(path string) bool { return strings.HasPrefix(path, github.WorkflowsDir) }
	if i := slices.IndexFunc(merged, isWorkflow); i >= 0 && (j.Host != nil || j.comment.Author() == github.ActionsBot) {
		return "", contract.Failf(contract.CausePublish, "the merge would bring in a change to `%s`, which takes the `workflows` permission, and neither GITHUB_TOKEN nor the bot has that: "+
			"merge by hand or, in a workflow, give `github-token` an App token that has it", merged[i])
	}
	needed := &changes.Set{}
	for _, path := range m.Conflicted {
		needed.Files = append(needed.Files, changes.File{Path: path})
	}
	if reasons, err := guard.For(j.settings, nil).Reasons(needed); err != nil {
		return "", err
	} else if len(reasons) > 0 {
		return "", contract.Failf(contract.CauseGuard, "the conflicts cannot be resolved within the settings: %s", reasons[0])
	}
	j.merge = m
	return m.Commit, nil
}

// guardMerge refuses a merge that still has conflict markers.
func (j *job) guardMerge(ctx context.Context) error {
	unresolved, err := j.merge.Unresolved(ctx, j.report.Changes.Tree)
	if len(unresolved) > 0 {
		return contract.Failf(contract.CauseGuard, "conflict markers remain in `%s`, so nothing was pushed: retry, or merge by hand",
			strings.Join(unresolved[:min(len(unresolved), 10)], "`, `"))
	}
	changed := j.report.Changes.Paths()
	for _, path := range j.merge.Conflicted {
		if _, touched := slices.BinarySearch(changed, path); !touched {
			j.note("`%s` had a conflict that leaves no markers, such as an edit against a deletion, and the agent kept it as git left it.", path)
		}
	}
	return err
}

package checkout

import (
	"context"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/git"
)

// firstDepth is the most commits of a base branch that are fetched before looking whether that is enough.
const firstDepth = 32

// Fetch brings in the commit that a ref names, with all its files, and returns its ID.
// A shallow repository gets only that commit, and a full one stays full.
func (c *Checkout) Fetch(ctx context.Context, remote git.Remote, ref string) (string, error) {
	return c.repo.fetch(ctx, remote, ref, 1)
}

// fetchTip is like Fetch, but the remote may be another repository than the checkout's. It then fetches no history.
func (c *Checkout) fetchTip(ctx context.Context, remote git.Remote, ref string) (string, error) {
	origin, _ := repositoryOnServer(remote.URL, c.Origin(ctx)) // One that is on another server has no name here.
	if strings.HasSuffix(strings.ToLower(remote.URL), "/"+strings.ToLower(origin)) {
		return c.Fetch(ctx, remote, ref)
	}
	store, err := c.repo.sideStore()
	if err != nil {
		return "", err
	}
	return c.repo.fetchShallow(ctx, store, remote, ref, 1)
}

// Obtain fetches those of the commits that are not here with all their files.
func (c *Checkout) Obtain(ctx context.Context, remote git.Remote, commits ...string) error {
	for _, commit := range commits {
		if err := c.repo.obtain(ctx, remote, commit); err != nil {
			return err
		}
	}
	return nil
}

// MoveTo makes the run start from another commit, such as a pull request's real head in
// place of GitHub's test merge. The folder stays as it is. Call Complete afterwards.
func (c *Checkout) MoveTo(ctx context.Context, remote git.Remote, commit, branch string) error {
	if err := c.Obtain(ctx, remote, commit); err != nil {
		return err
	}
	c.Head = commit
	c.Branch = branch
	c.repo.head = commit
	c.repo.branch = branch
	if branch != "" {
		c.repo.refs["refs/heads/"+branch] = commit
	}
	return nil
}

// Divergence is how a pull request and its base branch have grown apart.
type Divergence struct {
	BaseBranch string
	Base       string
	Head       string
	MergeBase  string
	// Ahead and Behind count the commits that only Head has, and those that only Base has.
	Ahead  int
	Behind int
}

// FetchToMergeBase brings in both sides' history back to their merge base, and
// gives the sandbox the base branch, so that `git diff origin/main...HEAD` works there.
func (c *Checkout) FetchToMergeBase(ctx context.Context, remote git.Remote, d Divergence) error {
	r := c.repo
	// The pull request's own commits come at once, since the agent may want to read each of them.
	if !r.hasCommitsSince(ctx, d.MergeBase, d.Head, d.Ahead) {
		if _, err := r.fetch(ctx, remote, d.Head, d.Ahead+1); err != nil {
			return err
		}
	}
	if err := r.deepen(ctx, remote, d.Head, d.MergeBase, d.Ahead); err != nil {
		return err
	}
	if err := r.deepen(ctx, remote, d.Base, d.MergeBase, d.Behind); err != nil {
		return err
	}
	c.MergeBase = d.MergeBase
	r.refs["refs/remotes/origin/"+d.BaseBranch] = d.Base
	if local := "refs/heads/" + d.BaseBranch; r.refs[local] == "" {
		r.refs[local] = d.Base
	}
	return c.Obtain(ctx, remote, d.Base, d.MergeBase)
}

// hasCommitsSince reports whether the count commits that tip has and ancestor lacks are here, with their files.
func (r *repository) hasCommitsSince(ctx context.Context, ancestor, tip string, count int) bool {
	commits, err := r.git.Run(ctx, "rev-list", tip, "--not", ancestor)
	if err != nil || len(strings.Fields(commits)) < count {
		return false
	}
	return r.hasObjects(ctx, tip, "--not", ancestor)
}

// deepen fetches tip's history until it reaches ancestor, which is at most count commits away.
// Where branches were merged, it is much nearer than that, so the depth grows in steps.
func (r *repository) deepen(ctx context.Context, remote git.Remote, tip, ancestor string, count int) error {
	depth := min(firstDepth, count+1)
	for {
		if _, err := r.git.Run(ctx, "merge-base", "--is-ancestor", ancestor, tip); err == nil {
			return nil
		}
		if _, err := r.fetch(ctx, remote, tip, depth); err != nil || depth == math.MaxInt32 {
			return err
		}
		if depth <= count {
			depth = min(4*depth, count+1)
		} else {
			depth = min(4*depth, math.MaxInt32)
		}
	}
}

func (r *repository) obtain(ctx context.Context, remote git.Remote, commit string) error {
	if r.has(ctx, commit) {
		return nil
	}
	_, err := r.fetch(ctx, remote, commit, 1)
	return err
}

// has reports whether a commit is here with all its files.
func (r *repository) has(ctx context.Context, commit string) bool {
	_, err := r.git.Run(ctx, "cat-file", "-e", commit)
	return err == nil && r.hasObjects(ctx, "--no-walk", commit)
}

// hasObjects reports whether a partial clone has every tree and blob of some commits. Any other clone does.
func (r *repository) hasObjects(ctx context.Context, revisions ...string) bool {
	if !r.partial {
		return true
	}
	missing, err := r.git.Run(ctx, append([]string{"rev-list", "--objects", "--quiet", "--missing=print"}, revisions...)...)
	return err == nil && missing == ""
}

// fetch brings in depth commits of a ref's history, or all of it if the repository has all of its own.
func (r *repository) fetch(ctx context.Context, remote git.Remote, ref string, depth int) (commit string, err error) {
	into := r.git
	switch {
	case r.partial:
		if into, err = r.sideStore(); err != nil {
			return "", err
		}
	case len(r.shallow) == 0 && r.checkedOut != "":
		return into.Fetch(ctx, remote, ref, 0)
	}
	return r.fetchShallow(ctx, into, remote, ref, depth)
}

// fetchShallow brings depth commits into the private git directory, or one that it borrows from.
func (r *repository) fetchShallow(ctx context.Context, into git.Git, remote git.Remote, ref string, depth int) (commit string, err error) {
	boundary, err := readShallow(r.git.Path("shallow"))
	if err != nil {
		return "", err
	}
	if commit, err = into.Fetch(ctx, remote, ref, depth); err != nil {
		return "", err
	}
	// The ref makes the next fetch leave out what this one has brought.
	if _, err := into.Run(ctx, "update-ref", "refs/fetched/"+commit, commit); err != nil {
		return "", err
	}
	fetched, err := readShallow(into.Path("shallow"))
	if err != nil {
		return "", err
	}
	return commit, r.setBoundary(ctx, append(boundary, fetched...))
}

// sideStore returns the git directory that a partial clone fetches into. It borrows nothing:
// the server would leave out the files of the commits that the clone has, which the clone lacks.
func (r *repository) sideStore() (git.Git, error) {
	store, err := git.Init(r.git.Path("fetched"))
	if err != nil || slices.Contains(r.objects, store.Path("objects")) {
		return store, err
	}
	r.objects = append(r.objects, store.Path("objects"))
	return store, r.git.WriteFile("objects/info/alternates", strings.Join(r.objects, "\n"))
}

// setBoundary marks as shallow those of the commits that really lack a parent. A fetch
// marks the last commit that it brings, which would cut off history that was here already.
func (r *repository) setBoundary(ctx context.Context, commits []string) error {
	slices.Sort(commits)
	commits = slices.Compact(commits)
	parents, err := r.parentsOf(ctx, commits)
	if err != nil {
		return err
	}
	all := slices.Concat(parents...)
	present := map[string]bool{}
	err = r.git.ReadObjects(ctx, all, func(i int, _ *io.LimitedReader) error {
		present[all[i]] = true
		return nil
	})
	if err != nil {
		return err
	}
	var boundary []string
	for i, commit := range commits {
		if slices.ContainsFunc(parents[i], func(parent string) bool { return !present[parent] }) {
			boundary = append(boundary, commit)
		}
	}
	return writeShallow(r.git, boundary)
}

// parentsOf returns each commit's parents. It reads the commits themselves, since git hides the parents of a shallow one.
func (r *repository) parentsOf(ctx context.Context, commits []string) ([][]string, error) {
	parents := make([][]string, len(commits))
	err := r.git.ReadObjects(ctx, commits, func(i int, content *io.LimitedReader) error {
		commit, err := io.ReadAll(content)
		header, _, _ := strings.Cut(string(commit), "\n\n")
		for line := range strings.SplitSeq(header, "\n") {
			if parent, found := strings.CutPrefix(line, "parent "); found {
				parents[i] = append(parents[i], parent)
			}
		}
		return err
	})
	return parents, err
}

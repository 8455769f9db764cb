package checkout

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/repopath"
)

// Source is where configuration, or what steers the agent, is read from.
// Symbolic links are followed as long as they stay inside it. It is safe for concurrent use.
type Source struct {
	Name string // for messages, such as "the default branch (main)"

	// Commit is the commit that it reads from; empty for a folder.
	Commit string

	dir string
	// fill is nil for a folder. For a commit, it checks a path's files out into dir, and returns the targets of the links among them.
	fill func(path string) (targets []string, err error)
	list func(context.Context) ([]string, error)
}

// Folder is the checkout's own files as they are on disk.
func (c *Checkout) Folder() *Source {
	return &Source{Name: "the checkout", dir: c.Root, list: c.filesOnDisk}
}

// Open implements fs.FS.
func (s *Source) Open(name string) (fs.File, error) {
	paths := []string{name}
	for s.fill != nil && len(paths) > 0 {
		targets, err := s.fill(paths[0])
		if err != nil {
			return nil, fmt.Errorf("reading %s from %s: %w", name, s.Name, err)
		}
		paths = append(paths[1:], targets...)
	}
	return os.OpenInRoot(s.dir, name)
}

// DefaultBranch is the tip of that branch. If the caller knows it to be the
// commit that is checked out, nothing is fetched.
func (c *Checkout) DefaultBranch(ctx context.Context, remote git.Remote, branch, knownTip string) (_ *Source, err error) {
	name := fmt.Sprintf("the default branch (%s)", branch)
	tip := knownTip
	if knownTip == "" || knownTip != c.Head || !c.repo.has(ctx, knownTip) {
		if tip, err = c.fetchTip(ctx, remote, "refs/heads/"+branch); err != nil {
			return nil, fmt.Errorf("reading the configuration from %s, for which the token needs `contents: read`: %w", name, err)
		}
	}
	return c.commitSource(ctx, name, tip)
}

// AtHead is the commit under work, which the folder on disk need not hold.
func (c *Checkout) AtHead(ctx context.Context) (*Source, error) {
	return c.commitSource(ctx, "the commit under work", c.Head)
}

func (c *Checkout) commitSource(ctx context.Context, name, commit string) (s *Source, err error) {
	s = &Source{Name: name, Commit: commit}
	if s.dir, err = c.tempDir("source-*"); err != nil {
		return nil, err
	}
	lazy := lazyCommit{dir: s.dir}
	if lazy.git, err = withoutConversions(c.Git).WithWorkTree(s.dir).NewIndex(ctx, commit); err != nil {
		return nil, err
	}
	lazy.pending, err = lazy.git.Entries(ctx)
	files := filesAmong(lazy.pending)
	s.list = func(context.Context) ([]string, error) { return slices.Clone(files), nil }
	s.fill = func(path string) ([]string, error) { return lazy.extract(ctx, path) }
	return s, err
}

// lazyCommit checks out only the few files of a commit that are asked for.
type lazyCommit struct {
	git git.Git
	dir string

	mu      sync.Mutex
	pending []git.Entry
}

// extract writes out the files at, under and above name.
func (l *lazyCommit) extract(ctx context.Context, name string) (targets []string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var files, links []string
	l.pending = slices.DeleteFunc(l.pending, func(entry git.Entry) bool {
		if !repopath.Within(entry.Path, name) && !repopath.Within(name, entry.Path) {
			return false
		}
		files = append(files, entry.Path)
		if entry.Mode == git.ModeSymlink {
			links = append(links, entry.Path)
		}
		return true
	})
	if len(files) == 0 {
		return nil, nil
	}
	if _, err := l.git.List(ctx, files, "checkout-index", "-z", "--stdin"); err != nil {
		return nil, err
	}
	for _, link := range links {
		target, err := os.Readlink(filepath.Join(l.dir, link))
		if err != nil {
			return nil, err
		}
		targets = append(targets, path.Join(path.Dir(link), target))
	}
	return targets, nil
}

// Files lists the paths of the files that git tracks or would add, and checks none of them out.
// It leaves out submodules with all that is in them, and the files that a folder lacks.
func (s *Source) Files(ctx context.Context) ([]string, error) { return s.list(ctx) }

func (c *Checkout) filesOnDisk(ctx context.Context) ([]string, error) {
	g := c.repo.workTree()
	var deleted, untracked []string
	var group errgroup.Group
	group.Go(func() (err error) {
		deleted, err = g.List(ctx, nil, "ls-files", "-z", "--deleted")
		return err
	})
	group.Go(func() (err error) {
		untracked, err = g.List(ctx, nil, "ls-files", "-z", "--others", "--exclude-standard")
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.Sort(deleted)
	files := slices.DeleteFunc(append(filesAmong(c.repo.entries), untracked...), func(name string) bool {
		_, isDeleted := slices.BinarySearch(deleted, name)
		isRepository := strings.HasSuffix(name, "/") // Git lists an untracked repository as one folder.
		return isDeleted || isRepository || c.hidden[name]
	})
	slices.Sort(files)
	return slices.Compact(files), nil // A file with a conflict has several entries.
}

func filesAmong(entries []git.Entry) []string {
	var files []string
	for _, entry := range entries {
		if entry.Mode != git.ModeSubmodule {
			files = append(files, entry.Path)
		}
	}
	return files
}

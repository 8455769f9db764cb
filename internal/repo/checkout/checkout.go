// Package checkout is the folder that a run works on: what it holds, what it
// lacks, and what of it goes into the sandbox. It changes no byte of that folder
// or its .git. All git work happens in a private git directory that borrows the
// user's objects, and has only those of the user's settings that name no program.
package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
)

// Checkout is a repository's work tree, or a plain folder.
type Checkout struct {
	Root   string     // absolute
	Dir    string     // where under Root the run was started; "." at the top
	Head   string     // the commit that the run starts from; empty if there is none
	Branch string     // empty when HEAD is detached
	Git    git.Git    // the private git directory
	LFS    *lfs.Store // nil in the view that Verbatim returns
	// MergeBase is where a pull request left its base branch. It is empty until FetchToMergeBase.
	MergeBase string

	scratch string
	environ []string
	repo    *repository
	nested  []*repository // the submodules that the sandbox gets, parents first

	// tracked has each path that the repository or a submodule tracks.
	tracked map[string]bool
	// hidden has each tracked path that a sparse checkout leaves out of the folder.
	hidden map[string]bool
	// overlays are what the sandbox gets in place of the folder's files. A later one wins.
	overlays []overlay
	// committedOnly keeps what the user has staged out of the sandbox's index.
	committedOnly bool
}

// Open reads the repository around dir or, if there is none, takes dir as a
// plain folder. It keeps its own files in scratch. Environ is the environment
// of the user whose git settings count; with nil, only the repository's own do.
func Open(ctx context.Context, dir, scratch string, environ []string) (*Checkout, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, fmt.Errorf("opening the folder to work on: %w", err)
	}
	c := &Checkout{scratch: scratch, environ: environ, tracked: map[string]bool{}, hidden: map[string]bool{}}
	if c.repo, err = c.findRepository(ctx, dir); err != nil {
		return nil, err
	}
	if c.repo == nil {
		if c.repo, err = c.plainFolder(ctx, dir); err != nil {
			return nil, err
		}
	}
	c.Root = c.repo.root
	c.Head = c.repo.head
	c.Branch = c.repo.branch
	c.Git = c.repo.git
	c.LFS = c.repo.lfs
	if c.Dir, err = filepath.Rel(c.Root, dir); err != nil {
		return nil, err
	}
	return c, c.recordTracked(ctx, c.repo)
}

// recordTracked records the files that repo tracks, and goes on into its submodules.
func (c *Checkout) recordTracked(ctx context.Context, repo *repository) error {
	for _, entry := range repo.entries {
		name := repo.prefix + entry.Path
		c.tracked[name] = true
		if entry.SkipWorktree {
			if _, err := c.lstat(name); err != nil {
				c.hidden[name] = true
			}
		}
		if entry.Mode != git.ModeSubmodule || c.submoduleAt(name) != nil {
			continue
		}
		if _, err := c.lstat(name + "/.git"); err != nil {
			continue // It is not checked out.
		}
		sub, err := c.findRepository(ctx, filepath.Join(c.Root, name))
		if err != nil {
			return fmt.Errorf("reading the submodule %s: %w", name, err)
		}
		if sub == nil || sub.root != filepath.Join(c.Root, name) {
			continue
		}
		sub.prefix = name + "/"
		c.nested = append(c.nested, sub)
		if err := c.recordTracked(ctx, sub); err != nil {
			return err
		}
	}
	return nil
}

// Clone returns a checkout of the same folder that can be moved and completed without any effect on c.
// The two share their private git directories, to which commits and objects are only ever added.
func (c *Checkout) Clone() *Checkout {
	clone := *c
	clone.repo = c.repo.clone()
	clone.nested = nil
	for _, r := range c.nested {
		clone.nested = append(clone.nested, r.clone())
	}
	clone.tracked = maps.Clone(c.tracked)
	clone.overlays = slices.Clone(c.overlays)
	return &clone
}

func (r *repository) clone() *repository {
	clone := *r
	clone.refs = maps.Clone(r.refs)
	clone.objects = slices.Clone(r.objects)
	return &clone
}

// Verbatim returns a view of the checkout in which git stores each file's bytes
// and mode as they are, whatever the user's settings and Git LFS would do.
func (c *Checkout) Verbatim() *Checkout {
	view := *c
	repo := *c.repo
	repo.git = withoutConversions(c.Git)
	view.repo = &repo
	view.Git = repo.git
	view.LFS = nil
	return &view
}

func withoutConversions(g git.Git) git.Git {
	return g.With("core.autocrlf", "false").With("core.eol", "lf").With("core.filemode", "true").With("core.symlinks", "true")
}

// Scratch is the folder that Open was given for its own files.
func (c *Checkout) Scratch() string { return c.scratch }

func (c *Checkout) tempDir(pattern string) (string, error) { return os.MkdirTemp(c.scratch, pattern) }

// Tracks reports whether git tracks path, so that no ignore rule applies to it.
func (c *Checkout) Tracks(path string) bool { return c.tracked[path] }

// Tracked lists the paths that git tracks.
func (c *Checkout) Tracked() []string { return slices.Collect(maps.Keys(c.tracked)) }

// Hides reports whether path is a tracked file that a sparse checkout leaves out of the folder.
func (c *Checkout) Hides(path string) bool { return c.hidden[path] }

// Hidden lists the files that a sparse checkout leaves out of the folder.
func (c *Checkout) Hidden() []string { return slices.Collect(maps.Keys(c.hidden)) }

// TrackedFolders returns each folder with a tracked path somewhere below it.
func (c *Checkout) TrackedFolders() map[string]bool {
	folders := map[string]bool{}
	for name := range c.tracked {
		addParents(folders, name)
	}
	return folders
}

func addParents(folders map[string]bool, name string) {
	for dir := path.Dir(name); dir != "." && !folders[dir]; dir = path.Dir(dir) {
		folders[dir] = true
	}
}

// Submodules lists the paths of the repository's own submodules, checked out or not.
func (c *Checkout) Submodules() []string { return git.Paths(c.repo.submodules) }

func (c *Checkout) repositories() []*repository {
	return append([]*repository{c.repo}, c.nested...)
}

func (c *Checkout) submoduleAt(name string) *repository {
	if i := slices.IndexFunc(c.nested, func(r *repository) bool { return r.prefix == name+"/" }); i >= 0 {
		return c.nested[i]
	}
	return nil
}

// byRepository groups paths by the innermost repository that each is in, and makes them relative to that.
func (c *Checkout) byRepository(paths []string) map[*repository][]string {
	groups := map[*repository][]string{}
	repositories := c.repositories()
	for _, name := range paths {
		for _, repo := range slices.Backward(repositories) {
			if inside, found := strings.CutPrefix(name, repo.prefix); found {
				groups[repo] = append(groups[repo], inside)
				break
			}
		}
	}
	return groups
}

// HeadTree names the tree of Head, or the empty tree.
func (c *Checkout) HeadTree() string { return treeOf(c.Head) }

func treeOf(commit string) string {
	if commit == "" {
		return git.EmptyTree
	}
	return commit + "^{tree}"
}

// Origin returns the URL of the remote "origin", or empty.
func (c *Checkout) Origin(ctx context.Context) string { return OriginOf(ctx, c.Root) }

// OriginOf returns the URL of the remote "origin" of the repository in dir, or empty.
func OriginOf(ctx context.Context, dir string) string {
	url, _ := git.Find(dir).Run(ctx, "config", "--get", "remote.origin.url") // It fails if there is none.
	return url
}

// Pushed lists commits that origin is known to have, with all their history.
func (c *Checkout) Pushed() []string {
	commits := slices.Clone(c.repo.shallow)
	for name, id := range c.repo.refs {
		if strings.HasPrefix(name, "refs/remotes/origin/") {
			commits = append(commits, id)
		}
	}
	return commits
}

// lstat looks at a path under Root without passing through a symbolic link.
func (c *Checkout) lstat(path string) (fs.FileInfo, error) {
	for parent := filepath.Dir(path); parent != "."; parent = filepath.Dir(parent) {
		if info, err := os.Lstat(filepath.Join(c.Root, parent)); err != nil || !info.IsDir() {
			return nil, errors.Join(fs.ErrNotExist, err)
		}
	}
	return os.Lstat(filepath.Join(c.Root, path))
}

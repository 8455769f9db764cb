package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/glovebox/glovebox/internal/repo/git"
	"github.com/glovebox/glovebox/internal/repo/lfs"
	"github.com/glovebox/glovebox/internal/wire/contract"
)

// repository is the checkout's own repository, or one of its submodules.
type repository struct {
	root   string // its work tree; empty for a submodule that is not checked out
	prefix string // its place in the checkout: empty, or "path/" for a submodule

	// These fields describe the user's git directory.
	indexFile  string      // empty if there is no git directory
	checkedOut string      // the commit that the work tree has
	entries    []git.Entry // the index
	shallow    []string    // the commits whose parents were not fetched
	partial    bool        // true if the clone may lack the content of files
	settings   git.Settings

	// These fields describe what the sandbox gets.
	head       string
	branch     string
	refs       map[string]string // object IDs by name
	submodules []git.Entry

	git     git.Git  // the private git directory
	objects []string // the object folders that it borrows
	lfs     *lfs.Store
}

// findRepository returns nil if dir is not part of one.
func (c *Checkout) findRepository(ctx context.Context, dir string) (*repository, error) {
	out, err := git.Find(dir).Run(ctx, "rev-parse", "--path-format=absolute", "--show-object-format", "--git-common-dir", "--git-dir", "--show-toplevel")
	if e, ok := errors.AsType[*git.Error](err); ok && strings.Contains(e.Stderr, "not a git repository") {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the repository at %s: %w", dir, err)
	}
	answers := strings.SplitN(out, "\n", 4)
	format := answers[0]
	commonDir := answers[1]
	gitDir := answers[2]
	if format != "sha1" {
		return nil, contract.Failf(contract.CauseSettings, "%s is a %s repository, and Glovebox works only with sha1 ones", dir, format)
	}
	r := &repository{root: answers[3], indexFile: filepath.Join(gitDir, "index")}
	if err := c.readRepository(ctx, r, commonDir); err != nil {
		return nil, fmt.Errorf("reading the repository at %s: %w", r.root, err)
	}
	// A folder that merely lies under a repository, say a home folder kept in
	// git, must not bring all that is around it into the sandbox.
	below := strings.TrimPrefix(dir, r.root+"/") + "/"
	if dir != r.root && !slices.ContainsFunc(r.entries, func(e git.Entry) bool { return strings.HasPrefix(e.Path, below) }) {
		return nil, nil
	}
	return r, nil
}

// plainFolder treats a folder as a repository with no commit and an empty index.
func (c *Checkout) plainFolder(ctx context.Context, dir string) (r *repository, err error) {
	r = &repository{root: dir}
	if r.settings, err = git.ReadSettings(ctx, dir, "", c.environ); err != nil {
		return nil, err
	}
	return r, r.makePrivate(c.scratch)
}

// readRepository fills in r from its git directory. CommonDir is the part that all its work trees share.
func (c *Checkout) readRepository(ctx context.Context, r *repository, commonDir string) error {
	g := git.Find(r.root)
	optional := func(into *string, args ...string) func() error {
		return func() (err error) {
			if *into, err = g.Run(ctx, args...); git.IsNo(err) {
				return nil
			}
			return err
		}
	}
	var refs string
	var group errgroup.Group
	group.Go(optional(&r.head, "rev-parse", "--quiet", "--verify", "HEAD"))
	group.Go(optional(&r.branch, "symbolic-ref", "--quiet", "HEAD"))
	group.Go(optional(&refs, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags"))
	group.Go(func() (err error) {
		r.settings, err = git.ReadSettings(ctx, r.root, commonDir, c.environ)
		return err
	})
	group.Go(func() (err error) {
		r.shallow, err = readShallow(filepath.Join(commonDir, "shallow"))
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	r.checkedOut = r.head
	r.branch = strings.TrimPrefix(r.branch, "refs/heads/")
	r.refs = map[string]string{}
	for line := range strings.Lines(refs) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		r.refs[name] = id
	}
	r.objects = []string{filepath.Join(commonDir, "objects")}
	marks, _ := fs.Glob(os.DirFS(commonDir), "objects/pack/*.promisor") // The pattern is valid.
	r.partial = len(marks) > 0
	if err := r.makePrivate(c.scratch); err != nil {
		return err
	}
	return r.readIndex(ctx)
}

func (r *repository) readIndex(ctx context.Context) (err error) {
	// With core.splitIndex, most of the index is in a file that git looks for in its own directory.
	dir := filepath.Dir(r.indexFile)
	shared, _ := fs.Glob(os.DirFS(dir), "sharedindex.*") // The pattern is valid.
	for _, name := range shared {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err == nil {
			err = r.git.WriteFile(name, string(content))
		}
		if err != nil {
			return err
		}
	}
	r.entries, err = r.workTree().Entries(ctx)
	r.submodules = submodulesIn(r.entries)
	return err
}

func submodulesIn(entries []git.Entry) (submodules []git.Entry) {
	for _, entry := range entries {
		if entry.Mode == git.ModeSubmodule {
			submodules = append(submodules, entry)
		}
	}
	return submodules
}

// workTree is the private git, looking at the user's files and index. Use it only for commands that read.
func (r *repository) workTree() git.Git {
	return r.git.WithWorkTree(r.root).WithIndex(r.indexFile)
}

func readShallow(file string) ([]string, error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(content)), err
}

func writeShallow(g git.Git, commits []string) error {
	if len(commits) == 0 {
		return os.RemoveAll(g.Path("shallow"))
	}
	return g.WriteFile("shallow", strings.Join(commits, "\n")+"\n")
}

// makePrivate gives the repository its private git directory and LFS store, in a new folder in scratch.
func (r *repository) makePrivate(scratch string) error {
	dir, err := os.MkdirTemp(scratch, "git-*")
	if err != nil {
		return err
	}
	if r.git, err = r.newGitDir(dir, dir, r.objects, r.shallow); err != nil {
		return err
	}
	r.lfs = lfs.NewStore(r.git.Path("lfs"), r.settings.LFSStorage)
	return nil
}

// newGitDir makes a git directory with the repository's history, refs and Settings, and none
// of its other configuration, hooks, stashes or logs. SeenAt is as for Git.Configure.
func (r *repository) newGitDir(gitDir, seenAt string, objects, shallow []string) (git.Git, error) {
	g, err := git.Init(gitDir, objects...)
	if err != nil {
		return g, err
	}
	var refs strings.Builder
	refs.WriteString("# pack-refs with: sorted \n") // git needs no header, but the .NET SDK fails a build without one.
	for _, name := range slices.Sorted(maps.Keys(r.refs)) {
		fmt.Fprintf(&refs, "%s %s\n", r.refs[name], name)
	}
	switch {
	case r.branch != "":
		err = g.WriteFile("HEAD", "ref: refs/heads/"+r.branch+"\n")
	case r.head != "":
		err = g.WriteFile("HEAD", r.head+"\n")
	}
	return g, errors.Join(err, g.WriteFile("packed-refs", refs.String()), writeShallow(g, shallow), g.Configure(r.settings, seenAt))
}

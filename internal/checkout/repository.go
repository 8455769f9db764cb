package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/glovebox/glovebox/internal/contract"
	"github.com/glovebox/glovebox/internal/git"
)

// repository is what was read from a user's git directory.
type repository struct {
	root    string
	prefix  string // its place in the checkout: empty, or "path/" for a submodule
	gitDir  string // the one that all its worktrees share
	objects []string
	head    string
	branch  string
	refs    []reference
	entries []git.Entry
	shallow string // the content of the file of that name
	exclude string // likewise, info/exclude
}

type reference struct{ id, name string }

// findRepository returns nil if dir is not part of one.
func findRepository(ctx context.Context, dir string) (*repository, error) {
	out, err := git.Find(dir).Run(ctx, "rev-parse", "--path-format=absolute", "--show-object-format", "--git-common-dir", "--show-toplevel")
	if e, ok := errors.AsType[*git.Error](err); ok && strings.Contains(e.Stderr, "not a git repository") {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the repository at %s: %w", dir, err)
	}
	format, paths, _ := strings.Cut(out, "\n")
	if format != "sha1" {
		return nil, contract.Failf(contract.CauseSettings, "%s is a %s repository, and Glovebox works only with sha1 ones", dir, format)
	}
	r := &repository{}
	r.gitDir, r.root, _ = strings.Cut(paths, "\n")
	r.objects = []string{filepath.Join(r.gitDir, "objects")}
	if err := r.read(ctx); err != nil {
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

func (r *repository) read(ctx context.Context) error {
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
	group.Go(func() (err error) { r.entries, err = g.Entries(ctx); return err })
	group.Go(func() (err error) { r.shallow, err = r.readFile("shallow"); return err })
	group.Go(func() (err error) { r.exclude, err = r.readFile("info/exclude"); return err })
	err := group.Wait()

	r.branch = strings.TrimPrefix(r.branch, "refs/heads/")
	for line := range strings.Lines(refs) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		r.refs = append(r.refs, reference{id, name})
	}
	return err
}

func (r *repository) readFile(name string) (string, error) {
	data, err := os.ReadFile(filepath.Join(r.gitDir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

// partial reports whether the clone may lack the content of files.
func (r *repository) partial() bool {
	marks, _ := filepath.Glob(filepath.Join(r.gitDir, "objects/pack/*.promisor"))
	return len(marks) > 0
}

// borrow makes a git directory with the repository's history and refs, and
// none of its configuration, hooks, stashes or logs.
func (r *repository) borrow(gitDir string) (git.Git, error) {
	g, err := git.Init(gitDir, r.objects...)
	if err != nil {
		return g, err
	}
	var refs strings.Builder
	for _, ref := range r.refs {
		fmt.Fprintf(&refs, "%s %s\n", ref.id, ref.name)
	}
	head := r.head
	if r.branch != "" {
		head = "ref: refs/heads/" + r.branch
	}
	err = errors.Join(g.WriteFile("HEAD", head+"\n"), g.WriteFile("packed-refs", refs.String()), g.WriteFile("info/exclude", r.exclude))
	if r.shallow != "" {
		err = errors.Join(err, g.WriteFile("shallow", r.shallow))
	}
	return g, err
}

// export makes the self-contained git directory that the sandbox gets. Only
// what its refs reach goes in, so not a key that was once staged by mistake.
func (r *repository) export(ctx context.Context, gitDir string) error {
	g, err := r.borrow(gitDir)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() error { return r.exportObjects(ctx, g) })
	if r.head != "" {
		group.Go(func() error { return r.exportIndex(ctx, g) })
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("copying the history of %s: %w", r.root, err)
	}
	return os.Remove(g.Path("objects/info/alternates"))
}

func (r *repository) exportObjects(ctx context.Context, g git.Git) (err error) {
	pack := []string{"pack-objects", "--quiet", "--non-empty", "--window=0", "--compression=1", "--delta-base-offset", g.Path("objects/pack/pack")}
	var objects string
	if !r.partial() {
		pack = append(pack, "--all")
	} else if objects, err = g.Feed(ctx, "", "rev-list", "--objects", "--all", "--missing=allow-any"); err != nil {
		return err // pack-objects' own walk would stop at a missing tree
	}
	_, err = g.Feed(ctx, objects, pack...)
	return err
}

func (r *repository) exportIndex(ctx context.Context, g git.Git) error {
	if _, err := g.Run(ctx, "read-tree", r.head); err != nil {
		return err
	}
	sparse := map[string]bool{}
	for _, entry := range r.entries {
		if entry.Sparse {
			sparse[entry.Path] = true
		}
	}
	if len(sparse) == 0 {
		return nil
	}
	// Unmarked, the files that a sparse checkout leaves out would look deleted.
	paths, err := g.List(ctx, nil, "ls-files", "-z")
	if err != nil {
		return err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !sparse[path] })
	_, err = g.List(ctx, paths, "update-index", "--skip-worktree", "-z", "--stdin")
	return err
}
